/* This fixture gives each test a new loop and an event log that records what ran. Its mock clock
 * advances only explicitly or instead of a sleep. Teardown asserts that every queue and the log are
 * empty, and that no memory is still charged to the budget. */
#pragma once

#include <loopscope.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tests/core/unit.h"

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

enum { FIXTURE_POOL_SIZE = 2, FIXTURE_BUDGET_BYTES = 256 * 1024 * 1024, MAX_SLOW_REPORTS = 8 };

extern struct fixture {
    ls_loop *loop;
    ls_scope *scope; /* The scope of tasks from new_log_task; initially the loop's own. */
    ls_budget budget;
    _Atomic uint64_t elapsed_ns;
    ls_slow_span slow[MAX_SLOW_REPORTS];
    size_t slow_count;
    ls_slow_span slow_drain; /* The most recent report. */
    size_t slow_drain_count;
    ls_stop stop; /* The stop state of the last scope from open_scope to end. */
} fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);

/* Advances the mock clock, as if the running callback took `ms`. */
void advance_clock_ms(uint64_t ms);

enum { MAX_EVENT_BYTES = 256 };

/* Appends an entry to the event log. The arguments are those of printf. */
#define log_event(...) ((void)snprintf(append_log_entry(), MAX_EVENT_BYTES, __VA_ARGS__))
char *append_log_entry(void);

/* Asserts that the log's entries, joined by spaces, equal `expected`, and clears the log. */
void expect_log(const char *expected);

/* Runs the loop to completion, and then calls expect_log with `expected`. */
void expect_run(const char *expected);

/* These return a task that logs `name`, and then calls `action` if there is one. A trailing "@" in
 * `name` appends the time in milliseconds, "#" the tick count, and ":" the phase. */
ls_task *new_log_task(const char *name);
ls_task *new_action_task(const char *name, ls_callback action);

/* Opens a scope and stores it in `fixture.scope`. When the scope ends, it logs "end" and is
 * closed. */
ls_scope *open_scope(ls_scope_options options);

/* Returns a snapshot of the loop's metrics, which is valid until the next call. */
const ls_figures *read_metrics(void);

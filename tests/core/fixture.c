#include "tests/core/fixture.h"

#include <string.h>

#define START_NS LS_NS_PER_S

struct fixture fixture;

static char event_log[4096];
static struct log_task {
    ls_task task;
    const char *name;
    ls_callback action;
} log_tasks[256];
static size_t log_task_count;

static uint64_t read_clock(void *)
{
    return START_NS + fixture.elapsed_ns;
}

static void advance_clock(void *, uint64_t to_ns)
{
    fixture.elapsed_ns = to_ns - START_NS;
}

static void on_slow(void *, const ls_slow_span *slow)
{
    if (fixture.slow_count < MAX_SLOW_REPORTS)
        fixture.slow[fixture.slow_count++] = *slow;
}

static void on_slow_drain(void *, const ls_slow_span *slow)
{
    fixture.slow_drain = *slow;
    fixture.slow_drain_count++;
}

int fixture_setup(void **)
{
    fixture = (struct fixture){.budget.limit = FIXTURE_BUDGET_BYTES};
    event_log[0] = '\0';
    log_task_count = 0;
    fixture.loop = ls_loop_new(&(ls_loop_options){.pool_size = FIXTURE_POOL_SIZE,
                                                  .on_slow = on_slow,
                                                  .on_slow_drain = on_slow_drain,
                                                  .budget = &fixture.budget,
                                                  .clock = {read_clock, advance_clock, NULL}});
    assert_non_null(fixture.loop);
    fixture.scope = ls_loop_scope(fixture.loop);
    return 0;
}

int fixture_teardown(void **)
{
    EACH(queue, read_metrics()->queues)
        assert_int_equal(queue->depth, 0);
    ls_loop_free(fixture.loop);
    assert_int_equal(ls_budget_get_used(&fixture.budget), 0);
    expect_log("");
    return 0;
}

void advance_clock_ms(uint64_t ms)
{
    fixture.elapsed_ns += ms * LS_NS_PER_MS;
}

char *append_log_entry(void)
{
    size_t length = strlen(event_log);
    assert_true(length + MAX_EVENT_BYTES < sizeof event_log);
    if (length)
        event_log[length++] = ' ';
    return event_log + length;
}

void expect_log(const char *expected)
{
    assert_string_equal(event_log, expected);
    event_log[0] = '\0';
}

void expect_run(const char *expected)
{
    assert_true(ls_loop_run(fixture.loop));
    expect_log(expected);
}

static void run_log_task(ls_task *task)
{
    const struct log_task *log_task = LS_OWNER(task, struct log_task, task);
    const char *name = log_task->name;
    char suffix = name[strlen(name) - 1];
    if (suffix == '@')
        log_event("%s%.10g", name, (double)fixture.elapsed_ns / (double)LS_NS_PER_MS);
    else if (suffix == '#')
        log_event("%s%u", name, (unsigned)ls_loop_get_tick_count(fixture.loop));
    else
        log_event("%s%s", name, suffix == ':' ? ls_phase_name(ls_loop_phase(fixture.loop)) : "");
    if (log_task->action)
        log_task->action(task);
}

ls_task *new_action_task(const char *name, ls_callback action)
{
    assert_true(log_task_count < sizeof log_tasks / sizeof log_tasks[0]);
    struct log_task *log_task = &log_tasks[log_task_count++];
    *log_task = (struct log_task){.name = name, .action = action};
    ls_task_init(&log_task->task, fixture.scope, run_log_task);
    return &log_task->task;
}

ls_task *new_log_task(const char *name)
{
    return new_action_task(name, NULL);
}

static void on_end(ls_scope *scope)
{
    log_event("end");
    fixture.stop = *ls_scope_stopped(scope);
    ls_scope_close(scope);
}

ls_scope *open_scope(ls_scope_options options)
{
    options.on_end = on_end;
    fixture.scope = ls_scope_open(fixture.loop, &options);
    assert_non_null(fixture.scope);
    return fixture.scope;
}

const ls_figures *read_metrics(void)
{
    static ls_figures snapshot;
    ls_loop_figures(fixture.loop, &snapshot);
    return &snapshot;
}

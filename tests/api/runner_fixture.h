/* A fixture that executes jobs without HTTP, on two runners that share `test_budget`. */
#pragma once

#include "api/job/lifecycle.h"
#include "tests/api/compile_fixture.h"

#define RUNNER_TEST(test) cmocka_unit_test_setup_teardown(test, open_runners, close_runners)

extern struct runner runners[2];

int open_runners(void **state);
int close_runners(void **state);

/* Starts a traced job, and returns a reference that the caller owns. The caller runs the loop. */
struct job *start_job(struct runner *runner, struct program *program);

/* Asserts that the finished `job` has `status`, and that its output lines, joined by spaces, equal
 * `expected`. Releases `job`. */
void expect_output(struct job *job, enum job_status status, const char *expected);

/* Runs the two runners' loops on separate threads, until both are idle. */
void run_both_loops(void);

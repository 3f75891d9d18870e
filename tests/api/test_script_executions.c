/* Executes one compiled script many times. */
#include "tests/api/runner_fixture.h"

/* This script mutates all the state that executions could wrongly share: a global, a prototype, a
 * module and the timer ids. */
static const char stateful_script[] =
    "globalThis.runs = (globalThis.runs ?? 0) + 1;\n"
    "Array.prototype.mark = [].mark ? 'old' : 'new';\n"
    "const events = require('events');\n"
    "console.log(runs, events.defaultMaxListeners++, [].mark);\n"
    "clearTimeout(+setTimeout(console.log, 1, 'never'));\n"
    "setImmediate(async () => {\n"
    "  console.log(await require('timers/promises').setTimeout(1, `${runs++}`), +setTimeout(f));\n"
    "});\n"
    "function f() { Promise.reject(new Error(`run ${runs}`)); }\n";

static struct program *compile_stateful_script(bool is_reused)
{
    struct policy policy = test_policy;
    policy.allows_scripts = true;
    struct request_error error;
    struct program *program = compile_program(
        test_loop, &(struct source){text_from_string(stateful_script), .is_reused = is_reused},
        &policy, &error);
    assert_non_null(program);
    return program;
}

static void expect_stateful_result(struct job *job)
{
    char location[LOCATION_SIZE];
    *result_write_location(location, &job->result, job->result.error.label) = '\0';
    assert_string_equal(job->result.error.code, "unhandled_rejection");
    assert_string_equal(job->result.error.message, "Error: run 2");
    assert_string_equal(location, "main.js:9:31");
    expect_output(job, JOB_FAILED, "1 10 new 1 2");
}

TEST(a_script_that_never_runs_leaks_no_memory)
{
    size_t initial_bytes = ls_budget_get_used(&test_budget);
    struct program *program = compile_stateful_script(false);
    assert_true(ls_budget_get_used(&test_budget) > initial_bytes);
    program_release(program, runners[1].loop);
}

TEST(one_script_runs_twice_concurrently_on_one_loop)
{
    struct program *program = compile_stateful_script(true);
    struct job *jobs[] = {start_job(runners, program), start_job(runners, program)};
    program_release(program, test_loop);
    assert_true(ls_loop_run(runners->loop));
    expect_stateful_result(jobs[0]);
    expect_stateful_result(jobs[1]);
}

TEST(one_script_runs_concurrently_on_two_threads)
{
    struct program *program = compile_stateful_script(true);
    enum { JOB_COUNT = 40 };
    struct job *jobs[JOB_COUNT];
    for (size_t i = 0; i < JOB_COUNT; i++)
        jobs[i] = start_job(&runners[i % 2], program);
    program_release(program, test_loop);
    run_both_loops();
    for (size_t i = 0; i < JOB_COUNT; i++)
        expect_stateful_result(jobs[i]);
}

TEST(a_script_has_the_same_result_with_a_heap_snapshot)
{
    struct program *program = compile_stateful_script(true);
    for (int snapshot_use_count = 0, execution_count = 0; snapshot_use_count < 3;
         snapshot_use_count += program->cached_bytes != 0) {
        assert_in_range(++execution_count, 1, 300);
        struct job *job = start_job(runners, program);
        assert_true(ls_loop_run(runners->loop));
        expect_stateful_result(job);
    }
    program_release(program, test_loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUNNER_TEST(a_script_that_never_runs_leaks_no_memory),
        RUNNER_TEST(one_script_runs_twice_concurrently_on_one_loop),
        RUNNER_TEST(one_script_runs_concurrently_on_two_threads),
        RUNNER_TEST(a_script_has_the_same_result_with_a_heap_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

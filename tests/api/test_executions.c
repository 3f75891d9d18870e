/* Executes programs without a server. */
#include "api/job/tracer.h"
#include "api/report/formats.h"
#include "tests/api/runner_fixture.h"

/* This job uses all the state that an execution could wrongly store in its program: a timer id, a
 * failed read, loops and a random choice. */
#define STATEFUL_JOB                                                                         \
    "{'seed':1,'steps':[{'op':'setTimeout','ms':20,'id':'t','do':['never']},"                \
    "{'op':'clear','id':'t'},{'op':'setImmediate','id':'t','do':['kept']},"                  \
    "{'op':'async','do':[{'op':'repeat','times':2,'do':[{'op':'await','of':{'op':'close'}}," \
    "{'op':'choose','from':[{'do':['a']},{'do':['b']},{'do':['c']}]}]},"                     \
    "{'op':'await','of':{'op':'readFile','path':'missing'}}]}]}"

static void expect_stateful_result(struct job *job)
{
    assert_string_equal(job->result.error.code, "unhandled_rejection");
    assert_string_equal(job->result.error.message,
                        "Cannot read \"missing\": No such file or directory.");
    expect_output(job, JOB_FAILED, "kept b c");
}

TEST(a_job_runs_without_http)
{
    struct program *program =
        compile_valid_job(STEPS("'start',{'op':'setTimeout','do':['timeout']},"
                                "{'op':'promise','chain':[{'then':['promise']}]},"
                                "'end'"));
    struct job *job = start_job(runners, program);
    program_release(program, test_loop);
    assert_true(ls_loop_run(runners->loop));
    static const char *const expected_entries[][2] = {
        {"main", "/steps"}, {"then", "/steps/2/chain/0"}, {"setTimeout", "/steps/1"}};
    assert_int_equal(trace_get_length(&job->result.trace), COUNT_OF(expected_entries));
    for (uint32_t i = 0; i < COUNT_OF(expected_entries); i++) {
        char location[LOCATION_SIZE];
        const struct trace_entry *entry = trace_get_entry(&job->result.trace, i);
        *result_write_location(location, &job->result, entry->label) = '\0';
        assert_string_equal(entry->kind->name.bytes, expected_entries[i][0]);
        assert_string_equal(location, expected_entries[i][1]);
    }
    expect_output(job, JOB_DONE, "start end promise timeout");
}

TEST(an_await_that_never_settles_suspends_only_its_own_async_call)
{
    struct program *program =
        compile_valid_job(STEPS("{'op':'async','do':['before',{'op':'await','of':"
                                "{'op':'promise','mode':'race','of':[]}},'never']},"
                                "{'op':'async','do':[{'op':'await'},'other']},'end'"));
    struct job *job = start_job(runners, program);
    program_release(program, test_loop);
    assert_true(ls_loop_run(runners->loop));
    expect_output(job, JOB_DONE, "before end other");
}

TEST(one_program_runs_twice_concurrently_on_one_loop)
{
    struct program *program = compile_valid_job(STATEFUL_JOB);
    struct job *jobs[] = {start_job(runners, program), start_job(runners, program)};
    program_release(program, test_loop);
    assert_true(ls_loop_run(runners->loop));
    expect_stateful_result(jobs[0]);
    expect_stateful_result(jobs[1]);
}

TEST(one_program_runs_concurrently_on_two_threads)
{
    struct program *program = compile_valid_job(STATEFUL_JOB);
    enum { JOB_COUNT = 200 };
    struct job *jobs[JOB_COUNT];
    for (size_t i = 0; i < JOB_COUNT; i++)
        jobs[i] = start_job(&runners[i % 2], program);
    program_release(program, test_loop);
    run_both_loops();
    for (size_t i = 0; i < JOB_COUNT; i++)
        expect_stateful_result(jobs[i]);
}

/* A minimal language with a single program, which prints "hello" and then fails in a callback of a
 * custom kind. */
static void on_beep(ls_task *task)
{
    static const struct callback_kind beep = {LITERAL("beep"), 0};
    static const struct job_error error = {"thrown", "boom", 7};
    tracer_begin_callback(task_get_execution(task), &beep, NULL);
    execution_fail(task_get_execution(task), &error);
    tracer_end_callback(task_get_execution(task));
}

static void start_hello(struct execution *execution)
{
    ls_task *task = ls_scope_alloc(execution->scope, sizeof *task);
    execution_write(execution, text_from_string("hello\n"), 1);
    ls_task_init(task, execution->scope, on_beep);
    task->label = 7;
    ls_set_immediate(task);
}

static char *write_line_location(char *out, const struct source_locations *, uint32_t label)
{
    return write_uint(write_string(out, "hello.txt:"), label);
}

TEST(every_report_format_supports_a_new_language)
{
    static const struct language language = {"greeting", "text/plain", start_hello,
                                             .write_location = write_line_location};
    static const char *const formats[] = {"json", "text", "chrome"};
    static const char *const expected_substrings[] = {"hello", "beep", "hello.txt:7", "failed"};
    struct program program = {&language, .ref_count = 1};
    struct job *job = start_job(runners, &program);
    assert_true(ls_loop_run(runners->loop));
    EACH(format, formats) {
        struct buffer report = {.loop = test_loop};
        find_format(text_from_string(*format))->write(&report, &job->result, 0);
        EACH(substring, expected_substrings)
            assert_non_null(memmem(report.bytes, report.length, *substring, strlen(*substring)));
        buffer_free(&report);
    }
    expect_output(job, JOB_FAILED, "hello");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUNNER_TEST(a_job_runs_without_http),
        RUNNER_TEST(an_await_that_never_settles_suspends_only_its_own_async_call),
        RUNNER_TEST(one_program_runs_twice_concurrently_on_one_loop),
        RUNNER_TEST(one_program_runs_concurrently_on_two_threads),
        RUNNER_TEST(every_report_format_supports_a_new_language),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/api/runner_fixture.h"

#include <pthread.h>

#include "api/io/backend.h"
#include "api/job/memory.h"

struct runner runners[2];

static ls_root root;
static struct policy policy = {.root = &root, .slow_ms = 10};

int open_runners(void **state)
{
    if (open_budget(state) || ls_root_open(&root, "."))
        return -1;
    for (size_t i = 0; i < COUNT_OF(runners); i++) {
        runners[i] =
            (struct runner){&policy, &test_budget, 2, &system_io_backend, .next = &runners[1 - i]};
        assert_true(runner_open(&runners[i], (ls_loop_options){}));
    }
    return 0;
}

int close_runners(void **state)
{
    EACH(runner, runners)
        runner_close(runner);
    ls_root_close(&root);
    return close_budget(state);
}

static void ignore_response(struct job *, int)
{
}

static void ignore_end(struct job *)
{
}

struct job *start_job(struct runner *runner, struct program *program)
{
    static struct job_client client = {ignore_response, ignore_end, NULL};
    struct job *job = job_new(program, runner->loop);
    job->result.trace.is_enabled = true;
    assert_true(memory_reserve_job(job));
    job_accept(job_retain(job), runner, &client, ls_read_clock(runner->loop));
    job_start(job);
    return job;
}

void expect_output(struct job *job, enum job_status status, const char *expected)
{
    struct buffer joined = {.loop = test_loop};
    struct text lines = buffer_get_text(&job->result.output.lines);
    for (uint32_t i = 0; i < job->result.output.line_count; i++) {
        append_string(&joined, i ? " " : "");
        append_unquoted_line(&joined, lines_take_line(&lines));
    }
    append_text(&joined, (struct text){"", 1});
    assert_string_equal(joined.bytes, expected);
    assert_int_equal(job->result.status, status);
    buffer_free(&joined);
    job_release(job, test_loop);
}

static void *run_loop(void *loop)
{
    ls_loop_run(loop);
    return NULL;
}

void run_both_loops(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_loop, runners[1].loop), 0);
    run_loop(runners[0].loop);
    pthread_join(thread, NULL);
}

/* These tests cover a simulated loop through the public API. */
#include <loopscope.h>
#include <stdio.h>
#include <string.h>

#include "tests/core/unit.h"

struct job {
    ls_task task;
    ls_work work;
    const char *name;
    uint64_t ms;
};

static ls_loop *loop;
static uint64_t start_ns;
static char event_log[512];

static int open_loop(void **)
{
    loop = ls_loop_new(&(ls_loop_options){.pool_size = 2, .is_simulated = true});
    start_ns = ls_now(loop);
    *event_log = '\0';
    return 0;
}

static int close_loop(void **)
{
    ls_figures figures;
    ls_loop_figures(loop, &figures);
    EACH(queue, figures.queues)
        assert_int_equal(queue->depth, 0);
    assert_int_equal(figures.pool_busy, 0);
    ls_loop_free(loop);
    return 0;
}

static void log_event(ls_task *task)
{
    size_t length = strlen(event_log);
    (void)snprintf(event_log + length, sizeof event_log - length, "%s@%llu ",
                   LS_OWNER(task, struct job, task)->name,
                   (unsigned long long)((ls_now(loop) - start_ns) / LS_NS_PER_MS));
}

static ls_task *init_job_task(struct job *job, ls_callback callback)
{
    ls_task_init(&job->task, ls_loop_scope(loop), callback);
    return &job->task;
}

static void sleep_for_duration(ls_work *work)
{
    ls_work_sleep(work, LS_OWNER(work, struct job, work)->ms * LS_NS_PER_MS);
}

static void queue_job(struct job *job)
{
    assert_int_equal(ls_queue_work(init_job_task(job, log_event), &job->work, sleep_for_duration),
                     0);
}

static void expect_run(const char *expected)
{
    assert_true(ls_loop_run(loop));
    assert_string_equal(event_log, expected);
}

TEST(time_jumps_to_each_timer_and_alarm)
{
    struct job jobs[] = {{.name = "day"}, {.name = "hour"}, {.name = "alarm"}, {.name = "now"}};
    ls_set_timeout(init_job_task(&jobs[0], log_event), 86400000);
    ls_set_timeout(init_job_task(&jobs[1], log_event), 3600000);
    ls_set_alarm(init_job_task(&jobs[2], log_event), 5);
    ls_set_immediate(init_job_task(&jobs[3], log_event));
    expect_run("now@0 alarm@5 hour@3600000 day@86400000 ");
}

TEST(work_waits_for_a_thread_and_runs_for_its_duration)
{
    struct job jobs[] = {{.name = "a", .ms = 300},
                         {.name = "b", .ms = 100},
                         {.name = "c", .ms = 50},
                         {.name = "timer"}};
    for (size_t i = 0; i < 3; i++)
        queue_job(&jobs[i]);
    ls_set_timeout(init_job_task(&jobs[3], log_event), 120);
    expect_run("b@100 timer@120 c@150 a@300 ");
    assert_int_equal(jobs[2].work.started_ns - jobs[2].work.queued_ns, 100 * LS_NS_PER_MS);
    assert_int_equal(jobs[2].work.thread_index, jobs[1].work.thread_index);
}

TEST(work_progresses_while_the_loop_is_busy)
{
    struct job jobs[] = {{.name = "a", .ms = 30},
                         {.name = "b", .ms = 20},
                         {.name = "c", .ms = 40},
                         {.name = "d", .ms = 200}};
    EACH(job, jobs)
        queue_job(job);
    assert_true(ls_simulate_time(loop, 100 * LS_NS_PER_MS));
    expect_run("b@100 a@100 c@100 d@230 ");
    assert_int_equal(jobs[2].work.finished_ns - start_ns, 60 * LS_NS_PER_MS);
}

TEST(work_can_be_cancelled_at_any_time)
{
    struct job jobs[] = {{.name = "a", .ms = 10},
                         {.name = "b", .ms = 20},
                         {.name = "c", .ms = 5},
                         {.name = "d", .ms = 1}};
    EACH(job, jobs)
        queue_job(job);
    assert_true(ls_cancel(&jobs[3].task));
    assert_true(ls_cancel(&jobs[0].task));
    expect_run("c@5 b@20 ");
}

static void poll_for_one_minute(ls_task *task)
{
    if (ls_now(loop) - start_ns < 60 * LS_NS_PER_S)
        ls_set_immediate(task);
}

TEST(a_busy_wait_on_the_clock_terminates)
{
    unsigned read_count = 0;
    while (ls_observe_clock(loop) - start_ns < 10 * LS_NS_PER_S)
        read_count++;
    assert_in_range(read_count, 10000, 30000);
    struct job job;
    ls_set_immediate(init_job_task(&job, poll_for_one_minute));
    expect_run("");
    assert_in_range(ls_now(loop) - start_ns, 60 * LS_NS_PER_S, 60 * LS_NS_PER_S + 2 * LS_NS_PER_MS);
}

TEST(a_deadline_counts_virtual_time)
{
    ls_scope *scope = ls_scope_open(loop, &(ls_scope_options){.deadline_ms = 1000});
    struct job job = {.name = "late"};
    ls_task_init(&job.task, scope, log_event);
    ls_set_timeout(&job.task, 2000);
    expect_run("");
    assert_int_equal(ls_scope_stopped(scope)->kind, LS_STOP_DEADLINE);
    ls_scope_close(scope);
}

TEST(simulate_time_fails_on_a_real_loop)
{
    ls_loop *real = ls_loop_new(NULL);
    assert_false(ls_simulate_time(real, LS_NS_PER_S));
    ls_loop_free(real);
}

#define SIMULATION_TEST(test) cmocka_unit_test_setup_teardown(test, open_loop, close_loop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SIMULATION_TEST(time_jumps_to_each_timer_and_alarm),
        SIMULATION_TEST(work_waits_for_a_thread_and_runs_for_its_duration),
        SIMULATION_TEST(work_progresses_while_the_loop_is_busy),
        SIMULATION_TEST(work_can_be_cancelled_at_any_time),
        SIMULATION_TEST(a_busy_wait_on_the_clock_terminates),
        SIMULATION_TEST(a_deadline_counts_virtual_time),
        cmocka_unit_test(simulate_time_fails_on_a_real_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

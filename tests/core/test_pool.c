#include <pthread.h>
#include <semaphore.h>

#include "tests/core/fixture.h"

static ls_work works[8];
static sem_t work_started, work_may_finish;

static int open_semaphores(void **state)
{
    return sem_init(&work_started, 0, 0) || sem_init(&work_may_finish, 0, 0) ||
           fixture_setup(state);
}

#define POOL_TEST(test) cmocka_unit_test_setup_teardown(test, open_semaphores, fixture_teardown)

static void do_nothing(ls_work *)
{
}

static void block_until_released(ls_work *)
{
    sem_post(&work_started);
    sem_wait(&work_may_finish);
}

static void sleep_forever(ls_work *work)
{
    sem_post(&work_started);
    ls_work_sleep(work, UINT64_MAX);
}

/* Returns once `work` has started on a pool thread. */
static ls_task *start_work(const char *name, ls_work *work, void (*run)(ls_work *))
{
    ls_task *task = new_log_task(name);
    assert_int_equal(ls_queue_work(task, work, run), 0);
    sem_wait(&work_started);
    return task;
}

static void wait_for_results(uint64_t count)
{
    while (read_metrics()->queues[LS_QUEUE_IO].depth < count)
        sched_yield();
}

TEST(work_overlaps_with_the_loop_and_calls_back_in_the_poll_phase)
{
    start_work("work:", works, block_until_released);
    ls_set_immediate(new_log_task("immediate"));
    ls_loop_tick(fixture.loop, false);
    expect_log("immediate");
    advance_clock_ms(7);
    sem_post(&work_may_finish);
    expect_run("work:poll");
    assert_int_equal(works->finished_ns - works->started_ns, 7 * LS_NS_PER_MS);
    assert_int_equal(read_metrics()->queues[LS_QUEUE_THREAD_POOL].run_ns, 7 * LS_NS_PER_MS);
}

static void queue_work_and_wait(ls_task *)
{
    ls_queue_work(new_log_task("work#"), works, do_nothing);
    wait_for_results(1);
    ls_set_immediate(new_log_task("immediate#"));
}

TEST(work_never_calls_back_in_the_poll_phase_that_queued_it)
{
    ls_post(new_action_task("poll#", queue_work_and_wait));
    expect_run("poll#1 immediate#1 work#2");
}

TEST(work_waits_in_order_for_a_free_thread)
{
    ls_task *sleeper = start_work("sleeper", &works[0], sleep_forever);
    start_work("first", &works[1], block_until_released);
    assert_int_equal(works[0].thread_index + works[1].thread_index, 1);
    ls_queue_work(new_log_task("second"), &works[2], do_nothing);
    ls_queue_work(new_log_task("third"), &works[3], do_nothing);
    assert_int_equal(read_metrics()->pool_size, FIXTURE_POOL_SIZE);
    assert_int_equal(read_metrics()->pool_busy, FIXTURE_POOL_SIZE);
    assert_int_equal(read_metrics()->queues[LS_QUEUE_THREAD_POOL].depth, 2);
    advance_clock_ms(3);
    sem_post(&work_may_finish);
    wait_for_results(3);
    ls_cancel(sleeper);
    expect_run("first second third sleeper");
    assert_int_equal(works[2].started_ns - works[2].queued_ns, 3 * LS_NS_PER_MS);
    assert_int_equal(read_metrics()->pool_busy, 0);
}

TEST(cancellation_dequeues_waiting_work_and_wakes_sleeping_work)
{
    ls_task *first = start_work("first", &works[0], sleep_forever);
    ls_task *second = start_work("second", &works[1], sleep_forever);
    ls_task *waiting = new_log_task("never");
    ls_queue_work(waiting, &works[2], sleep_forever);
    assert_true(ls_cancel(waiting));
    assert_false(ls_cancel(second));
    assert_true(ls_work_is_cancelled(&works[1]));
    wait_for_results(1);
    assert_false(ls_work_is_cancelled(&works[0]));
    assert_false(ls_cancel(first));
    expect_run("second first");
    assert_int_equal(read_metrics()->queues[LS_QUEUE_THREAD_POOL].total, 2);
}

TEST(a_stopped_scope_ends_only_after_its_running_work_finishes)
{
    ls_scope *scope = open_scope((ls_scope_options){});
    start_work("never", &works[0], block_until_released);
    start_work("never", &works[1], sleep_forever);
    ls_queue_work(new_log_task("never"), &works[2], sleep_forever);
    ls_scope_stop(scope, LS_STOP_CANCELLED, NULL);
    wait_for_results(1);
    ls_loop_tick(fixture.loop, false);
    expect_log("");
    sem_post(&work_may_finish);
    expect_run("end");
    assert_int_equal(read_metrics()->queues[LS_QUEUE_THREAD_POOL].total, 2);
}

TEST(freeing_a_loop_wakes_the_work_that_sleeps)
{
    ls_loop *loop = ls_loop_new(NULL);
    fixture.scope = ls_loop_scope(loop);
    start_work("never", works, sleep_forever);
    ls_loop_free(loop);
    assert_true(works->finished_ns > works->started_ns);
}

static void sleep_2_ms(ls_work *work)
{
    ls_work_sleep(work, 2 * LS_NS_PER_MS);
}

TEST(a_sleep_never_returns_early)
{
    ls_loop *loop = ls_loop_new(NULL);
    fixture.scope = ls_loop_scope(loop);
    ls_queue_work(new_log_task("slept"), works, sleep_2_ms);
    ls_loop_run(loop);
    ls_loop_free(loop);
    expect_log("slept");
    assert_true(works->finished_ns - works->started_ns >= 2 * LS_NS_PER_MS);
}

enum { ROUND_COUNT = 2000 };

struct work_request {
    ls_task task;
    ls_work work;
};

static void requeue_work(ls_task *task)
{
    if (task->label++ < ROUND_COUNT)
        ls_queue_work(task, &LS_OWNER(task, struct work_request, task)->work, do_nothing);
}

TEST(no_wake_up_is_lost_over_many_rounds)
{
    struct work_request requests[5];
    EACH(request, requests) {
        ls_task_init(&request->task, fixture.scope, requeue_work);
        ls_post(&request->task);
    }
    expect_run("");
    assert_int_equal(read_metrics()->queues[LS_QUEUE_IO].total, 5 * ROUND_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        POOL_TEST(work_overlaps_with_the_loop_and_calls_back_in_the_poll_phase),
        POOL_TEST(work_never_calls_back_in_the_poll_phase_that_queued_it),
        POOL_TEST(work_waits_in_order_for_a_free_thread),
        POOL_TEST(cancellation_dequeues_waiting_work_and_wakes_sleeping_work),
        POOL_TEST(a_stopped_scope_ends_only_after_its_running_work_finishes),
        POOL_TEST(freeing_a_loop_wakes_the_work_that_sleeps),
        POOL_TEST(a_sleep_never_returns_early),
        POOL_TEST(no_wake_up_is_lost_over_many_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* nextTicks and microtasks that call ls_skip_timing share a clock read. */
#include "tests/core/fixture.h"

enum { MAX_SLICE_TASKS = 64 };

/* Logs the age of the loop's cached time in microseconds, and then takes one microsecond. */
static void run_short_task(ls_task *task)
{
    uint64_t stale_ns = fixture.elapsed_ns + LS_NS_PER_S - ls_now(fixture.loop);
    log_event("%u", (unsigned)(stale_ns / LS_NS_PER_US));
    fixture.elapsed_ns += LS_NS_PER_US;
    ls_skip_timing(ls_scope_loop(task->scope));
}

static ls_task *new_task(ls_callback callback)
{
    ls_task *task = ls_scope_alloc(fixture.scope, sizeof *task);
    ls_task_init(task, fixture.scope, callback);
    return task;
}

static void expect_us(uint64_t ns, uint64_t us)
{
    assert_int_equal(ns, us * LS_NS_PER_US);
}

static void run_without_logging(ls_task *task)
{
    fixture.elapsed_ns += LS_NS_PER_US;
    ls_skip_timing(ls_scope_loop(task->scope));
}

TEST(a_slice_has_a_task_limit_and_is_charged_to_its_own_queue)
{
    for (int i = 0; i < MAX_SLICE_TASKS + 2; i++)
        ls_next_tick(new_task(i < MAX_SLICE_TASKS - 2 ? run_without_logging : run_short_task));
    for (int i = 0; i < 3; i++)
        ls_queue_microtask(new_task(run_short_task));
    expect_run("62 63 0 1 0 1 2");
    const ls_figures *metrics = read_metrics();
    assert_int_equal(metrics->queues[LS_QUEUE_NEXT_TICK].total, MAX_SLICE_TASKS + 2);
    expect_us(metrics->queues[LS_QUEUE_NEXT_TICK].run_ns, MAX_SLICE_TASKS + 2);
    expect_us(metrics->queues[LS_QUEUE_MICROTASK].run_ns, 3);
}

TEST(phase_callbacks_are_timed_individually_despite_skip_timing)
{
    for (int i = 0; i < 2; i++) {
        ls_set_immediate(new_task(run_short_task));
        ls_queue_close(new_task(run_short_task));
        ls_set_timeout(new_task(run_short_task), 5);
    }
    expect_run("0 0 0 0 0 0");
    expect_us(read_metrics()->queues[LS_QUEUE_IMMEDIATE].run_ns, 2);
    expect_us(read_metrics()->phases[LS_PHASE_CHECK].time_ns, 2);
}

static void run_and_finish_timing(ls_task *task)
{
    run_short_task(task);
    ls_finish_timing(fixture.loop);
}

static void run_and_read_clock(ls_task *task)
{
    run_short_task(task);
    ls_read_clock(fixture.loop);
    fixture.elapsed_ns += LS_NS_PER_US;
}

TEST(a_clock_read_or_a_task_without_skip_timing_ends_the_slice)
{
    const ls_callback callbacks[] = {run_short_task, run_and_finish_timing, run_short_task,
                                     run_and_read_clock, run_short_task};
    EACH(callback, callbacks)
        ls_queue_microtask(new_task(*callback));
    ls_queue_microtask(new_log_task("other"));
    ls_queue_microtask(new_task(run_short_task));
    expect_run("0 1 0 1 0 other 0");
}

TEST(scopes_do_not_share_a_slice)
{
    ls_next_tick(new_task(run_short_task));
    open_scope((ls_scope_options){});
    ls_next_tick(new_task(run_short_task));
    ls_next_tick(new_task(run_short_task));
    fixture.scope = ls_loop_scope(fixture.loop);
    ls_next_tick(new_task(run_short_task));
    expect_run("0 0 1 0 end");
}

static void run_slow_task(ls_task *)
{
    advance_clock_ms(30);
}

TEST(a_slow_slice_is_attributed_to_the_slow_task_regardless_of_adjacent_tasks)
{
    static void (*const queues[])(ls_task *) = {ls_next_tick, ls_queue_microtask, ls_set_immediate};
    EACH(queue, queues) {
        ls_task *slow = new_task(run_slow_task);
        slow->label = 7;
        fixture.slow_count = 0;
        (*queue)(new_task(run_short_task));
        (*queue)(slow);
        (*queue)(new_log_task("empty"));
        (*queue)(new_task(run_short_task));
        expect_run("0 empty 0");
        assert_int_equal(fixture.slow_count, 1);
        assert_int_equal(fixture.slow[0].label, 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_slice_has_a_task_limit_and_is_charged_to_its_own_queue),
        FIXTURE_TEST(phase_callbacks_are_timed_individually_despite_skip_timing),
        FIXTURE_TEST(a_clock_read_or_a_task_without_skip_timing_ends_the_slice),
        FIXTURE_TEST(scopes_do_not_share_a_slice),
        FIXTURE_TEST(a_slow_slice_is_attributed_to_the_slow_task_regardless_of_adjacent_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <pthread.h>

#include "tests/core/fixture.h"

/* The label of `task` is its duration in milliseconds. */
static void advance_by_label(ls_task *task)
{
    advance_clock_ms(task->label);
}

static ls_task *new_timed_task(uint32_t ms)
{
    ls_task *task = ls_scope_alloc(fixture.scope, sizeof *task);
    ls_task_init(task, fixture.scope, advance_by_label);
    task->label = ms;
    return task;
}

static void expect_ms(uint64_t ns, uint64_t ms)
{
    assert_int_equal(ns, ms * LS_NS_PER_MS);
}

static uint64_t get_bucket_count(const ls_histogram *histogram, uint64_t ms)
{
    return histogram->counts[ls_histogram_get_index(ms * LS_NS_PER_MS)];
}

TEST(time_is_recorded_per_phase_and_sleep_counts_as_idle)
{
    ls_set_timeout(new_timed_task(1), 100);
    ls_queue_pending(new_timed_task(2));
    ls_set_alarm(new_timed_task(3), 1);
    ls_post(new_timed_task(4));
    ls_set_immediate(new_timed_task(5));
    ls_queue_close(new_timed_task(6));
    expect_run("");
    const ls_figures *metrics = read_metrics();
    for (size_t phase = 0; phase < LS_PHASE_COUNT; phase++) {
        expect_ms(metrics->phases[phase].time_ns, phase + 1);
        assert_int_equal(metrics->phases[phase].callbacks, 1);
        assert_int_equal(get_bucket_count(&metrics->phases[phase].tick, phase + 1), 1);
    }
    expect_ms(metrics->active_ns, 21);
    expect_ms(metrics->idle_ns, 80);
}

static void queue_drain_tasks(ls_task *)
{
    advance_clock_ms(1);
    ls_next_tick(new_timed_task(2));
    ls_queue_microtask(new_timed_task(3));
    ls_queue_microtask(new_timed_task(1));
}

TEST(a_drain_counts_in_its_phases_time_but_in_its_own_queues)
{
    ls_set_immediate(new_action_task("a", queue_drain_tasks));
    expect_run("a");
    const ls_figures *metrics = read_metrics();
    expect_ms(metrics->phases[LS_PHASE_CHECK].time_ns, 7);
    assert_int_equal(metrics->phases[LS_PHASE_CHECK].callbacks, 1);
    expect_ms(metrics->queues[LS_QUEUE_IMMEDIATE].run_ns, 1);
    expect_ms(metrics->queues[LS_QUEUE_NEXT_TICK].run_ns, 2);
    expect_ms(metrics->queues[LS_QUEUE_MICROTASK].run_ns, 4);
    assert_int_equal(metrics->queues[LS_QUEUE_MICROTASK].total, 2);
}

TEST(depth_counts_queued_tasks_total_counts_started_tasks_and_peak_persists_until_reset)
{
    ls_task *cancelled = new_timed_task(0);
    ls_set_timeout(cancelled, 1);
    ls_set_timeout(new_timed_task(0), 1);
    ls_set_timeout(new_timed_task(0), 2);
    ls_set_alarm(new_timed_task(0), 1);
    const ls_queue_metrics *timers = &read_metrics()->queues[LS_QUEUE_TIMERS];
    assert_int_equal(timers->depth, 3);
    ls_cancel(cancelled);
    expect_run("");
    timers = &read_metrics()->queues[LS_QUEUE_TIMERS];
    assert_int_equal(timers->total, 2);
    assert_int_equal(timers->peak, 3);
    uint64_t peaks[LS_QUEUE_COUNT];
    ls_loop_reset_peaks(fixture.loop, peaks);
    assert_int_equal(peaks[LS_QUEUE_TIMERS], 3);
    assert_int_equal(read_metrics()->queues[LS_QUEUE_TIMERS].peak, 0);
}

TEST(delay_is_measured_from_ready_to_start)
{
    ls_set_timeout(new_timed_task(0), 2);
    ls_set_immediate(new_timed_task(9));
    ls_set_immediate(new_timed_task(0));
    expect_run("");
    const ls_figures *metrics = read_metrics();
    assert_int_equal(get_bucket_count(&metrics->queues[LS_QUEUE_IMMEDIATE].delay, 0), 1);
    assert_int_equal(get_bucket_count(&metrics->queues[LS_QUEUE_IMMEDIATE].delay, 9), 1);
    assert_int_equal(get_bucket_count(&metrics->queues[LS_QUEUE_TIMERS].delay, 7), 1);
}

static void check_activity_while_blocking(ls_task *)
{
    advance_clock_ms(30);
    ls_activity activity = ls_loop_activity(fixture.loop);
    expect_ms(activity.since_poll_ns, 30);
    expect_ms(activity.active_ns, 30);
    assert_int_equal(activity.phase, LS_PHASE_CHECK);
    assert_int_equal(activity.tag, 77);
    assert_int_equal(activity.label, 5);
    expect_ms(read_metrics()->phases[LS_PHASE_CHECK].time_ns, 30);
    assert_int_equal(get_bucket_count(&read_metrics()->spans, 30), 1);
    advance_clock_ms(30);
}

TEST(a_stall_is_counted_while_in_progress_and_only_once)
{
    open_scope((ls_scope_options){.tag = 77});
    ls_task *task = new_action_task("block", check_activity_while_blocking);
    task->label = 5;
    ls_set_immediate(task);
    expect_run("block end");
    assert_int_equal(get_bucket_count(&read_metrics()->spans, 30), 0);
    assert_int_equal(get_bucket_count(&read_metrics()->spans, 60), 1);
    advance_clock_ms(5);
    expect_ms(ls_loop_activity(fixture.loop).since_poll_ns, 0);
}

static void expect_slow(size_t index, uint32_t label, uint64_t ms, bool extends_last)
{
    const ls_slow_span *slow = &fixture.slow[index];
    assert_ptr_equal(slow->scope, fixture.scope);
    assert_int_equal(slow->label, label);
    expect_ms(slow->end_ns - slow->start_ns, ms);
    assert_int_equal(slow->extends_last, extends_last);
}

TEST(only_a_callback_over_the_limit_is_slow)
{
    ls_set_immediate(new_timed_task(10));
    ls_queue_close(new_timed_task(11));
    expect_run("");
    assert_int_equal(fixture.slow_count, 1);
    expect_slow(0, 11, 11, false);
    assert_int_equal(fixture.slow[0].phase, LS_PHASE_CLOSE);
}

static void advance_and_finish_timing(ls_task *task)
{
    advance_by_label(task);
    ls_finish_timing(fixture.loop);
}

TEST(a_slow_drain_of_short_tasks_is_attributed_to_the_longest)
{
    static const uint32_t durations_ms[] = {3, 6, 2, 1, 20};
    EACH(ms, durations_ms) {
        ls_task *task = new_timed_task(*ms);
        task->callback = advance_and_finish_timing;
        ls_queue_microtask(task);
    }
    expect_run("");
    assert_int_equal(fixture.slow_count, 3);
    expect_slow(0, 6, 11, false);
    expect_slow(1, 6, 12, true);
    expect_slow(2, 20, 20, false);
}

TEST(a_slow_drain_is_also_reported_once_as_a_whole_with_its_queue)
{
    ls_next_tick(new_timed_task(12));
    ls_queue_microtask(new_timed_task(30));
    ls_queue_microtask(new_timed_task(1));
    ls_set_immediate(new_timed_task(11));
    ls_post(new_timed_task(13));
    expect_run("");
    static const ls_queue queues[] = {LS_QUEUE_NEXT_TICK, LS_QUEUE_MICROTASK, LS_QUEUE_COUNT,
                                      LS_QUEUE_IMMEDIATE};
    assert_int_equal(fixture.slow_count, 4);
    EACH(queue, queues)
        assert_int_equal(fixture.slow[queue - queues].queue, *queue);
    assert_int_equal(fixture.slow_drain_count, 1);
    assert_int_equal(fixture.slow_drain.label, 30);
    assert_int_equal(fixture.slow_drain.queue, LS_QUEUE_MICROTASK);
    expect_ms(fixture.slow_drain.end_ns - fixture.slow_drain.start_ns, 43);
}

static void check_scope_time(ls_task *)
{
    advance_clock_ms(1);
    ls_activity activity = ls_loop_activity(fixture.loop);
    expect_ms(activity.since_poll_ns, 25);
    expect_ms(activity.scope_ns, 5);
    assert_int_equal(activity.queue, LS_QUEUE_IMMEDIATE);
}

TEST(the_running_scope_is_charged_only_its_own_part_of_a_stall)
{
    ls_scope *scope = open_scope((ls_scope_options){});
    ls_queue_pending(new_timed_task(7)); /* This runs before the poll. */
    ls_set_immediate(new_timed_task(4));
    fixture.scope = ls_loop_scope(fixture.loop);
    ls_set_immediate(new_timed_task(20));
    fixture.scope = scope;
    ls_set_immediate(new_action_task("look", check_scope_time));
    expect_run("look end");
}

enum { SNAPSHOT_COUNT = 1000 };
static atomic_uint snapshot_count, decrease_count;

static void *poll_metrics(void *loop)
{
    static ls_figures last, next;
    for (; snapshot_count < SNAPSHOT_COUNT; snapshot_count++) {
        ls_loop_figures(loop, &next);
        decrease_count += next.ticks < last.ticks || next.idle_ns < last.idle_ns;
        for (size_t phase = 0; phase < LS_PHASE_COUNT; phase++)
            decrease_count += next.phases[phase].time_ns < last.phases[phase].time_ns;
        last = next;
    }
    return NULL;
}

static void requeue_task(ls_task *task)
{
    if (snapshot_count < SNAPSHOT_COUNT)
        (task->label++ % 2 ? ls_set_immediate : ls_queue_pending)(task);
}

TEST(counters_never_decrease_for_a_reader_on_another_thread)
{
    ls_loop *loop = ls_loop_new(NULL);
    ls_task task;
    ls_task_init(&task, ls_loop_scope(loop), requeue_task);
    ls_post(&task);
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, poll_metrics, loop), 0);
    ls_loop_run(loop);
    pthread_join(reader, NULL);
    ls_loop_free(loop);
    assert_int_equal(decrease_count, 0);
}

TEST(queues_have_their_public_names)
{
    for (ls_queue queue = 0; queue < LS_QUEUE_COUNT; queue++)
        log_event("%s", ls_queue_get_name(queue));
    expect_log("next_tick microtask timers immediate io pending close thread_pool");
}

/* The loop does not read the clock again, as if its thread were preempted just after a clock
 * read. */
static void read_metrics_after_finish_timing(ls_task *)
{
    advance_clock_ms(5);
    ls_finish_timing(fixture.loop);
    advance_clock_ms(3);
    assert_int_equal(read_metrics()->spans.sum_ns, 8 * LS_NS_PER_MS);
}

TEST(a_span_is_never_shorter_than_previously_reported)
{
    ls_set_immediate(new_action_task("read", read_metrics_after_finish_timing));
    expect_run("read");
    assert_int_equal(read_metrics()->spans.sum_ns, 8 * LS_NS_PER_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(time_is_recorded_per_phase_and_sleep_counts_as_idle),
        FIXTURE_TEST(a_drain_counts_in_its_phases_time_but_in_its_own_queues),
        FIXTURE_TEST(
            depth_counts_queued_tasks_total_counts_started_tasks_and_peak_persists_until_reset),
        FIXTURE_TEST(delay_is_measured_from_ready_to_start),
        FIXTURE_TEST(a_stall_is_counted_while_in_progress_and_only_once),
        FIXTURE_TEST(only_a_callback_over_the_limit_is_slow),
        FIXTURE_TEST(a_slow_drain_of_short_tasks_is_attributed_to_the_longest),
        FIXTURE_TEST(a_slow_drain_is_also_reported_once_as_a_whole_with_its_queue),
        FIXTURE_TEST(the_running_scope_is_charged_only_its_own_part_of_a_stall),
        FIXTURE_TEST(counters_never_decrease_for_a_reader_on_another_thread),
        FIXTURE_TEST(queues_have_their_public_names),
        FIXTURE_TEST(a_span_is_never_shorter_than_previously_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

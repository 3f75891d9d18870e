#include <math.h>

#include <sys/resource.h>

#include "tests/core/fixture.h"

TEST(a_delay_is_whole_milliseconds_and_1_if_out_of_range)
{
    static const struct {
        double ms;
        uint32_t delay;
    } rows[] = {{0, 1},     {-5, 1},  {0.9, 1},      {1.9, 1},          {2, 2},
                {20.7, 20}, {NAN, 1}, {INFINITY, 1}, {2147483648.0, 1}, {2147483647, 2147483647}};
    EACH(row, rows)
        assert_int_equal(ls_timer_normalize_delay(row->ms), row->delay);
}

TEST(timers_run_when_due_and_the_loop_sleeps_in_between)
{
    ls_set_timeout(new_log_task("d@"), LS_MAX_DELAY_MS);
    ls_set_timeout(new_log_task("b@"), 20);
    ls_set_timeout(new_log_task("a@"), 0);
    ls_set_timeout(new_log_task("c@"), 20.9);
    expect_run("a@1 b@20 c@20 d@2147483647");
    assert_int_equal(ls_loop_get_tick_count(fixture.loop), 4);
}

TEST(a_timer_is_not_a_nanosecond_early)
{
    ls_set_timeout(new_log_task("a@"), 5);
    fixture.elapsed_ns += 5 * LS_NS_PER_MS - 1;
    ls_loop_tick(fixture.loop, false);
    expect_log("");
    fixture.elapsed_ns++;
    ls_loop_tick(fixture.loop, false);
    expect_log("a@5");
}

static void block_then_set_timeout(ls_task *)
{
    advance_clock_ms(30);
    ls_set_timeout(new_log_task("timeout@"), 10);
}

TEST(a_timer_starts_from_a_new_clock_read)
{
    ls_post(new_action_task("busy@", block_then_set_timeout));
    expect_run("busy@0 timeout@40");
}

/* Sets three timers and makes them overdue, with b due before c. Returns a. */
static ls_task *set_two_lists(void)
{
    ls_task *a = new_log_task("a");
    ls_set_timeout(a, 10);
    ls_set_timeout(new_log_task("b"), 15);
    advance_clock_ms(10);
    ls_set_timeout(new_log_task("c"), 10);
    advance_clock_ms(20);
    return a;
}

TEST(a_list_runs_all_its_due_timers_before_the_next_list)
{
    set_two_lists();
    expect_run("a c b");
}

TEST(clearing_a_lists_head_preserves_its_expiry)
{
    ls_cancel(set_two_lists());
    expect_run("c b");
}

TEST(the_older_list_runs_first_on_equal_expiry)
{
    ls_set_timeout(new_log_task("a@"), 20);
    advance_clock_ms(10);
    ls_set_timeout(new_log_task("b@"), 10);
    expect_run("a@20 b@20");
}

static void schedule_then_block(ls_task *)
{
    ls_set_immediate(new_log_task("immediate"));
    ls_set_timeout(new_log_task("new"), 1);
    advance_clock_ms(5);
}

TEST(a_timer_that_comes_due_during_a_pass_waits_for_the_next)
{
    ls_set_timeout(new_action_task("slow", schedule_then_block), 1);
    ls_set_timeout(new_log_task("soon"), 3);
    expect_run("slow immediate new soon");
}

static void block_on_second_call(ls_task *task)
{
    if (++task->label == 2)
        advance_clock_ms(45);
    if (task->label == 4)
        ls_cancel(task);
}

TEST(an_interval_counts_from_its_callbacks_start_and_never_catches_up)
{
    ls_set_interval(new_action_task("@", block_on_second_call), 20);
    expect_run("@20 @40 @85 @105");
}

static void set_from_tick(ls_task *)
{
    ls_set_timeout(new_log_task("from-tick"), 10);
}

static void set_from_callback_and_tick(ls_task *task)
{
    if (task->label++) {
        ls_cancel(task);
        return;
    }
    ls_set_timeout(new_log_task("from-callback"), 10);
    ls_next_tick(new_action_task("tick", set_from_tick));
}

TEST(an_interval_is_rearmed_after_its_callback_and_before_the_drain)
{
    ls_set_interval(new_action_task("interval", set_from_callback_and_tick), 10);
    expect_run("interval tick from-callback interval from-tick");
}

static void reschedule_as_timeout(ls_task *task)
{
    if (!task->label++)
        ls_set_timeout(task, 3);
}

static void reschedule_as_immediate(ls_task *task)
{
    if (!task->label++)
        ls_set_immediate(task);
}

TEST(an_interval_that_reschedules_itself_stops_repeating)
{
    ls_set_interval(new_action_task("a@", reschedule_as_timeout), 10);
    expect_run("a@10 a@13");
    ls_set_interval(new_action_task("b:", reschedule_as_immediate), 10);
    expect_run("b:timers b:check");
}

static ls_task *task_to_cancel;

static void cancel_task(ls_task *)
{
    ls_cancel(task_to_cancel);
}

TEST(a_cleared_timer_does_not_keep_the_loop_waiting)
{
    ls_set_interval(task_to_cancel = new_log_task("interval@"), 40);
    ls_set_timeout(new_action_task("clear@", cancel_task), 100);
    expect_run("interval@40 interval@80 clear@100");
    assert_int_equal(fixture.elapsed_ns, 100 * LS_NS_PER_MS);
}

static void check_not_early(ls_task *task)
{
    assert_true(ls_read_clock(ls_scope_loop(task->scope)) >= task->ready_ns);
    if (++task->label < 5)
        ls_set_timeout(task, 2);
}

TEST(on_the_real_clock_the_loop_neither_spins_nor_wakes_early)
{
    ls_loop *loop = ls_loop_new(NULL);
    ls_task task;
    ls_task_init(&task, ls_loop_scope(loop), check_not_early);
    ls_set_timeout(&task, 2);
    assert_true(ls_loop_run(loop));
    assert_int_equal(task.label, 5);
    assert_in_range(ls_loop_get_tick_count(loop), 1, 10);
    ls_loop_free(loop);
}

static void spin_until(ls_loop *loop, uint64_t end_ns)
{
    while (ls_read_clock(loop) < end_ns)
        continue;
}

static uint64_t callback_ns;

static void count_down(ls_task *task)
{
    ls_loop *loop = ls_scope_loop(task->scope);
    spin_until(loop, ls_now(loop) + callback_ns);
    if (--task->label)
        ls_set_timeout(task, 5);
}

static long count_sleeps(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_nvcsw;
}

/* The timers are set in a busy loop so that one is due every 20 µs, and each then rearms itself. */
static void expect_few_sleeps(void)
{
    static ls_task tasks[250];
    ls_loop *loop = ls_loop_new(NULL);
    uint64_t start_ns = ls_read_clock(loop);
    EACH(task, tasks) {
        spin_until(loop, start_ns + (uint64_t)(task - tasks) * 20 * LS_NS_PER_US);
        ls_task_init(task, ls_loop_scope(loop), count_down);
        task->label = 20;
        ls_set_timeout(task, 5);
    }
    long initial_sleep_count = count_sleeps();
    assert_true(ls_loop_run(loop));
    uint64_t ms = (ls_read_clock(loop) - start_ns) / LS_NS_PER_MS;
    /* A 250 µs wake interval would give four per millisecond. */
    assert_in_range(count_sleeps() - initial_sleep_count, 0, 2 * ms);
    ls_loop_free(loop);
}

TEST(on_the_real_clock_dense_timers_coalesce_wake_ups_regardless_of_callback_duration)
{
    for (callback_ns = 0; callback_ns <= 10 * LS_NS_PER_US; callback_ns += 2 * LS_NS_PER_US)
        expect_few_sleeps();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_delay_is_whole_milliseconds_and_1_if_out_of_range),
        FIXTURE_TEST(timers_run_when_due_and_the_loop_sleeps_in_between),
        FIXTURE_TEST(a_timer_is_not_a_nanosecond_early),
        FIXTURE_TEST(a_timer_starts_from_a_new_clock_read),
        FIXTURE_TEST(a_list_runs_all_its_due_timers_before_the_next_list),
        FIXTURE_TEST(clearing_a_lists_head_preserves_its_expiry),
        FIXTURE_TEST(the_older_list_runs_first_on_equal_expiry),
        FIXTURE_TEST(a_timer_that_comes_due_during_a_pass_waits_for_the_next),
        FIXTURE_TEST(an_interval_counts_from_its_callbacks_start_and_never_catches_up),
        FIXTURE_TEST(an_interval_is_rearmed_after_its_callback_and_before_the_drain),
        FIXTURE_TEST(an_interval_that_reschedules_itself_stops_repeating),
        FIXTURE_TEST(a_cleared_timer_does_not_keep_the_loop_waiting),
        FIXTURE_TEST(on_the_real_clock_the_loop_neither_spins_nor_wakes_early),
        FIXTURE_TEST(
            on_the_real_clock_dense_timers_coalesce_wake_ups_regardless_of_callback_duration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

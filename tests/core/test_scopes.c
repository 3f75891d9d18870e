#include <pthread.h>

#include "tests/core/fixture.h"

static char reason[] = "why";

static void expect_stop(const char *expected_log, ls_stop_kind kind)
{
    expect_run(expected_log);
    assert_int_equal(fixture.stop.kind, kind);
}

static void queue_microtask(ls_task *)
{
    ls_queue_microtask(new_log_task("micro"));
}

TEST(a_scope_ends_after_the_drain_of_its_last_task)
{
    ls_set_timeout(new_log_task("outsider"), 5);
    ls_scope *scope = open_scope((ls_scope_options){.data = reason});
    assert_ptr_equal(ls_scope_get_data(scope), reason);
    ls_set_immediate(new_log_task("first"));
    ls_set_timeout(new_action_task("last", queue_microtask), 4);
    expect_stop("first last micro end outsider", LS_STOP_NONE);
}

TEST(a_scope_without_tasks_ends_immediately)
{
    open_scope((ls_scope_options){.deadline_ms = 100});
    expect_stop("end", LS_STOP_NONE);
    assert_int_equal(fixture.elapsed_ns, 0);
}

TEST(cancelling_its_last_task_ends_a_scope)
{
    open_scope((ls_scope_options){});
    ls_task *task = new_log_task("never");
    ls_set_timeout(task, 100);
    ls_loop_tick(fixture.loop, false);
    expect_log("");
    ls_cancel(task);
    expect_stop("end", LS_STOP_NONE);
}

static void schedule_in_every_queue(void)
{
    static ls_work work;
    void (*const queues[])(ls_task *) = {
        ls_next_tick, ls_queue_microtask, ls_queue_script, ls_queue_pending, ls_post,
        ls_hold,      ls_set_immediate,   ls_queue_close};
    EACH(queue, queues)
        (*queue)(new_log_task("never"));
    assert_int_equal(ls_set_timeout(new_log_task("never"), 1), 0);
    assert_int_equal(ls_set_interval(new_log_task("never"), 1), 0);
    assert_int_equal(ls_set_alarm(new_log_task("never"), 1), 0);
    if (ls_scope_stopped(fixture.scope)->kind)
        assert_int_equal(ls_queue_work(new_log_task("never"), &work, NULL), 0);
}

static void stop_scope_twice(ls_task *task)
{
    schedule_in_every_queue();
    ls_scope_stop(task->scope, LS_STOP_FAILED, reason);
    ls_scope_stop(task->scope, LS_STOP_CANCELLED, NULL);
    schedule_in_every_queue();
    assert_false(ls_scope_may_go_on(task->scope));
}

TEST(a_stop_cancels_the_scopes_current_and_future_tasks)
{
    ls_set_timeout(new_log_task("outsider"), 1);
    open_scope((ls_scope_options){});
    ls_task *task = new_action_task("fail", stop_scope_twice);
    task->label = 7;
    ls_post(task);
    expect_stop("fail end outsider", LS_STOP_FAILED);
    assert_ptr_equal(fixture.stop.reason, reason);
    assert_int_equal(fixture.stop.label, 7);
}

TEST(an_interval_that_stops_its_scope_is_not_rearmed)
{
    open_scope((ls_scope_options){});
    ls_set_interval(new_action_task("fail", stop_scope_twice), 1);
    expect_stop("fail end", LS_STOP_FAILED);
}

TEST(a_deadline_stops_a_scope_that_waits)
{
    open_scope((ls_scope_options){.deadline_ms = 50});
    ls_set_timeout(new_log_task("in-time@"), 49);
    ls_set_timeout(new_log_task("late"), 51);
    expect_stop("in-time@49 end", LS_STOP_DEADLINE);
    assert_int_equal(fixture.elapsed_ns, 50 * LS_NS_PER_MS);
}

TEST(a_deadline_beyond_the_longest_delay_is_not_early)
{
    open_scope((ls_scope_options){.deadline_ms = UINT32_MAX});
    ls_hold(new_log_task("never"));
    expect_stop("end", LS_STOP_DEADLINE);
    assert_int_equal(fixture.elapsed_ns, UINT32_MAX * LS_NS_PER_MS);
}

static void spin_until_stopped(ls_task *task)
{
    while (ls_scope_may_go_on(task->scope))
        advance_clock_ms(1);
}

TEST(a_deadline_stops_a_scope_that_spins)
{
    open_scope((ls_scope_options){.deadline_ms = 50});
    ls_post(new_action_task("spin", spin_until_stopped));
    expect_stop("spin end", LS_STOP_DEADLINE);
    assert_int_equal(fixture.elapsed_ns, 50 * LS_NS_PER_MS);
}

static void spin_on_must_stop(ls_task *task)
{
    while (!ls_scope_must_stop(task->scope))
        advance_clock_ms(1);
    log_event("%s", ls_scope_stopped(task->scope)->kind ? "stopped" : "running");
    assert_false(ls_scope_may_go_on(task->scope));
}

TEST(must_stop_has_no_side_effects)
{
    open_scope((ls_scope_options){.deadline_ms = 50});
    ls_post(new_action_task("spin", spin_on_must_stop));
    expect_stop("spin running end", LS_STOP_DEADLINE);
    assert_int_equal(fixture.elapsed_ns, 50 * LS_NS_PER_MS);
}

TEST(the_block_limit_stops_one_long_callback)
{
    open_scope((ls_scope_options){.max_block_ms = 20});
    ls_post(new_action_task("spin", spin_until_stopped));
    expect_stop("spin end", LS_STOP_BLOCKED);
    assert_int_equal(fixture.elapsed_ns, 21 * LS_NS_PER_MS);
}

static void tick_forever(ls_task *task)
{
    fixture.elapsed_ns += LS_NS_PER_US;
    ls_next_tick(task);
}

TEST(the_block_limit_stops_an_endless_drain)
{
    ls_task task;
    ls_task_init(&task, open_scope((ls_scope_options){.max_block_ms = 20}), tick_forever);
    ls_post(&task);
    expect_stop("end", LS_STOP_BLOCKED);
    assert_in_range(fixture.elapsed_ns, 20 * LS_NS_PER_MS, 21 * LS_NS_PER_MS);
}

static void block_8_ms(ls_task *)
{
    advance_clock_ms(8);
}

TEST(the_block_limit_sums_callbacks_within_a_tick)
{
    open_scope((ls_scope_options){.max_block_ms = 20});
    for (int i = 0; i < 5; i++)
        ls_set_immediate(new_action_task("@", block_8_ms));
    expect_stop("@0 @8 @16 end", LS_STOP_BLOCKED);
}

static void block_8_ms_per_tick(ls_task *task)
{
    advance_clock_ms(8);
    if (++task->label < 5)
        ls_set_immediate(task);
}

TEST(the_block_limit_counts_neither_other_ticks_nor_other_scopes)
{
    for (int i = 0; i < 3; i++)
        ls_set_immediate(new_action_task("other", block_8_ms));
    open_scope((ls_scope_options){.max_block_ms = 20});
    ls_set_immediate(new_action_task("#", block_8_ms_per_tick));
    expect_stop("other other other #1 #2 #3 #4 #5 end", LS_STOP_NONE);
}

static pthread_t canceller;

static void *cancel_scope(void *scope)
{
    ls_scope_cancel(scope);
    return NULL;
}

static void cancel_from_thread(ls_task *task)
{
    assert_int_equal(pthread_create(&canceller, NULL, cancel_scope, task->scope), 0);
}

TEST(another_thread_can_cancel_a_scope_while_its_loop_sleeps)
{
    open_scope((ls_scope_options){});
    ls_hold(new_log_task("never"));
    ls_post(new_action_task("start", cancel_from_thread));
    expect_stop("start end", LS_STOP_CANCELLED);
    pthread_join(canceller, NULL);
}

static void spin_until_cancelled(ls_task *task)
{
    cancel_from_thread(task);
    spin_until_stopped(task);
    pthread_join(canceller, NULL);
    ls_scope_cancel(task->scope);
}

TEST(another_thread_can_cancel_a_scope_that_blocks_the_loop)
{
    open_scope((ls_scope_options){});
    ls_post(new_action_task("spin", spin_until_cancelled));
    expect_stop("spin end", LS_STOP_CANCELLED);
}

static void allocate_until_failure(ls_task *task)
{
    while (ls_scope_alloc(task->scope, 1000))
        continue;
    assert_in_range(ls_budget_get_used(&fixture.budget), fixture.budget.limit / 5,
                    fixture.budget.limit / 3);
}

TEST(a_scope_is_stopped_when_it_allocates_a_quarter_of_the_budget)
{
    fixture.budget.limit = (size_t)8 * 1024 * 1024;
    open_scope((ls_scope_options){});
    ls_post(new_action_task("greedy", allocate_until_failure));
    expect_stop("greedy end", LS_STOP_MEMORY);
}

TEST(opening_a_scope_returns_null_on_allocation_failure)
{
    fixture.budget.limit = 0;
    assert_null(ls_scope_open(fixture.loop, &(ls_scope_options){}));
}

TEST(recycled_memory_is_reused_only_for_its_size_class)
{
    void *first = ls_scope_alloc(fixture.scope, 40);
    ls_scope_recycle(fixture.scope, first, 40);
    assert_ptr_not_equal(ls_scope_alloc(fixture.scope, 48), first);
    assert_ptr_equal(ls_scope_alloc(fixture.scope, 40), first);
    assert_ptr_not_equal(ls_scope_alloc(fixture.scope, 40), first);
}

TEST(stopping_the_loops_own_scope_ends_the_run)
{
    ls_set_interval(new_action_task("fail", stop_scope_twice), 1);
    ls_loop_ref(fixture.loop);
    assert_false(ls_loop_run(fixture.loop));
    expect_log("fail");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_scope_ends_after_the_drain_of_its_last_task),
        FIXTURE_TEST(a_scope_without_tasks_ends_immediately),
        FIXTURE_TEST(cancelling_its_last_task_ends_a_scope),
        FIXTURE_TEST(a_stop_cancels_the_scopes_current_and_future_tasks),
        FIXTURE_TEST(an_interval_that_stops_its_scope_is_not_rearmed),
        FIXTURE_TEST(a_deadline_stops_a_scope_that_waits),
        FIXTURE_TEST(a_deadline_beyond_the_longest_delay_is_not_early),
        FIXTURE_TEST(a_deadline_stops_a_scope_that_spins),
        FIXTURE_TEST(must_stop_has_no_side_effects),
        FIXTURE_TEST(the_block_limit_stops_one_long_callback),
        FIXTURE_TEST(the_block_limit_stops_an_endless_drain),
        FIXTURE_TEST(the_block_limit_sums_callbacks_within_a_tick),
        FIXTURE_TEST(the_block_limit_counts_neither_other_ticks_nor_other_scopes),
        FIXTURE_TEST(another_thread_can_cancel_a_scope_while_its_loop_sleeps),
        FIXTURE_TEST(another_thread_can_cancel_a_scope_that_blocks_the_loop),
        FIXTURE_TEST(a_scope_is_stopped_when_it_allocates_a_quarter_of_the_budget),
        FIXTURE_TEST(opening_a_scope_returns_null_on_allocation_failure),
        FIXTURE_TEST(recycled_memory_is_reused_only_for_its_size_class),
        FIXTURE_TEST(stopping_the_loops_own_scope_ends_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

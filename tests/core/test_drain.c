#include "tests/core/fixture.h"

static void queue_microtask_and_tick(ls_task *)
{
    ls_queue_microtask(new_log_task("micro:"));
    ls_next_tick(new_log_task("tick:"));
}

TEST(tasks_queued_by_the_main_script_drain_before_the_first_tick)
{
    ls_queue_script(new_log_task("script"));
    queue_microtask_and_tick(NULL);
    expect_run("tick:script micro:script script");
}

TEST(the_drain_follows_each_callback_of_a_phase)
{
    ls_set_timeout(new_action_task("a", queue_microtask_and_tick), 1);
    ls_set_timeout(new_log_task("b"), 1);
    ls_set_immediate(new_action_task("c", queue_microtask_and_tick));
    ls_set_immediate(new_log_task("d"));
    expect_run("c tick:check micro:check d a tick:timers micro:timers b");
}

TEST(new_ticks_run_before_any_microtask)
{
    ls_queue_microtask(new_log_task("first-micro"));
    ls_next_tick(new_action_task("a", queue_microtask_and_tick));
    ls_next_tick(new_log_task("b"));
    expect_run("a b tick:script first-micro micro:script");
}

TEST(new_microtasks_run_before_any_tick)
{
    ls_queue_microtask(new_action_task("a", queue_microtask_and_tick));
    ls_queue_microtask(new_log_task("b"));
    expect_run("a b micro:script tick:script");
}

static void queue_with_after_drain(ls_task *task)
{
    ls_after_drain(new_log_task("next-batch"));
    queue_microtask_and_tick(task);
}

TEST(after_drain_tasks_run_as_a_batch)
{
    ls_set_immediate(new_log_task("immediate"));
    ls_after_drain(new_action_task("a", queue_with_after_drain));
    ls_after_drain(new_log_task("b"));
    ls_queue_microtask(new_action_task("first", queue_microtask_and_tick));
    expect_run("first micro:script tick:script a b tick:script micro:script next-batch immediate");
}

static void queue_with_after_drain_first(ls_task *task)
{
    ls_after_drain_first(new_log_task("joined"));
    queue_with_after_drain(task);
}

TEST(after_drain_first_prepends_to_the_running_batch)
{
    ls_after_drain(new_log_task("b"));
    ls_after_drain_first(new_action_task("a", queue_with_after_drain_first));
    expect_run("a joined b tick:script micro:script next-batch");
}

static unsigned turn_count;

static void alternate_queues(ls_task *task)
{
    if (++turn_count < 1000000)
        (turn_count % 3 ? ls_next_tick : ls_queue_microtask)(task);
}

static void log_turn_count(ls_task *)
{
    log_event("%u", turn_count);
}

TEST(a_long_drain_starves_the_phases_and_does_not_recurse)
{
    ls_task task;
    ls_task_init(&task, fixture.scope, alternate_queues);
    ls_post(&task);
    ls_set_immediate(new_action_task("immediate", log_turn_count));
    expect_run("immediate 1000000");
}

static ls_task *task_to_cancel;

static void cancel_task(ls_task *)
{
    ls_cancel(task_to_cancel);
}

static void cancel_from_next_tick(ls_task *)
{
    ls_next_tick(new_action_task("tick", cancel_task));
}

TEST(a_tick_can_cancel_the_next_due_timer)
{
    ls_set_timeout(new_action_task("a", cancel_from_next_tick), 1);
    ls_set_timeout(task_to_cancel = new_log_task("b"), 1);
    expect_run("a tick");
}

TEST(a_microtask_can_be_cancelled)
{
    ls_next_tick(new_action_task("tick", cancel_task));
    ls_queue_microtask(task_to_cancel = new_log_task("a"));
    ls_queue_microtask(new_log_task("b"));
    expect_run("tick b");
}

TEST(scopes_share_the_queues_in_order)
{
    ls_scope *own = fixture.scope;
    ls_next_tick(new_log_task("a"));
    open_scope((ls_scope_options){});
    ls_queue_microtask(new_log_task("d"));
    ls_next_tick(new_log_task("b"));
    fixture.scope = own;
    ls_next_tick(new_log_task("c"));
    ls_queue_microtask(new_log_task("e"));
    expect_run("a b c d e end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(tasks_queued_by_the_main_script_drain_before_the_first_tick),
        FIXTURE_TEST(the_drain_follows_each_callback_of_a_phase),
        FIXTURE_TEST(new_ticks_run_before_any_microtask),
        FIXTURE_TEST(new_microtasks_run_before_any_tick),
        FIXTURE_TEST(after_drain_tasks_run_as_a_batch),
        FIXTURE_TEST(after_drain_first_prepends_to_the_running_batch),
        FIXTURE_TEST(a_long_drain_starves_the_phases_and_does_not_recurse),
        FIXTURE_TEST(a_tick_can_cancel_the_next_due_timer),
        FIXTURE_TEST(a_microtask_can_be_cancelled),
        FIXTURE_TEST(scopes_share_the_queues_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

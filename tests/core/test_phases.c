#include <pthread.h>

#include "tests/core/fixture.h"

static ls_task *other_task;

TEST(a_tick_runs_its_phases_in_order)
{
    ls_queue_close(new_log_task("close:"));
    ls_set_immediate(new_log_task("immediate:"));
    ls_post(new_log_task("posted:"));
    ls_set_alarm(new_log_task("alarm:"), 1);
    ls_queue_pending(new_log_task("pending:"));
    ls_set_timeout(new_log_task("timeout:"), 1);
    ls_queue_script(new_log_task("script:"));
    advance_clock_ms(1);
    ls_loop_tick(fixture.loop, false);
    expect_log("script:script timeout:timers pending:pending alarm:idle_prepare posted:poll "
               "immediate:check close:close");
}

TEST(an_empty_loop_runs_no_tick)
{
    expect_run("");
    assert_int_equal(ls_loop_get_tick_count(fixture.loop), 0);
}

TEST(queues_run_oldest_first_and_closes_newest_first)
{
    void (*const queues[])(ls_task *) = {ls_queue_script, ls_queue_pending, ls_post,
                                         ls_set_immediate, ls_queue_close};
    EACH(queue, queues) {
        (*queue)(new_log_task("a"));
        (*queue)(new_log_task("b"));
        (*queue)(new_log_task("c"));
        expect_run(*queue == ls_queue_close ? "c b a" : "a b c");
    }
}

static void queue_in_each_phase(ls_task *)
{
    ls_queue_script(new_log_task("script#"));
    ls_queue_pending(new_log_task("pending#"));
    ls_post(new_log_task("posted#"));
    ls_set_immediate(new_log_task("immediate#"));
    ls_queue_close(new_log_task("close#"));
}

TEST(work_queued_in_the_pending_phase_waits_for_the_next_one)
{
    ls_queue_pending(new_action_task("first#", queue_in_each_phase));
    expect_run("first#1 posted#1 immediate#1 close#1 script#2 pending#2");
}

TEST(an_immediate_queued_in_the_check_phase_waits_a_tick)
{
    ls_set_immediate(new_action_task("first#", queue_in_each_phase));
    expect_run("first#1 close#1 script#2 pending#2 posted#2 immediate#2");
}

TEST(a_close_queued_in_the_close_phase_waits_a_tick)
{
    ls_queue_close(new_action_task("first#", queue_in_each_phase));
    expect_run("first#1 script#2 pending#2 posted#2 immediate#2 close#2");
}

static void race_timeout_and_immediate(ls_task *)
{
    ls_set_timeout(new_log_task("timeout"), 0);
    ls_set_immediate(new_log_task("immediate"));
    advance_clock_ms(3);
}

TEST(an_overdue_timeout_precedes_an_immediate_from_a_script_but_not_from_poll)
{
    ls_queue_script(new_action_task("script", race_timeout_and_immediate));
    expect_run("script timeout immediate");
    ls_post(new_action_task("poll", race_timeout_and_immediate));
    expect_run("poll immediate timeout");
}

static void block_1_ms(ls_task *)
{
    advance_clock_ms(1);
}

static void block_10_ms(ls_task *)
{
    advance_clock_ms(10);
}

TEST(slow_scripts_start_in_order_over_several_ticks_and_more_of_them_after_a_long_one)
{
    const char *const names[] = {"a#", "b#", "c#", "d#", "e#"};
    EACH(name, names)
        ls_queue_script(new_action_task(*name, block_1_ms));
    ls_set_immediate(new_action_task("long#", block_10_ms));
    expect_run("a#1 long#1 b#2 c#2 d#2 e#3");
}

static void cancel_other_task(ls_task *task)
{
    assert_false(ls_task_is_scheduled(task));
    assert_ptr_equal(ls_loop_get_task(fixture.loop), task);
    assert_true(ls_task_is_scheduled(other_task));
    assert_true(ls_cancel(other_task));
    assert_false(ls_task_is_scheduled(other_task));
    assert_true(ls_cancel(other_task));
}

TEST(a_callback_can_cancel_the_next_of_its_batch)
{
    ls_set_immediate(new_action_task("a", cancel_other_task));
    ls_set_immediate(other_task = new_log_task("b"));
    ls_set_immediate(new_log_task("c"));
    expect_run("a c");
}

static void complete_other_task(ls_task *)
{
    ls_complete(other_task);
}

TEST(a_held_task_runs_in_the_poll_phase_once_complete)
{
    ls_hold(other_task = new_log_task("held:"));
    ls_set_alarm(new_action_task("alarm@", complete_other_task), 7);
    expect_run("alarm@7 held:poll");
}

TEST(completing_a_cancelled_task_does_nothing)
{
    ls_hold(other_task = new_log_task("held"));
    ls_cancel(other_task);
    ls_complete(other_task);
    expect_run("");
}

static void unref_loop(ls_task *task)
{
    ls_loop_unref(ls_scope_loop(task->scope));
}

enum { MESSAGE_COUNT = 20000 };
static ls_task messages[MESSAGE_COUNT];
static size_t received_count;

static void on_message(ls_task *task)
{
    assert_ptr_equal(task, &messages[received_count]);
    assert_int_equal(ls_loop_phase(fixture.loop), LS_PHASE_POLL);
    if (++received_count == MESSAGE_COUNT)
        unref_loop(task);
}

static void *send_messages(void *scope)
{
    EACH(message, messages) {
        ls_task_init(message, scope, on_message);
        ls_send(message);
    }
    return NULL;
}

TEST(messages_from_another_thread_wake_the_loop_and_keep_their_order)
{
    pthread_t sender;
    ls_loop_ref(fixture.loop);
    assert_int_equal(pthread_create(&sender, NULL, send_messages, fixture.scope), 0);
    expect_run("");
    pthread_join(sender, NULL);
    assert_int_equal(received_count, MESSAGE_COUNT);
}

TEST(an_alarm_does_not_keep_the_loop_running_but_a_ref_does)
{
    ls_set_alarm(new_action_task("alarm@", unref_loop), 250);
    expect_run("");
    ls_loop_ref(fixture.loop);
    expect_run("alarm@250");
}

static void log_cause(ls_task *task)
{
    log_event("%u", task->cause);
}

static void propagate_cause(ls_task *)
{
    ls_set_immediate(new_action_task("inherited", log_cause));
    ls_loop_set_cause(fixture.loop, 9);
    ls_set_immediate(new_action_task("set", log_cause));
}

TEST(a_task_inherits_its_cause_until_one_is_set)
{
    ls_loop_set_cause(fixture.loop, 4);
    ls_post(new_action_task("parent", propagate_cause));
    ls_loop_set_cause(fixture.loop, 5);
    expect_run("parent inherited 4 set 9");
}

TEST(scheduling_a_task_again_moves_it)
{
    ls_task *moved = new_log_task("moved:");
    ls_hold(moved);
    ls_next_tick(moved);
    ls_set_interval(moved, 1);
    ls_set_immediate(moved);
    ls_queue_close(new_log_task("older"));
    ls_queue_close(moved);
    ls_queue_close(moved);
    ls_task *refreshed = new_log_task("refreshed@");
    ls_set_timeout(refreshed, 10);
    advance_clock_ms(5);
    ls_set_timeout(refreshed, 10);
    expect_run("moved:close older refreshed@15");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_tick_runs_its_phases_in_order),
        FIXTURE_TEST(an_empty_loop_runs_no_tick),
        FIXTURE_TEST(queues_run_oldest_first_and_closes_newest_first),
        FIXTURE_TEST(work_queued_in_the_pending_phase_waits_for_the_next_one),
        FIXTURE_TEST(an_immediate_queued_in_the_check_phase_waits_a_tick),
        FIXTURE_TEST(a_close_queued_in_the_close_phase_waits_a_tick),
        FIXTURE_TEST(an_overdue_timeout_precedes_an_immediate_from_a_script_but_not_from_poll),
        FIXTURE_TEST(
            slow_scripts_start_in_order_over_several_ticks_and_more_of_them_after_a_long_one),
        FIXTURE_TEST(a_callback_can_cancel_the_next_of_its_batch),
        FIXTURE_TEST(a_held_task_runs_in_the_poll_phase_once_complete),
        FIXTURE_TEST(completing_a_cancelled_task_does_nothing),
        FIXTURE_TEST(messages_from_another_thread_wake_the_loop_and_keep_their_order),
        FIXTURE_TEST(an_alarm_does_not_keep_the_loop_running_but_a_ref_does),
        FIXTURE_TEST(a_task_inherits_its_cause_until_one_is_set),
        FIXTURE_TEST(scheduling_a_task_again_moves_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/core/fixture.h"

static char yes[] = "yes", no[] = "no", none[] = "none";

static ls_promise *new_fulfilled(void)
{
    return ls_promise_settled(fixture.scope, ls_return(yes));
}

static ls_promise *new_rejected(void)
{
    return ls_promise_settled(fixture.scope, ls_throw(no));
}

static ls_promise *new_pending(void)
{
    return ls_promise_new(fixture.scope);
}

static ls_promise *new_follower(ls_promise *source)
{
    ls_promise *promise = new_pending();
    ls_promise_settle(ls_promise_retain(promise), ls_follow(source));
    return promise;
}

static ls_outcome return_value(ls_scope *, void *value, ls_outcome)
{
    return ls_return(value);
}

static ls_outcome throw_reason(ls_scope *, void *reason, ls_outcome)
{
    return ls_throw(reason);
}

static ls_outcome follow_promise(ls_scope *, void *promise, ls_outcome)
{
    return ls_follow(promise);
}

static ls_promise *combine_pair(ls_combinator combinator, ls_promise *first, ls_promise *second)
{
    ls_promise *inputs[] = {first, second};
    return ls_promise_combine(fixture.scope, combinator, inputs, first ? 2 : 0, none);
}

static ls_task turn_counter;

/* This task is queued last, so it ends each microtask turn. */
static void count_turn(ls_task *task)
{
    if (++task->label < 20)
        ls_queue_microtask(task);
}

static ls_outcome log_outcome(ls_scope *, void *, ls_outcome input)
{
    log_event("%s %s in %u", input.state == LS_FULFILLED ? "gives" : "throws",
              input.value ? (char *)input.value : "nothing", turn_counter.label);
    return ls_return(NULL);
}

/* Asserts the outcome that a handler on `promise` receives, and in which microtask turn. */
static void expect_outcome(ls_promise *promise, const char *expected)
{
    ls_promise_release(ls_promise_add_handler(promise, log_outcome, NULL));
    ls_task_init(&turn_counter, fixture.scope, count_turn);
    turn_counter.label = 1;
    ls_queue_microtask(&turn_counter);
    expect_run(expected);
}

TEST(a_settled_promise_takes_one_turn)
{
    expect_outcome(new_fulfilled(), "gives yes in 1");
    expect_outcome(new_rejected(), "throws no in 1");
    expect_outcome(ls_promise_settled(fixture.scope, ls_follow(new_fulfilled())), "gives yes in 1");
}

TEST(then_and_catch_take_two_turns_whether_or_not_the_handler_runs)
{
    expect_outcome(ls_promise_then(new_fulfilled(), return_value, none), "gives none in 2");
    expect_outcome(ls_promise_then(new_fulfilled(), throw_reason, none), "throws none in 2");
    expect_outcome(ls_promise_then(new_rejected(), return_value, none), "throws no in 2");
    expect_outcome(ls_promise_catch(new_rejected(), return_value, none), "gives none in 2");
    expect_outcome(ls_promise_catch(new_fulfilled(), return_value, none), "gives yes in 2");
}

TEST(resolving_with_a_promise_takes_three_turns)
{
    expect_outcome(new_follower(new_fulfilled()), "gives yes in 3");
    expect_outcome(new_follower(new_rejected()), "throws no in 3");
}

TEST(a_handler_that_returns_a_promise_takes_four_turns)
{
    expect_outcome(ls_promise_then(new_fulfilled(), follow_promise, new_fulfilled()),
                   "gives yes in 4");
    expect_outcome(ls_promise_then(new_fulfilled(), follow_promise, new_rejected()),
                   "throws no in 4");
}

TEST(finally_takes_four_turns_and_preserves_the_outcome_unless_it_rejects)
{
    expect_outcome(ls_promise_finally(new_fulfilled(), return_value, none), "gives yes in 4");
    expect_outcome(ls_promise_finally(new_rejected(), return_value, none), "throws no in 4");
    expect_outcome(ls_promise_finally(new_rejected(), follow_promise, new_fulfilled()),
                   "throws no in 4");
    expect_outcome(ls_promise_finally(new_fulfilled(), follow_promise, new_rejected()),
                   "throws no in 4");
    expect_outcome(ls_promise_finally(new_fulfilled(), throw_reason, none), "throws none in 2");
    expect_outcome(ls_promise_finally(new_fulfilled(), follow_promise, new_pending()), "");
}

TEST(combinators_of_settled_inputs_take_two_turns)
{
    expect_outcome(combine_pair(LS_ALL, new_fulfilled(), new_fulfilled()), "gives nothing in 2");
    expect_outcome(combine_pair(LS_ALL, new_pending(), new_rejected()), "throws no in 2");
    expect_outcome(combine_pair(LS_RACE, new_fulfilled(), new_rejected()), "gives yes in 2");
    expect_outcome(combine_pair(LS_RACE, new_pending(), new_rejected()), "throws no in 2");
    expect_outcome(combine_pair(LS_ANY, new_rejected(), new_fulfilled()), "gives yes in 2");
    expect_outcome(combine_pair(LS_ANY, new_rejected(), new_rejected()), "throws none in 2");
    expect_outcome(combine_pair(LS_ALL_SETTLED, new_rejected(), new_fulfilled()),
                   "gives nothing in 2");
}

TEST(combinators_wait_until_an_input_determines_the_outcome)
{
    expect_outcome(combine_pair(LS_ALL, new_fulfilled(), new_follower(new_fulfilled())),
                   "gives nothing in 4");
    expect_outcome(combine_pair(LS_RACE, new_follower(new_fulfilled()), new_rejected()),
                   "throws no in 2");
    expect_outcome(combine_pair(LS_ALL, new_fulfilled(), new_pending()), "");
    expect_outcome(combine_pair(LS_ANY, new_rejected(), new_pending()), "");
    expect_outcome(combine_pair(LS_ALL_SETTLED, new_rejected(), new_pending()), "");
}

TEST(combinators_without_inputs_settle_immediately_except_race)
{
    expect_outcome(combine_pair(LS_ALL, NULL, NULL), "gives nothing in 1");
    expect_outcome(combine_pair(LS_ALL_SETTLED, NULL, NULL), "gives nothing in 1");
    expect_outcome(combine_pair(LS_ANY, NULL, NULL), "throws none in 1");
    expect_outcome(combine_pair(LS_RACE, NULL, NULL), "");
}

TEST(only_the_first_settle_call_has_an_effect)
{
    ls_promise *promise = new_follower(new_fulfilled());
    ls_promise_settle(ls_promise_retain(promise), ls_throw(no));
    ls_promise_settle(ls_promise_retain(promise), ls_follow(new_pending()));
    assert_int_equal(ls_promise_get_outcome(promise).state, LS_PENDING);
    expect_outcome(ls_promise_retain(promise), "gives yes in 3");
    assert_ptr_equal(ls_promise_get_outcome(promise).value, yes);
}

static ls_outcome log_label(ls_scope *scope, void *, ls_outcome input)
{
    log_event("%u", ls_loop_get_task(ls_scope_loop(scope))->label);
    return input;
}

TEST(handlers_run_in_the_order_they_were_attached)
{
    ls_promise *promise = new_pending();
    for (uint32_t label = 1; label <= 3; label++)
        ls_promise_set_label(ls_promise_then(ls_promise_retain(promise), log_label, NULL), label);
    expect_run("");
    ls_promise_settle(promise, ls_return(NULL));
    expect_run("1 2 3");
}

static ls_promise *unhandled;

static void catch_unhandled(ls_task *)
{
    ls_promise_release(ls_promise_catch(unhandled, return_value, NULL));
}

static void catch_from_next_tick(ls_task *)
{
    ls_next_tick(new_action_task("tick", catch_unhandled));
}

TEST(a_handler_attached_during_the_drain_handles_the_rejection)
{
    open_scope((ls_scope_options){});
    unhandled = new_rejected();
    ls_queue_microtask(new_action_task("micro", catch_from_next_tick));
    expect_run("micro tick end");
    assert_int_equal(fixture.stop.kind, LS_STOP_NONE);
}

TEST(the_first_unhandled_rejection_stops_only_its_own_scope)
{
    ls_set_immediate(new_log_task("outsider"));
    open_scope((ls_scope_options){});
    ls_promise_release(ls_promise_then(new_fulfilled(), throw_reason, none));
    unhandled = new_rejected();
    ls_queue_microtask(new_log_task("micro"));
    ls_set_immediate(new_action_task("too-late", catch_unhandled));
    expect_run("micro end outsider");
    assert_int_equal(fixture.stop.kind, LS_STOP_UNHANDLED_REJECTION);
    assert_ptr_equal(fixture.stop.reason, no);
}

TEST(a_rejection_at_a_chains_end_fails_the_loops_own_scope)
{
    ls_promise_release(ls_promise_then(new_rejected(), return_value, NULL));
    assert_false(ls_loop_run(fixture.loop));
    assert_ptr_equal(ls_scope_stopped(fixture.scope)->reason, no);
}

static ls_promise *build_long_chain(ls_promise *promise)
{
    for (int i = 0; i < 200000; i++)
        promise = ls_promise_then(promise, return_value, yes);
    return promise;
}

TEST(a_long_chain_settles_or_is_freed_without_recursion_and_its_memory_is_reused)
{
    ls_promise *head = new_pending();
    ls_promise_release(build_long_chain(ls_promise_retain(head)));
    ls_promise_release(head);
    size_t used = ls_budget_get_used(&fixture.budget);
    ls_promise *tail = build_long_chain(new_fulfilled());
    expect_run("");
    assert_int_equal(ls_promise_get_outcome(tail).state, LS_FULFILLED);
    assert_int_equal(ls_budget_get_used(&fixture.budget), used);
}

TEST(allocation_failure_stops_the_scope_and_returns_null_which_every_function_accepts)
{
    fixture.budget.limit = (size_t)1024 * 1024;
    open_scope((ls_scope_options){});
    assert_null(build_long_chain(new_fulfilled()));
    assert_null(ls_promise_finally(new_follower(new_rejected()), return_value, NULL));
    assert_null(combine_pair(LS_ALL, NULL, NULL));
    ls_promise_set_label(NULL, 1);
    assert_int_equal(ls_promise_get_outcome(NULL).state, LS_PENDING);
    expect_run("end");
    assert_int_equal(fixture.stop.kind, LS_STOP_MEMORY);
}

static ls_outcome log_state(ls_scope *, void *, ls_outcome input)
{
    log_event("%s", input.state == LS_PENDING ? "abandoned" : "settled");
    return ls_return(NULL);
}

TEST(an_await_handler_is_notified_of_an_abandoned_promise_at_any_depth)
{
    ls_promise *first = new_pending();
    ls_promise *last = ls_promise_retain(first);
    for (int i = 0; i < 100000; i++)
        last =
            combine_pair(i % 2 ? LS_ALL : LS_ANY, last, i % 2 ? new_fulfilled() : new_rejected());
    ls_promise_release(ls_promise_await(last, log_state, NULL));
    ls_promise_release(ls_promise_add_handler(ls_promise_retain(first), log_state, NULL));
    expect_run("");
    ls_promise_release(first);
    expect_log("abandoned");
    ls_promise_release(
        ls_promise_await(combine_pair(LS_RACE, new_pending(), new_fulfilled()), log_state, NULL));
    expect_run("settled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_settled_promise_takes_one_turn),
        FIXTURE_TEST(then_and_catch_take_two_turns_whether_or_not_the_handler_runs),
        FIXTURE_TEST(resolving_with_a_promise_takes_three_turns),
        FIXTURE_TEST(a_handler_that_returns_a_promise_takes_four_turns),
        FIXTURE_TEST(finally_takes_four_turns_and_preserves_the_outcome_unless_it_rejects),
        FIXTURE_TEST(combinators_of_settled_inputs_take_two_turns),
        FIXTURE_TEST(combinators_wait_until_an_input_determines_the_outcome),
        FIXTURE_TEST(combinators_without_inputs_settle_immediately_except_race),
        FIXTURE_TEST(only_the_first_settle_call_has_an_effect),
        FIXTURE_TEST(handlers_run_in_the_order_they_were_attached),
        FIXTURE_TEST(a_handler_attached_during_the_drain_handles_the_rejection),
        FIXTURE_TEST(the_first_unhandled_rejection_stops_only_its_own_scope),
        FIXTURE_TEST(a_rejection_at_a_chains_end_fails_the_loops_own_scope),
        FIXTURE_TEST(a_long_chain_settles_or_is_freed_without_recursion_and_its_memory_is_reused),
        FIXTURE_TEST(
            allocation_failure_stops_the_scope_and_returns_null_which_every_function_accepts),
        FIXTURE_TEST(an_await_handler_is_notified_of_an_abandoned_promise_at_any_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

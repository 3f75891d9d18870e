/* These tests cover a scope's cleanups and its memory account. */
#include "tests/core/fixture.h"

#define MIB ((size_t)1024 * 1024)

struct named_cleanup {
    ls_cleanup cleanup;
    const char *name;
};

static void log_name(ls_cleanup *cleanup)
{
    log_event("%s", LS_OWNER(cleanup, struct named_cleanup, cleanup)->name);
}

static ls_cleanup *add_cleanup(const char *name)
{
    struct named_cleanup *named_cleanup = ls_scope_alloc(fixture.scope, sizeof *named_cleanup);
    named_cleanup->name = name;
    ls_scope_add_cleanup(fixture.scope, &named_cleanup->cleanup, log_name);
    return &named_cleanup->cleanup;
}

static void stop_own_scope(ls_task *task)
{
    ls_scope_stop(task->scope, LS_STOP_FAILED, NULL);
    log_event("stopped");
}

TEST(cleanups_run_newest_first_after_the_callback_that_stops_the_scope)
{
    open_scope((ls_scope_options){});
    add_cleanup("first");
    ls_cleanup_withdraw(add_cleanup("withdrawn"));
    add_cleanup("last");
    ls_set_immediate(new_action_task("a", stop_own_scope));
    ls_set_timeout(new_log_task("never"), 5);
    expect_run("a stopped last first end");
}

TEST(cleanups_run_before_a_scope_ends_normally)
{
    open_scope((ls_scope_options){});
    add_cleanup("cleanup");
    ls_set_timeout(new_log_task("timeout"), 5);
    expect_run("timeout cleanup end");
}

static atomic_bool has_started, may_finish;

static void wait_for_cleanup(ls_work *)
{
    for (has_started = true; !may_finish;)
        continue;
}

static void unblock_work(ls_cleanup *)
{
    log_event("cleanup");
    may_finish = true;
}

TEST(cleanups_do_not_wait_for_work_that_is_still_on_the_pool)
{
    ls_work work;
    ls_cleanup cleanup;
    ls_scope_add_cleanup(open_scope((ls_scope_options){}), &cleanup, unblock_work);
    assert_int_equal(ls_queue_work(new_log_task("never"), &work, wait_for_cleanup), 0);
    while (!has_started)
        continue;
    ls_scope_cancel(fixture.scope);
    expect_run("cleanup end");
}

TEST(the_loops_own_cleanups_run_when_it_is_freed)
{
    ls_loop *loop = ls_loop_new(NULL);
    struct named_cleanup named_cleanup = {.name = "freed"};
    ls_scope_add_cleanup(ls_loop_scope(loop), &named_cleanup.cleanup, log_name);
    assert_true(ls_loop_run(loop));
    expect_log("");
    ls_loop_free(loop);
    expect_log("freed");
}

TEST(a_scope_an_arena_and_a_charge_share_one_quota)
{
    ls_account account = {};
    ls_arena arena = {.loop = fixture.loop, .account = &account};
    fixture.budget.limit = 16 * MIB;
    assert_true(ls_account_charge(fixture.loop, &account, MIB));
    assert_non_null(ls_arena_alloc(&arena, MIB));
    assert_non_null(ls_scope_alloc(open_scope((ls_scope_options){.account = &account}), MIB));
    assert_in_range(account.allocated_bytes, 3 * MIB, 3 * MIB + 4096);
    assert_false(ls_account_charge(fixture.loop, &account, MIB));
    assert_null(ls_arena_alloc(&arena, MIB));
    assert_null(ls_scope_alloc(fixture.scope, MIB));
    expect_run("end");
    assert_int_equal(fixture.stop.kind, LS_STOP_MEMORY);
    ls_arena_free(&arena);
    ls_account_uncharge(fixture.loop, &account, MIB);
    assert_int_equal(account.allocated_bytes, 0);
}

TEST(a_recycled_allocation_of_any_size_up_to_1_kib_is_reused)
{
    for (size_t size = 1; size <= 1024; size++) {
        char *allocation = ls_scope_alloc(fixture.scope, size);
        char *neighbour = ls_scope_alloc(fixture.scope, size);
        assert_true(neighbour >= allocation + size || allocation >= neighbour + size);
        ls_scope_recycle(fixture.scope, allocation, size);
        assert_ptr_equal(ls_scope_alloc(fixture.scope, size), allocation);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(cleanups_run_newest_first_after_the_callback_that_stops_the_scope),
        FIXTURE_TEST(cleanups_run_before_a_scope_ends_normally),
        FIXTURE_TEST(cleanups_do_not_wait_for_work_that_is_still_on_the_pool),
        FIXTURE_TEST(the_loops_own_cleanups_run_when_it_is_freed),
        FIXTURE_TEST(a_scope_an_arena_and_a_charge_share_one_quota),
        FIXTURE_TEST(a_recycled_allocation_of_any_size_up_to_1_kib_is_reused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

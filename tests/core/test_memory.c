#include <errno.h>
#include <string.h>

#include "tests/core/fixture.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* The tolerance covers a loop's reserved bytes and malloc's rounding. */
static void expect_used(size_t used, size_t bytes)
{
    assert_in_range(used, bytes, bytes + 140 * KIB);
}

TEST(the_budget_tracks_allocations_and_peak_usage)
{
    void *memory = ls_alloc(fixture.loop, MIB);
    expect_used(ls_budget_get_used(&fixture.budget), MIB);
    memory = ls_realloc(fixture.loop, memory, 3 * MIB);
    expect_used(ls_budget_get_used(&fixture.budget), 3 * MIB);
    ls_free(fixture.loop, memory);
    ls_free(fixture.loop, NULL);
    expect_used(ls_budget_get_used(&fixture.budget), 0);
    expect_used(ls_budget_reset_peak(&fixture.budget), 3 * MIB);
    expect_used(ls_budget_reset_peak(&fixture.budget), 0);
}

TEST(an_exhausted_budget_rejects_growth_but_allows_shrinking)
{
    fixture.budget.limit = MIB;
    assert_null(ls_alloc(fixture.loop, MIB + 1));
    char *memory = ls_alloc(fixture.loop, MIB);
    assert_non_null(memory);
    memcpy(memory, "kept", sizeof "kept");
    assert_null(ls_alloc(fixture.loop, 1));
    assert_null(ls_realloc(fixture.loop, memory, 2 * MIB));
    memory = ls_realloc(fixture.loop, memory, KIB);
    assert_string_equal(memory, "kept");
    ls_free(fixture.loop, memory);
}

TEST(loops_share_a_budget_and_one_may_overcommit_it)
{
    fixture.budget.limit = MIB;
    ls_loop *other =
        ls_loop_new(&(ls_loop_options){.budget = &fixture.budget, .allows_overcommit = true});
    void *memory = ls_alloc(other, 2 * MIB);
    assert_non_null(memory);
    assert_null(ls_alloc(fixture.loop, 1));
    assert_int_equal(ls_set_timeout(new_log_task("never"), 1), -ENOMEM);
    assert_int_equal(ls_set_alarm(new_log_task("never"), 1), -ENOMEM);
    ls_loop_free(other);
    ls_free(fixture.loop, memory);
    assert_int_equal(ls_set_timeout(new_log_task("timeout"), 1), 0);
    expect_run("timeout");
}

TEST(the_quota_is_a_quarter_of_the_budget_and_the_largest_owner_is_rejected_first)
{
    fixture.budget.limit = 8 * MIB;
    assert_true(ls_memory_can_allocate(fixture.loop, MIB, MIB));
    assert_false(ls_memory_can_allocate(fixture.loop, MIB, MIB + 1));
    assert_false(ls_memory_can_allocate(fixture.loop, MIB, SIZE_MAX));
    void *others = ls_alloc(fixture.loop, 7 * MIB);
    assert_false(ls_memory_can_allocate(fixture.loop, MIB, KIB));
    assert_true(ls_memory_can_allocate(fixture.loop, KIB, KIB));
    ls_free(fixture.loop, others);
}

TEST(reserved_bytes_are_available_when_the_budget_is_exhausted)
{
    ls_account account = {};
    fixture.budget.limit = 8 * MIB;
    assert_true(ls_account_reserve(fixture.loop, &account, MIB));
    assert_false(ls_account_reserve(fixture.loop, &account, MIB + 1));
    ls_memory_update_usage(fixture.loop, 7 * MIB, 0);
    assert_null(ls_alloc(fixture.loop, 1));
    assert_false(ls_loop_set_overcommit(fixture.loop, true));
    void *overcommitted = ls_alloc(fixture.loop, 1);
    assert_true(overcommitted && ls_loop_set_overcommit(fixture.loop, false));
    assert_true(ls_account_charge(fixture.loop, &account, MIB - KIB));
    assert_false(ls_account_charge(fixture.loop, &account, 2 * KIB));
    ls_account_unreserve(fixture.loop, &account);
    ls_account_uncharge(fixture.loop, &account, account.allocated_bytes);
    ls_memory_update_usage(fixture.loop, 0, 7 * MIB);
    ls_free(fixture.loop, overcommitted);
}

TEST(arena_allocations_are_aligned_and_do_not_overlap)
{
    static struct {
        unsigned char *bytes;
        size_t size;
    } allocations[2000];
    ls_arena arena = {.loop = fixture.loop};
    uint64_t seed = 1;
    EACH(allocation, allocations) {
        allocation->size =
            generate_random_below(&seed, generate_random_below(&seed, 100) ? 100 : 200000);
        allocation->bytes = ls_arena_alloc(&arena, allocation->size);
        assert_non_null(allocation->bytes);
        assert_int_equal((uintptr_t)allocation->bytes % 8, 0);
        memset(allocation->bytes, (unsigned char)(allocation - allocations), allocation->size);
    }
    EACH(allocation, allocations) {
        for (size_t i = 0; i < allocation->size; i++)
            assert_int_equal(allocation->bytes[i], (unsigned char)(allocation - allocations));
    }
    expect_used(ls_budget_get_used(&fixture.budget), arena.allocated_bytes);
    ls_arena_free(&arena);
}

TEST(an_arena_can_reserve_capacity_and_be_stored_in_its_own_memory)
{
    ls_arena first = {.loop = fixture.loop};
    assert_true(ls_arena_reserve(&first, MIB + sizeof first));
    ls_arena *arena = ls_arena_alloc(&first, sizeof first);
    *arena = first;
    for (size_t i = 0; i < KIB; i++)
        assert_non_null(ls_arena_alloc(arena, KIB));
    assert_int_equal(arena->allocated_bytes, first.allocated_bytes);
    assert_non_null(ls_arena_alloc(arena, KIB));
    assert_true(arena->allocated_bytes > first.allocated_bytes);
    ls_arena_free(arena);
}

TEST(an_arena_rejects_oversized_allocations_and_stays_usable)
{
    ls_arena arena = {.loop = fixture.loop};
    assert_null(ls_arena_alloc(&arena, SIZE_MAX));
    assert_null(ls_arena_alloc(&arena, SIZE_MAX - 16));
    assert_null(ls_arena_alloc(&arena, FIXTURE_BUDGET_BYTES / 4));
    assert_non_null(ls_arena_alloc(&arena, 0));
    ls_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_budget_tracks_allocations_and_peak_usage),
        FIXTURE_TEST(an_exhausted_budget_rejects_growth_but_allows_shrinking),
        FIXTURE_TEST(loops_share_a_budget_and_one_may_overcommit_it),
        FIXTURE_TEST(the_quota_is_a_quarter_of_the_budget_and_the_largest_owner_is_rejected_first),
        FIXTURE_TEST(reserved_bytes_are_available_when_the_budget_is_exhausted),
        FIXTURE_TEST(arena_allocations_are_aligned_and_do_not_overlap),
        FIXTURE_TEST(an_arena_can_reserve_capacity_and_be_stored_in_its_own_memory),
        FIXTURE_TEST(an_arena_rejects_oversized_allocations_and_stays_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

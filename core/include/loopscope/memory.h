/* These allocations are charged to a budget, which many loops may share. */
#pragma once

#include <loopscope/types.h>

/* Set `limit` and zero the other fields before passing the budget to the first loop. */
typedef struct {
    size_t limit, used, peak;
} ls_budget;

/* Returns the bytes in use. Loops reserve 64 KiB at a time, so the value is slightly high. This
 * function is thread-safe. */
LS_API size_t ls_budget_get_used(const ls_budget *budget);

/* Returns the approximate peak usage since the previous call, and resets the peak to the current
 * usage. This function is thread-safe. */
LS_API size_t ls_budget_reset_peak(ls_budget *budget);

/* Returns whether an owner of `allocated_bytes` may allocate `extra_bytes`. The sum must exceed
 * neither the owner's quota, which is a quarter of the budget, nor the unused part of the budget.
 * So under memory pressure, the largest owner is rejected first. */
LS_API bool ls_memory_can_allocate(const ls_loop *loop, size_t allocated_bytes, size_t extra_bytes);

/* Checks only the quota of ls_memory_can_allocate, which does not depend on other owners. */
LS_API bool ls_memory_is_within_quota(const ls_loop *loop, size_t allocated_bytes,
                                      size_t extra_bytes);

/* An account totals one owner's memory, whether it is in arenas, in malloc blocks or in another
 * library. Zero-initialize it. One thread may use it at a time, with any loop that has the same
 * budget. */
typedef struct ls_account {
    size_t allocated_bytes;
    size_t reserved_bytes; /* These are already charged to the budget, for future allocations. */
    /* If set, this is called before a charge is rejected. Returns true if it freed memory. */
    bool (*shrink)(struct ls_account *account);
    size_t shared_bytes; /* private */
} ls_account;

/* Charges `bytes` to `account` and the budget, using reserved bytes first. Returns false if
 * ls_memory_can_allocate rejects the rest, even after calls to the loop's `on_memory_pressure` and
 * the account's `shrink`. */
LS_API bool ls_account_charge(ls_loop *loop, ls_account *account, size_t bytes);
LS_API void ls_account_uncharge(ls_loop *loop, ls_account *account, size_t bytes);

/* Charges `bytes` to the budget in advance, so that later charges up to that total cannot fail.
 * Release the unused remainder with ls_account_unreserve. */
LS_API bool ls_account_reserve(ls_loop *loop, ls_account *account, size_t bytes);
LS_API void ls_account_unreserve(ls_loop *loop, ls_account *account);

/* Charges memory that pool work allocates. Returns false if `bytes` would exceed the owner's quota
 * or the budget, without trying to free memory first. Both functions are thread-safe, even while
 * another thread uses `account`. */
LS_API bool ls_account_charge_shared(ls_budget *budget, ls_account *account, size_t bytes);
LS_API void ls_account_uncharge_shared(ls_budget *budget, ls_account *account, size_t bytes);

/* Updates the budget for memory that has no owner and cannot be rejected, such as another library's
 * cache. */
LS_API void ls_memory_update_usage(ls_loop *loop, size_t allocated, size_t freed);

/* Sets the loop's option `allows_overcommit` to `is_allowed`, and returns the previous value. */
LS_API bool ls_loop_set_overcommit(ls_loop *loop, bool is_allowed);

/* These behave like malloc and realloc, but also return NULL when the budget is exhausted. */
LS_API void *ls_alloc(ls_loop *loop, size_t size);
LS_API void *ls_realloc(ls_loop *loop, void *memory, size_t size);

/* `loop` must be the calling thread's loop. It may be any loop with the same budget. */
LS_API void ls_free(ls_loop *loop, void *memory);

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "core/state.h"

/* Each loop reserves this much of the budget in advance, so that it rarely writes the shared
 * counter. */
enum { RESERVATION_BYTES = 64 * 1024 };

size_t ls_budget_get_used(const ls_budget *budget)
{
    return __atomic_load_n(&budget->used, __ATOMIC_RELAXED);
}

size_t ls_budget_reset_peak(ls_budget *budget)
{
    return __atomic_exchange_n(&budget->peak, ls_budget_get_used(budget), __ATOMIC_RELAXED);
}

static size_t get_available_bytes(const ls_loop *loop)
{
    const ls_budget *budget = loop->options.budget;
    if (!budget)
        return SIZE_MAX;
    size_t used = ls_budget_get_used(budget) - loop->reserved_bytes;
    return used < budget->limit ? budget->limit - used : 0;
}

static void update_peak(ls_budget *budget, size_t used)
{
    if (used > __atomic_load_n(&budget->peak, __ATOMIC_RELAXED))
        __atomic_store_n(&budget->peak, used, __ATOMIC_RELAXED);
}

void ls_memory_update_usage(ls_loop *loop, size_t allocated, size_t freed)
{
    ls_budget *budget = loop->options.budget;
    if (!budget)
        return;
    size_t reserved_bytes = loop->reserved_bytes + freed - allocated;
    /* This is also true if the value underflowed. */
    if (reserved_bytes > (size_t)2 * RESERVATION_BYTES) {
        update_peak(budget, __atomic_add_fetch(&budget->used, RESERVATION_BYTES - reserved_bytes,
                                               __ATOMIC_RELAXED));
        reserved_bytes = RESERVATION_BYTES;
    }
    loop->reserved_bytes = reserved_bytes;
}

static bool is_within_quota(const ls_budget *budget, size_t allocated_bytes, size_t extra_bytes)
{
    return !budget ||
           (extra_bytes <= budget->limit && allocated_bytes + extra_bytes <= budget->limit / 4);
}

bool ls_memory_is_within_quota(const ls_loop *loop, size_t allocated_bytes, size_t extra_bytes)
{
    return is_within_quota(loop->options.budget, allocated_bytes, extra_bytes);
}

bool ls_memory_can_allocate(const ls_loop *loop, size_t allocated_bytes, size_t extra_bytes)
{
    return ls_memory_is_within_quota(loop, allocated_bytes, extra_bytes) &&
           allocated_bytes + extra_bytes <= get_available_bytes(loop);
}

static bool reclaim_memory(const ls_loop *loop)
{
    return loop->options.on_memory_pressure && loop->options.on_memory_pressure(loop->options.data);
}

static size_t get_total_bytes(const ls_account *account)
{
    return account->allocated_bytes + account->reserved_bytes +
           __atomic_load_n(&account->shared_bytes, __ATOMIC_RELAXED);
}

/* The field has one writer, but ls_account_charge_shared reads it from other threads. */
static void set_allocated_bytes(ls_account *account, size_t bytes)
{
    __atomic_store_n(&account->allocated_bytes, bytes, __ATOMIC_RELAXED);
}

bool ls_account_reserve(ls_loop *loop, ls_account *account, size_t bytes)
{
    while (!ls_memory_can_allocate(loop, get_total_bytes(account), bytes)) {
        bool could_fit = ls_memory_is_within_quota(loop, get_total_bytes(account), bytes);
        if (!(could_fit && reclaim_memory(loop)) && !(account->shrink && account->shrink(account)))
            return false;
    }
    account->reserved_bytes += bytes;
    ls_memory_update_usage(loop, bytes, 0);
    return true;
}

void ls_account_unreserve(ls_loop *loop, ls_account *account)
{
    ls_memory_update_usage(loop, 0, account->reserved_bytes);
    account->reserved_bytes = 0;
}

bool ls_account_charge(ls_loop *loop, ls_account *account, size_t bytes)
{
    if (bytes > account->reserved_bytes &&
        !ls_account_reserve(loop, account, bytes - account->reserved_bytes))
        return false;
    account->reserved_bytes -= bytes;
    set_allocated_bytes(account, account->allocated_bytes + bytes);
    return true;
}

void ls_account_uncharge(ls_loop *loop, ls_account *account, size_t bytes)
{
    set_allocated_bytes(account, account->allocated_bytes - bytes);
    ls_memory_update_usage(loop, 0, bytes);
}

/* This adds `bytes` before checking the limits, so that two threads cannot both claim the last
 * available bytes. */
bool ls_account_charge_shared(ls_budget *budget, ls_account *account, size_t bytes)
{
    if (!budget)
        return true;
    size_t allocated_bytes = __atomic_fetch_add(&account->shared_bytes, bytes, __ATOMIC_RELAXED) +
                             __atomic_load_n(&account->allocated_bytes, __ATOMIC_RELAXED);
    size_t used = __atomic_add_fetch(&budget->used, bytes, __ATOMIC_RELAXED);
    bool is_allowed = is_within_quota(budget, allocated_bytes, bytes) && used <= budget->limit;
    if (is_allowed)
        update_peak(budget, used);
    else
        ls_account_uncharge_shared(budget, account, bytes);
    return is_allowed;
}

void ls_account_uncharge_shared(ls_budget *budget, ls_account *account, size_t bytes)
{
    if (!budget)
        return;
    __atomic_sub_fetch(&account->shared_bytes, bytes, __ATOMIC_RELAXED);
    __atomic_sub_fetch(&budget->used, bytes, __ATOMIC_RELAXED);
}

bool ls_loop_set_overcommit(ls_loop *loop, bool is_allowed)
{
    bool was_allowed = loop->options.allows_overcommit;
    loop->options.allows_overcommit = is_allowed;
    return was_allowed;
}

static bool ensure_available(const ls_loop *loop, size_t size)
{
    while (size > get_available_bytes(loop) && reclaim_memory(loop))
        continue;
    if (loop->options.allows_overcommit || size <= get_available_bytes(loop))
        return true;
    errno = ENOMEM;
    return false;
}

void *ls_alloc(ls_loop *loop, size_t size)
{
    void *memory = ensure_available(loop, size) ? malloc(size) : NULL;
    ls_memory_update_usage(loop, malloc_usable_size(memory), 0);
    return memory;
}

void *ls_realloc(ls_loop *loop, void *memory, size_t size)
{
    size_t old_size = malloc_usable_size(memory);
    void *resized = size <= old_size || ensure_available(loop, size - old_size)
                        ? realloc(memory, size ? size : 1)
                        : NULL;
    if (resized)
        ls_memory_update_usage(loop, malloc_usable_size(resized), old_size);
    return resized;
}

void ls_free(ls_loop *loop, void *memory)
{
    ls_memory_update_usage(loop, 0, malloc_usable_size(memory));
    free(memory);
}

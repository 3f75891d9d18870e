#include <loopscope/arena.h>
#include <stdlib.h>

#include "core/poison.h"

/* The smallest block still comes from malloc's per-thread cache. */
enum { ALIGNMENT = 8, MIN_BLOCK_BYTES = 1024, MAX_BLOCK_BYTES = 128 * 1024 };

struct ls_arena_block {
    struct ls_arena_block *next;
};

/* Block and allocation sizes are all aligned, so a `size` below `remaining_bytes` still fits after
 * alignment. */
static size_t align_size(size_t size)
{
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static struct ls_arena_block *allocate_block(ls_arena *arena, size_t bytes)
{
    ls_account local_account = {.allocated_bytes = arena->allocated_bytes};
    ls_account *account = arena->account ? arena->account : &local_account;
    if (!ls_account_charge(arena->loop, account, bytes)) {
        arena->exceeded_quota =
            !ls_memory_is_within_quota(arena->loop, account->allocated_bytes, bytes);
        return NULL;
    }
    struct ls_arena_block *block = malloc(bytes);
    if (!block)
        ls_account_uncharge(arena->loop, account, bytes);
    return block;
}

bool ls_arena_reserve(ls_arena *arena, size_t size)
{
    if (size < arena->remaining_bytes)
        return true;
    if (size > SIZE_MAX / 2)
        return false;
    size = align_size(size + 1);
    size_t bytes =
        arena->allocated_bytes < MAX_BLOCK_BYTES ? arena->allocated_bytes : MAX_BLOCK_BYTES;
    if (bytes < MIN_BLOCK_BYTES)
        bytes = MIN_BLOCK_BYTES;
    if (bytes < size + sizeof(struct ls_arena_block))
        bytes = size + sizeof(struct ls_arena_block);
    struct ls_arena_block *block = allocate_block(arena, bytes);
    if (!block)
        return false;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->allocated_bytes += bytes;
    arena->next = (char *)(block + 1);
    arena->remaining_bytes = bytes - sizeof *block;
    ASAN_POISON_MEMORY_REGION(arena->next, arena->remaining_bytes);
    return true;
}

static void *bump_allocate(ls_arena *arena, size_t size)
{
    void *memory = arena->next;
    arena->next += align_size(size);
    arena->remaining_bytes -= align_size(size);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

/* Inlining this would triple the cost of the fast path. */
[[gnu::noinline]] static void *allocate_from_new_block(ls_arena *arena, size_t size)
{
    if (ls_arena_reserve(arena, size))
        return bump_allocate(arena, size);
    arena->allocation_failed = true;
    return NULL;
}

void *ls_arena_alloc(ls_arena *arena, size_t size)
{
    return size < arena->remaining_bytes ? bump_allocate(arena, size)
                                         : allocate_from_new_block(arena, size);
}

void ls_arena_free(ls_arena *arena)
{
    if (!arena->blocks)
        return;
    ls_account local_account = {.allocated_bytes = arena->allocated_bytes};
    ls_account_uncharge(arena->loop, arena->account ? arena->account : &local_account,
                        arena->allocated_bytes);
    for (struct ls_arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

/* An arena is a bump allocator whose allocations are all freed at once. */
#pragma once

#include <loopscope/memory.h>

/* Initialize an arena with `{.loop = loop}`. To supply its first block, also set `next` and
 * `remaining_bytes`, which must be a multiple of 8. To use an arena on another thread, set `loop`
 * to that thread's loop. */
typedef struct {
    ls_loop *loop;
    struct ls_arena_block *blocks;
    char *next;
    size_t remaining_bytes;
    size_t allocated_bytes; /* The total size of its blocks, as charged to the budget. */
    bool allocation_failed; /* True once an allocation has failed. */
    /* True if it failed on its own quota, so waiting for free memory will not help. */
    bool exceeded_quota;
    /* Its blocks are charged to this account. If NULL, the arena has its own quota. */
    ls_account *account;
} ls_arena;

/* Returns `size` uninitialized bytes, aligned for pointers and 64-bit numbers. Returns NULL if
 * ls_memory_can_allocate rejects a new block or malloc fails. */
LS_API void *ls_arena_alloc(ls_arena *arena, size_t size);

/* Ensures capacity for `size` more contiguous bytes, for a caller that knows the total size in
 * advance. Returns false on allocation failure. */
LS_API bool ls_arena_reserve(ls_arena *arena, size_t size);

/* Frees all blocks. `arena` may itself be stored in one of them, and is invalid afterwards. */
LS_API void ls_arena_free(ls_arena *arena);

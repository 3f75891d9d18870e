/* An engine's allocator. It tracks every block, so the whole heap can be freed in whatever state
 * the engine was terminated. A heap starts as a copy of a snapshot, in which the engine is already
 * initialized. A builder is a heap in one contiguous region, from which a snapshot is made. */
#pragma once

#include <loopscope.h>

struct heap {
    ls_loop *loop;
    ls_account *account;
    size_t charged_bytes;
    bool exceeded_quota; /* the last charge failed on the quota, so a retry cannot succeed */
    ls_link blocks;      /* the blocks from malloc; in a builder, the free list */
    char *base;          /* of the snapshot's copy, or of a builder's region */
    char *top, *end;     /* a builder's unused space; otherwise NULL */
};

struct heap_snapshot {
    size_t size, pointer_count;
    uint64_t *words;     /* each pointer is stored as an offset */
    uint32_t pointers[]; /* the index in `words` of each pointer */
};

/* Initializes `heap` as a builder in `region`, which must hold `size` zero bytes. */
void heap_init_builder(struct heap *heap, char *region, size_t size);

/* Unlinks the builder's free list, which points outside its region. Allocate nothing afterwards. */
void heap_finish_builder(struct heap *heap);

/* Returns a snapshot of two finished builders. A word is a pointer if it holds the same offset into
 * each. Their distance must not be a multiple of 256, so that a pointer with an overwritten low
 * byte is not classified as one. Returns NULL on allocation failure. If the builders differ in size
 * or in any other word, prints an error and returns NULL. */
struct heap_snapshot *heap_snapshot_new(const struct heap *first, const struct heap *second);

/* Initializes `heap` as a copy of `snapshot`, or as empty if that is NULL. Returns false on
 * allocation failure. Call heap_close in either case. */
bool heap_open(struct heap *heap, const struct heap_snapshot *snapshot, ls_loop *loop,
               ls_account *account);
void heap_close(struct heap *heap);

/* Transfers the heap and its charged bytes to `loop` and `account`. */
void heap_transfer(struct heap *heap, ls_loop *loop, ls_account *account);

/* Returns the block that the snapshot's builder allocated first. */
void *heap_get_first_block(const struct heap *heap);

/* These three correspond to realloc, malloc_usable_size and free. */
void *heap_resize(struct heap *heap, void *memory, size_t size);
size_t heap_get_block_size(const void *memory);
void heap_free(struct heap *heap, void *memory);

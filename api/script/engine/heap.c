#include "api/script/engine/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct block {
    ls_link link; /* zeroed in a snapshot */
    size_t size;
    uint64_t bytes[];
};

enum { MALLOC_OVERHEAD = 8 };

static struct block *get_block(const void *memory)
{
    return LS_OWNER(memory, struct block, bytes);
}

static size_t get_block_cost(size_t size)
{
    return sizeof(struct block) + size + MALLOC_OVERHEAD;
}

static bool charge_bytes(struct heap *heap, size_t bytes)
{
    bool is_charged = ls_account_charge(heap->loop, heap->account, bytes);
    heap->charged_bytes += is_charged ? bytes : 0;
    heap->exceeded_quota = !is_charged && !ls_memory_is_within_quota(
                                              heap->loop, heap->account->allocated_bytes, bytes);
    return is_charged;
}

static void uncharge_bytes(struct heap *heap, size_t bytes)
{
    ls_account_uncharge(heap->loop, heap->account, bytes);
    heap->charged_bytes -= bytes;
}

void heap_init_builder(struct heap *heap, char *region, size_t size)
{
    *heap = (struct heap){.end = region + size};
    heap->base = heap->top = region;
    ls_list_init(&heap->blocks);
}

void heap_finish_builder(struct heap *heap)
{
    for (ls_link *link = heap->blocks.next, *next; link != &heap->blocks; link = next) {
        next = link->next;
        *link = (ls_link){};
    }
    ls_list_init(&heap->blocks);
}

/* Every job copies the snapshot, so free blocks are reused first to keep it small. */
static struct block *allocate_in_builder(struct heap *heap, size_t size)
{
    size_t total_size = sizeof(struct block) + size;
    for (ls_link *link = heap->blocks.next; link != &heap->blocks; link = link->next) {
        struct block *free_block = LS_OWNER(link, struct block, link);
        if (free_block->size >= total_size) {
            free_block->size -= total_size;
            return (struct block *)(void *)((char *)free_block->bytes + free_block->size);
        }
        if (free_block->size >= size) {
            ls_list_remove(link);
            return free_block;
        }
    }
    if (total_size > (size_t)(heap->end - heap->top))
        return NULL;
    heap->top += total_size;
    return (struct block *)(void *)(heap->top - total_size);
}

static struct block *allocate_block(struct heap *heap, size_t size)
{
    struct block *block = NULL;
    if (heap->top)
        block = allocate_in_builder(heap, (size + 7) / 8 * 8);
    else if (charge_bytes(heap, get_block_cost(size)))
        block = malloc(sizeof *block + size);
    if (!block)
        return NULL;
    *block = (struct block){.size = heap->top ? (size + 7) / 8 * 8 : size};
    if (!heap->top)
        ls_list_append(&heap->blocks, &block->link);
    return block;
}

static struct block *reallocate_block(struct heap *heap, struct block *block, size_t size)
{
    size_t old_size = block->size;
    if (size > old_size && !charge_bytes(heap, size - old_size))
        return NULL;
    struct block *moved = realloc(block, sizeof *block + size);
    if (!moved)
        return NULL;
    moved->link.prev->next = moved->link.next->prev = &moved->link;
    moved->size = size;
    uncharge_bytes(heap, size < old_size ? old_size - size : 0);
    return moved;
}

void *heap_resize(struct heap *heap, void *memory, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    struct block *old = memory ? get_block(memory) : NULL;
    bool is_from_malloc = old && old->link.next;
    struct block *block =
        is_from_malloc ? reallocate_block(heap, old, size) : allocate_block(heap, size);
    if (block && old && !is_from_malloc) {
        memcpy(block->bytes, memory, old->size < size ? old->size : size);
        heap_free(heap, memory);
    }
    return block ? block->bytes : NULL;
}

size_t heap_get_block_size(const void *memory)
{
    return memory ? get_block(memory)->size : 0;
}

void heap_free(struct heap *heap, void *memory)
{
    struct block *block = memory ? get_block(memory) : NULL;
    if (block && heap->top) {
        memset(memory, 0, block->size);
        ls_list_append(&heap->blocks, &block->link);
    } else if (block && block->link.next) {
        ls_list_remove(&block->link);
        uncharge_bytes(heap, get_block_cost(block->size));
        free(block);
    }
}

void *heap_get_first_block(const struct heap *heap)
{
    return heap->base + sizeof(struct block);
}

enum word_kind { WORD_CONSTANT, WORD_POINTER, WORD_MISMATCH };

static size_t get_builder_size(const struct heap *builder)
{
    return (size_t)(builder->top - builder->base);
}

static enum word_kind compare_word(const struct heap *first, const struct heap *second,
                                   size_t index)
{
    uint64_t a = ((const uint64_t *)(void *)first->base)[index];
    uint64_t b = ((const uint64_t *)(void *)second->base)[index];
    if (a == b)
        return WORD_CONSTANT;
    uint64_t offset = a - (uintptr_t)first->base;
    bool is_pointer = offset <= get_builder_size(first) && offset == b - (uintptr_t)second->base;
    return is_pointer ? WORD_POINTER : WORD_MISMATCH;
}

static struct heap_snapshot *reject_snapshot(const char *reason, size_t offset)
{
    (void)fprintf(stderr, "loopscope: heap snapshot rejected: %s at offset %zu\n", reason, offset);
    return NULL;
}

struct heap_snapshot *heap_snapshot_new(const struct heap *first, const struct heap *second)
{
    size_t size = get_builder_size(first);
    if (get_builder_size(second) != size)
        return reject_snapshot("only one of the two heaps ends", size);
    const uint64_t *words = (const void *)first->base;
    size_t word_count = size / sizeof *words;
    size_t pointer_count = 0;
    for (size_t i = 0; i < word_count; i++) {
        enum word_kind kind = compare_word(first, second, i);
        if (kind == WORD_MISMATCH)
            return reject_snapshot("the two heaps differ in a non-pointer word", i * sizeof *words);
        pointer_count += kind == WORD_POINTER;
    }
    struct heap_snapshot *snapshot =
        malloc(sizeof *snapshot + (pointer_count + pointer_count % 2) * sizeof(uint32_t) + size);
    if (!snapshot)
        return NULL;
    *snapshot = (struct heap_snapshot){
        size, 0, (void *)(snapshot->pointers + pointer_count + pointer_count % 2)};
    for (size_t i = 0; i < word_count; i++) {
        bool is_pointer = compare_word(first, second, i) == WORD_POINTER;
        snapshot->words[i] = is_pointer ? words[i] - (uintptr_t)words : words[i];
        if (is_pointer)
            snapshot->pointers[snapshot->pointer_count++] = (uint32_t)i;
    }
    return snapshot;
}

bool heap_open(struct heap *heap, const struct heap_snapshot *snapshot, ls_loop *loop,
               ls_account *account)
{
    *heap = (struct heap){loop, .account = account};
    ls_list_init(&heap->blocks);
    if (!snapshot)
        return true;
    uint64_t *words = charge_bytes(heap, snapshot->size) ? malloc(snapshot->size) : NULL;
    if (!words)
        return false;
    heap->base = memcpy(words, snapshot->words, snapshot->size);
    for (const uint32_t *index = snapshot->pointers, *end = index + snapshot->pointer_count;
         index < end; index++)
        words[*index] += (uintptr_t)words;
    return true;
}

void heap_close(struct heap *heap)
{
    for (ls_link *link = heap->blocks.next, *next; link != &heap->blocks; link = next) {
        next = link->next;
        free(LS_OWNER(link, struct block, link));
    }
    free(heap->base);
    uncharge_bytes(heap, heap->charged_bytes);
}

void heap_transfer(struct heap *heap, ls_loop *loop, ls_account *account)
{
    heap->account->allocated_bytes -= heap->charged_bytes;
    account->allocated_bytes += heap->charged_bytes;
    heap->account = account;
    heap->loop = loop;
}

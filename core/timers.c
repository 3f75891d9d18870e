#include "core/timers.h"

#include <loopscope/memory.h>

typedef ls_timer_list timer_list;

static bool is_earlier(const timer_list *a, const timer_list *b)
{
    return a->expiry_ns != b->expiry_ns ? a->expiry_ns < b->expiry_ns : a->sequence < b->sequence;
}

static void set_heap_entry(ls_timers *timers, timer_list *list, size_t index)
{
    timers->heap[index] = list;
    list->heap_index = index;
}

/* Sifts `list` up or down to its position in the heap, starting from the free slot at `index`. */
static void sift_list(ls_timers *timers, timer_list *list, size_t index)
{
    timer_list **heap = timers->heap;
    for (; index > 0 && is_earlier(list, heap[(index - 1) / 2]); index = (index - 1) / 2)
        set_heap_entry(timers, heap[(index - 1) / 2], index);
    for (size_t child; (child = 2 * index + 1) < timers->count; index = child) {
        if (child + 1 < timers->count && is_earlier(heap[child + 1], heap[child]))
            child++;
        if (!is_earlier(heap[child], list))
            break;
        set_heap_entry(timers, heap[child], index);
    }
    set_heap_entry(timers, list, index);
}

static void set_expiry(ls_timers *timers, timer_list *list, const ls_task *head)
{
    if (timers->observer)
        timers->observer->on_expiry_set(timers->loop, list, head);
    list->expiry_ns = head->ready_ns;
    list->sequence = timers->next_sequence++;
    sift_list(timers, list, list->heap_index);
}

static timer_list *add_list(ls_timers *timers, uint32_t delay_ms, const ls_task *head)
{
    if (timers->count == timers->capacity) {
        size_t capacity = timers->capacity * 2 + 16;
        timer_list **heap = ls_realloc(timers->loop, timers->heap, capacity * sizeof(timer_list *));
        if (!heap)
            return NULL;
        timers->heap = heap;
        timers->capacity = capacity;
    }
    timer_list *list = ls_alloc(timers->loop, sizeof *list);
    if (!list)
        return NULL;
    *list = (timer_list){.delay_ms.key = delay_ms, .heap_index = timers->count++};
    ls_list_init(&list->tasks);
    ls_map_insert(&timers->by_delay, &list->delay_ms);
    set_expiry(timers, list, head);
    return list;
}

static void remove_list(ls_timers *timers, timer_list *list)
{
    timer_list *last = timers->heap[--timers->count];
    if (timers->running == list)
        timers->running = NULL;
    if (last != list)
        sift_list(timers, last, list->heap_index);
    ls_map_remove(&timers->by_delay, &list->delay_ms);
    ls_free(timers->loop, list);
}

bool ls_timers_init(ls_timers *timers, ls_loop *loop)
{
    *timers = (ls_timers){.loop = loop};
    return ls_map_init(&timers->by_delay);
}

void ls_timers_free(ls_timers *timers)
{
    for (size_t i = 0; i < timers->count; i++)
        ls_free(timers->loop, timers->heap[i]);
    ls_free(timers->loop, timers->heap);
    ls_map_free(&timers->by_delay);
}

bool ls_timers_add(ls_timers *timers, ls_task *task, uint32_t delay_ms, uint64_t start_ns)
{
    task->ready_ns = start_ns + delay_ms * LS_NS_PER_MS;
    ls_map_node *found = ls_map_find(&timers->by_delay, delay_ms);
    timer_list *list =
        found ? LS_OWNER(found, timer_list, delay_ms) : add_list(timers, delay_ms, task);
    if (list)
        ls_list_append(&list->tasks, &task->link);
    return list != NULL;
}

void ls_timers_remove(ls_timers *timers, ls_task *task)
{
    /* If `task` is the only timer in its list, both of its links point to the list's head. */
    ls_link *head = task->link.next == task->link.prev ? task->link.next : NULL;
    ls_list_remove(&task->link);
    timer_list *emptied = head ? LS_OWNER(head, timer_list, tasks) : NULL;
    /* An empty list is kept until the callback of its last timer returns. */
    if (emptied && !(emptied == timers->running && task == timers->due))
        remove_list(timers, emptied);
}

void ls_timers_clear_due(ls_timers *timers)
{
    timers->due = NULL;
    if (timers->running && ls_list_is_empty(&timers->running->tasks))
        remove_list(timers, timers->running);
}

void ls_timers_end_callback(ls_timers *timers)
{
    ls_timers_clear_due(timers);
    timer_list *list = timers->running;
    const ls_task *head = list ? LS_OWNER(list->tasks.next, ls_task, link) : NULL;
    if (head && timers->observer)
        timers->observer->on_check(timers->loop, head);
    if (head && head->ready_ns > timers->pass_ns) {
        set_expiry(timers, list, head);
        timers->running = NULL;
    }
}

ls_task *ls_timers_get_next_due(ls_timers *timers, uint64_t now_ns)
{
    timers->pass_ns = now_ns;
    for (ls_timers_end_callback(timers); !timers->running; ls_timers_end_callback(timers)) {
        if (timers->count && timers->observer)
            timers->observer->on_check(timers->loop, NULL);
        if (ls_timers_get_expiry(timers) > now_ns)
            return NULL;
        timers->running = timers->heap[0];
    }
    ls_task *head = LS_OWNER(timers->running->tasks.next, ls_task, link);
    timers->due = head;
    timers->due_delay_ms = (uint32_t)timers->running->delay_ms.key;
    return head;
}

uint64_t ls_timers_get_expiry(const ls_timers *timers)
{
    return timers->count ? timers->heap[0]->expiry_ns : UINT64_MAX;
}

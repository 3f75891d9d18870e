#include "core/scope.h"

#include <assert.h>
#include <string.h>

#include "core/oracle.h"
#include "core/poison.h"
#include "core/timing.h"

/* A deadline may exceed LS_MAX_DELAY_MS, in which case it needs several consecutive alarms. */
static int arm_deadline(ls_scope *scope)
{
    uint64_t ms = (scope->deadline_ns - scope->loop->timing.now + LS_NS_PER_MS - 1) / LS_NS_PER_MS;
    return ls_set_alarm(&scope->deadline, ms < LS_MAX_DELAY_MS ? (double)ms : LS_MAX_DELAY_MS);
}

static void on_deadline(ls_task *task)
{
    ls_scope *scope = LS_OWNER(task, ls_scope, deadline);
    if (scope->loop->timing.now >= scope->deadline_ns)
        ls_scope_stop(scope, LS_STOP_DEADLINE, NULL);
    else if (arm_deadline(scope))
        ls_scope_stop(scope, LS_STOP_MEMORY, NULL);
}

static void on_cancel_message(ls_task *task)
{
    ls_scope_stop(LS_OWNER(task, ls_scope, cancel_message), LS_STOP_CANCELLED, NULL);
}

static uint64_t compute_limit_ns(uint64_t from_ns, uint32_t ms)
{
    return ms ? from_ns + ms * LS_NS_PER_MS : UINT64_MAX;
}

void ls_scope_init(ls_scope *scope, ls_loop *loop, const ls_scope_options *options)
{
    *scope = (ls_scope){
        .loop = loop,
        .tag = options->tag,
        .deadline_ns = compute_limit_ns(loop->timing.now, options->deadline_ms),
        .max_block_ns = compute_limit_ns(0, options->max_block_ms),
        .on_end = options->on_end,
        .data = options->data,
        .arena = {.loop = loop, .account = options->account},
    };
    ls_list_init(&scope->tasks);
    ls_list_init(&scope->cleanups);
    ls_list_init(&scope->maybe_ended);
    /* These two tasks belong to the loop's own scope, so that they do not keep `scope` from
     * ending. */
    ls_task_init(&scope->deadline, &loop->scope, on_deadline);
    ls_task_init(&scope->cancel_message, &loop->scope, on_cancel_message);
}

ls_scope *ls_scope_open(ls_loop *loop, const ls_scope_options *options)
{
    ls_arena arena = {.loop = loop, .account = options->account};
    ls_scope *scope = ls_arena_alloc(&arena, sizeof *scope);
    if (!scope)
        return NULL;
    if (!loop->task)
        ls_read_clock(loop);
    ls_scope_init(scope, loop, options);
    scope->arena = arena;
    if (options->deadline_ms && arm_deadline(scope)) {
        ls_arena_free(&arena);
        return NULL;
    }
    ls_scope_schedule_end_check(scope);
    return scope;
}

void ls_scope_add_cleanup(ls_scope *scope, ls_cleanup *cleanup, void (*run)(ls_cleanup *cleanup))
{
    cleanup->run = run;
    ls_list_prepend(&scope->cleanups, &cleanup->link);
    if (scope->stop.kind)
        ls_scope_schedule_end_check(scope);
}

void ls_cleanup_withdraw(ls_cleanup *cleanup)
{
    ls_list_remove(&cleanup->link);
}

void ls_scope_run_cleanups(ls_scope *scope)
{
    while (!ls_list_is_empty(&scope->cleanups)) {
        ls_cleanup *cleanup = LS_OWNER(scope->cleanups.next, ls_cleanup, link);
        ls_cleanup_withdraw(cleanup);
        cleanup->run(cleanup);
    }
}

void ls_scope_close(ls_scope *scope)
{
    ls_scope_run_cleanups(scope);
    assert(ls_list_is_empty(&scope->tasks));
    ls_cancel(&scope->deadline);
    ls_list_remove(&scope->maybe_ended);
    if (scope->cancelled) {
        uv_mutex_lock(&scope->loop->mailbox.lock);
        if (ls_task_is_scheduled(&scope->cancel_message))
            ls_list_remove(&scope->cancel_message.link);
        uv_mutex_unlock(&scope->loop->mailbox.lock);
    }
    ls_arena_free(&scope->arena);
}

ls_loop *ls_scope_loop(const ls_scope *scope)
{
    return scope->loop;
}

void *ls_scope_get_data(const ls_scope *scope)
{
    return scope->data;
}

const ls_stop *ls_scope_stopped(const ls_scope *scope)
{
    return &scope->stop;
}

uint64_t ls_scope_busy_ns(const ls_scope *scope)
{
    return scope->busy_ns;
}

static void update_next_task(ls_stop *stop, const ls_task *task)
{
    if (task->queue_id == LS_QUEUE_ID_HELD || task->queue_id == LS_QUEUE_THREAD_POOL ||
        (stop->next.ready_ns && stop->next.ready_ns < task->ready_ns))
        return;
    stop->next.ready_ns = task->ready_ns;
    stop->next.label = task->label;
    stop->next.queue = ls_queue_from_id(task->queue_id);
}

void ls_scope_stop(ls_scope *scope, ls_stop_kind kind, void *reason)
{
    if (scope->stop.kind || scope->ended)
        return;
    scope->stop = (ls_stop){kind, reason, scope->last_label, .at_ns = scope->loop->timing.now};
    /* Cancel in reverse order, so that a pool thread whose work is cancelled cannot start more work
     * of this scope. */
    for (ls_link *link = scope->tasks.prev, *prev; link != &scope->tasks; link = prev) {
        prev = link->prev;
        update_next_task(&scope->stop, LS_OWNER(link, ls_task, scope_link));
        ls_cancel(LS_OWNER(link, ls_task, scope_link));
    }
    ls_scope_schedule_end_check(scope);
}

void ls_scope_cancel(ls_scope *scope)
{
    if (!atomic_exchange(&scope->cancelled, true))
        ls_send(&scope->cancel_message);
}

static ls_stop_kind get_stop_kind(const ls_scope *scope, uint64_t now_ns)
{
    if (atomic_load_explicit(&scope->cancelled, memory_order_relaxed))
        return LS_STOP_CANCELLED;
    if (scope->loop->oracle && scope->on_end)
        return scope->loop->oracle->get_stop_kind(scope->loop->oracle);
    if (now_ns >= scope->deadline_ns)
        return LS_STOP_DEADLINE;
    uint64_t blocked_ns =
        ls_scope_get_blocked_ns(scope) + (now_ns - scope->loop->timing.slice_start_ns);
    return blocked_ns > scope->max_block_ns ? LS_STOP_BLOCKED : LS_STOP_NONE;
}

bool ls_scope_enforce_limits(ls_scope *scope)
{
    ls_stop_kind kind = get_stop_kind(scope, scope->loop->timing.now);
    if (kind)
        ls_scope_stop(scope, kind, NULL);
    return scope->stop.kind == LS_STOP_NONE;
}

bool ls_scope_must_stop(const ls_scope *scope)
{
    return scope->stop.kind || get_stop_kind(scope, ls_timing_read_clock(scope->loop));
}

bool ls_scope_may_go_on(ls_scope *scope)
{
    ls_read_clock(scope->loop);
    return ls_scope_enforce_limits(scope);
}

/* Each size class has a free list, linked through the first word of each allocation. Classes are 8
 * bytes apart up to 192 bytes, and 64 bytes apart above that. Allocations larger than the last
 * class are not reused. */
static size_t get_size_class(size_t size)
{
    return size <= 192 ? (size - 1) / 8 : (size - 1) / 64 + 21;
}

static size_t get_class_size(size_t class)
{
    return class < 24 ? (class + 1) * 8 : (class - 20) * 64;
}

void *ls_scope_alloc(ls_scope *scope, size_t size)
{
    size_t class = get_size_class(size);
    void *memory = class < LS_SIZE_CLASS_COUNT ? scope->free_lists[class] : NULL;
    if (memory) {
        ASAN_UNPOISON_MEMORY_REGION(memory, get_class_size(class));
        memcpy(&scope->free_lists[class], memory, sizeof(void *));
        return memory;
    }
    memory =
        ls_arena_alloc(&scope->arena, class < LS_SIZE_CLASS_COUNT ? get_class_size(class) : size);
    if (!memory)
        ls_scope_stop(scope, LS_STOP_MEMORY, NULL);
    return memory;
}

void ls_scope_recycle(ls_scope *scope, void *memory, size_t size)
{
    size_t class = get_size_class(size);
    if (class < LS_SIZE_CLASS_COUNT) {
        memcpy(memory, &scope->free_lists[class], sizeof(void *));
        scope->free_lists[class] = memory;
    }
    ASAN_POISON_MEMORY_REGION(memory, size);
}

#include "core/drain.h"

#include "core/promise.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/timing.h"

/* Up to this many tasks that call ls_skip_timing share a time slice. A clock read costs more than
 * such a task: without sharing, a long series of them costs three times as much. */
enum { MAX_SLICE_TASKS = 64 };

/* Consecutive time slices. Their total time is attributed to the longest one. */
typedef struct {
    ls_slow_span span;
    uint64_t longest_slice_ns, cpu_ns;
} slice_group;

/* Runs tasks from the head of `list` until one has read the clock or needs a clock read. Returns
 * the duration of the slice. */
static uint64_t run_slice(ls_loop *loop, ls_scope *scope, ls_link *list, ls_queue queue)
{
    ls_timing_begin_slice(loop, scope, queue);
    if (ls_scope_enforce_limits(scope))
        ls_timing_record_delay(loop, ls_list_get_first_task(list), queue);
    unsigned count = 0;
    do {
        ls_task *task = ls_list_get_first_task(list);
        ls_task_detach_from_drain(loop, task);
        if (scope->stop.kind) {
            ls_skip_timing(loop);
        } else {
            ls_counter_add(&loop->metrics.queues[queue].total, 1);
            ls_task_run_callback(loop, task);
        }
    } while (loop->timing.end_action == LS_SKIP_CLOCK_READ && ++count < MAX_SLICE_TASKS &&
             loop->timing.now == loop->timing.slice_start_ns && !ls_list_is_empty(list) &&
             ls_list_get_first_task(list)->scope == scope);
    ls_scope_schedule_end_check(scope);
    return ls_timing_end_slice(loop, scope, queue);
}

static slice_group begin_group(ls_loop *loop)
{
    return (slice_group){.span.start_ns = loop->timing.now,
                         .cpu_ns = ls_timing_get_cached_cpu_ns(loop)};
}

static void add_slice(slice_group *group, ls_scope *scope, ls_queue queue, uint64_t ns)
{
    if (ns < group->longest_slice_ns)
        return;
    group->longest_slice_ns = ns;
    group->span.scope = scope;
    group->span.label = scope->last_label;
    group->span.queue = queue;
}

static bool is_slow(const ls_loop *loop, const slice_group *group)
{
    return loop->timing.now - group->span.start_ns > loop->options.slow_ns;
}

/* Many short tasks can block the loop as long as one slow task. `short_slices` covers the slices
 * since the last individually slow one, and `all_slices` covers the whole drain. */
static void run_queue(ls_loop *loop, ls_link *list, ls_queue queue, slice_group *short_slices,
                      slice_group *all_slices)
{
    while (!ls_list_is_empty(list)) {
        ls_scope *scope = ls_list_get_first_task(list)->scope;
        uint64_t ns = run_slice(loop, scope, list, queue);
        add_slice(all_slices, scope, queue, ns);
        add_slice(short_slices, scope, queue, ns);
        if (ns > loop->options.slow_ns) {
            *short_slices = begin_group(loop);
        } else if (is_slow(loop, short_slices)) {
            ls_timing_report_slow(loop, loop->options.on_slow, short_slices->span,
                                  short_slices->cpu_ns);
            short_slices->span.extends_last = true;
        }
    }
}

static bool has_microtasks(const ls_loop *loop)
{
    return !ls_list_is_empty(&loop->next_ticks) || !ls_list_is_empty(&loop->microtasks);
}

static void run_microtasks(ls_loop *loop)
{
    slice_group all_slices = begin_group(loop);
    slice_group short_slices = all_slices;
    while (has_microtasks(loop)) {
        run_queue(loop, &loop->next_ticks, LS_QUEUE_NEXT_TICK, &short_slices, &all_slices);
        run_queue(loop, &loop->microtasks, LS_QUEUE_MICROTASK, &short_slices, &all_slices);
    }
    if (is_slow(loop, &all_slices))
        ls_timing_report_slow(loop, loop->options.on_slow_drain, all_slices.span,
                              all_slices.cpu_ns);
}

/* Calls `function` with `scope`, in a time slice that is charged to `owner`. */
static void run_charged_to(ls_scope *owner, void (*function)(ls_scope *scope), ls_scope *scope)
{
    ls_loop *loop = owner->loop;
    ls_task task = {.scope = owner, .label = owner->last_label, .queue_id = LS_QUEUE_ID_NONE};
    ls_timing_begin_slice(loop, owner, LS_QUEUE_ID_NONE);
    ls_task_set_running(loop, &task);
    function(scope);
    ls_timing_end_slice(loop, owner, LS_QUEUE_ID_NONE);
    loop->task = NULL;
}

static void run_after_drain(ls_loop *loop)
{
    ls_link end_of_batch;
    ls_list_append(&loop->after_drain, &end_of_batch);
    while (loop->after_drain.next != &end_of_batch) {
        ls_task *task = ls_list_get_first_task(&loop->after_drain);
        ls_scope *scope = task->scope;
        ls_timing_begin_slice(loop, scope, LS_QUEUE_ID_NONE);
        ls_task_detach(loop, task);
        if (ls_scope_enforce_limits(scope))
            ls_task_run_callback(loop, task);
        ls_timing_end_slice(loop, scope, LS_QUEUE_ID_NONE);
        ls_scope_schedule_end_check(scope);
    }
    ls_list_remove(&end_of_batch);
}

static void check_scope_end(ls_loop *loop, ls_scope *scope)
{
    ls_list_remove(&scope->maybe_ended);
    bool ends = scope->on_end && !scope->ended && ls_list_is_empty(&scope->tasks);
    scope->ended |= ends;
    if ((ends || scope->stop.kind) && !ls_list_is_empty(&scope->cleanups))
        run_charged_to(scope, ls_scope_run_cleanups, scope);
    if (ends) /* `on_end` may free `scope`, so its time is charged to the loop's own scope. */
        run_charged_to(&loop->scope, scope->on_end, scope);
}

void ls_drain_queues(ls_loop *loop)
{
    for (;;) {
        if (has_microtasks(loop))
            run_microtasks(loop);
        ls_promise_report_rejections(loop);
        if (!ls_list_is_empty(&loop->after_drain))
            run_after_drain(loop);
        else if (!ls_list_is_empty(&loop->maybe_ended))
            check_scope_end(loop, LS_OWNER(loop->maybe_ended.next, ls_scope, maybe_ended));
        else
            break;
    }
    loop->task = NULL;
}

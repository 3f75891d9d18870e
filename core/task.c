#include "core/task.h"

#include <assert.h>
#include <errno.h>

#include "core/metrics.h"

void ls_task_init(ls_task *task, ls_scope *scope, ls_callback callback)
{
    *task = (ls_task){.callback = callback, .scope = scope, .queue_id = LS_QUEUE_ID_NONE};
    ls_list_init(&task->scope_link);
}

bool ls_task_is_scheduled(const ls_task *task)
{
    return task->queue_id != LS_QUEUE_ID_NONE;
}

static void mark_scheduled(ls_loop *loop, ls_task *task, uint8_t queue_id)
{
    task->queue_id = queue_id;
    task->cause = loop->cause;
    task->repeats = false;
    if (queue_id < LS_QUEUE_THREAD_POOL)
        ls_metrics_adjust_depth(loop, queue_id, 1);
}

static void attach_to_scope(ls_loop *loop, ls_task *task, uint8_t queue_id)
{
    mark_scheduled(loop, task, queue_id);
    ls_list_append(&task->scope->tasks, &task->scope_link);
}

static bool is_stopped(const ls_task *task)
{
    return task->scope->stop.kind != LS_STOP_NONE;
}

/* Removes `task` from its current queue, if any. Returns false if it cannot be scheduled, because
 * its scope is stopped or its pool work has started. */
static bool prepare_to_schedule(ls_task *task)
{
    return (!ls_task_is_scheduled(task) || ls_cancel(task)) && !is_stopped(task);
}

static void queue_for_drain(ls_task *task, ls_link *list, ls_queue queue)
{
    if (!prepare_to_schedule(task))
        return;
    ls_loop *loop = task->scope->loop;
    mark_scheduled(loop, task, (uint8_t)queue);
    task->ready_ns = loop->timing.now;
    ls_list_append(list, &task->link);
}

static bool make_ready(ls_task *task, uint8_t queue_id)
{
    if (!prepare_to_schedule(task))
        return false;
    ls_loop *loop = task->scope->loop;
    attach_to_scope(loop, task, queue_id);
    task->ready_ns = loop->timing.now;
    return true;
}

static void queue_for_phase(ls_task *task, ls_link *list, uint8_t queue_id)
{
    if (make_ready(task, queue_id))
        ls_list_append(list, &task->link);
}

void ls_next_tick(ls_task *task)
{
    queue_for_drain(task, &task->scope->loop->next_ticks, LS_QUEUE_NEXT_TICK);
}

void ls_queue_microtask(ls_task *task)
{
    queue_for_drain(task, &task->scope->loop->microtasks, LS_QUEUE_MICROTASK);
}

void ls_after_drain(ls_task *task)
{
    queue_for_phase(task, &task->scope->loop->after_drain, LS_QUEUE_ID_POSTED);
}

void ls_after_drain_first(ls_task *task)
{
    if (make_ready(task, LS_QUEUE_ID_POSTED))
        ls_list_prepend(&task->scope->loop->after_drain, &task->link);
}

void ls_set_immediate(ls_task *task)
{
    queue_for_phase(task, &task->scope->loop->immediates, LS_QUEUE_IMMEDIATE);
}

void ls_queue_pending(ls_task *task)
{
    queue_for_phase(task, &task->scope->loop->pending, LS_QUEUE_PENDING);
}

void ls_queue_close(ls_task *task)
{
    if (make_ready(task, LS_QUEUE_CLOSE))
        ls_list_prepend(&task->scope->loop->closes, &task->link);
}

void ls_queue_script(ls_task *task)
{
    queue_for_phase(task, &task->scope->loop->scripts, LS_QUEUE_ID_POSTED);
}

void ls_post(ls_task *task)
{
    ls_loop *loop = task->scope->loop;
    queue_for_phase(task, loop->poller.in_event ? &loop->after_event : &loop->posted,
                    LS_QUEUE_ID_POSTED);
}

void ls_hold(ls_task *task)
{
    if (!prepare_to_schedule(task))
        return;
    attach_to_scope(task->scope->loop, task, LS_QUEUE_ID_HELD);
    task->scope->loop->refs++;
}

void ls_complete(ls_task *task)
{
    if (task->queue_id != LS_QUEUE_ID_HELD)
        return; /* The task was cancelled. */
    ls_loop *loop = task->scope->loop;
    loop->refs--;
    task->queue_id = LS_QUEUE_IO;
    task->ready_ns = ls_read_clock(loop);
    ls_metrics_adjust_depth(loop, LS_QUEUE_IO, 1);
    ls_list_append(&loop->io, &task->link);
}

int ls_queue_work(ls_task *task, ls_work *work, void (*run)(ls_work *work))
{
    if (!prepare_to_schedule(task))
        return 0;
    ls_loop *loop = task->scope->loop;
    *work = (ls_work){.task = task, .run = run, .queued_ns = loop->timing.now};
    int error = loop->backend->submit_work(loop, work);
    if (!error) {
        attach_to_scope(loop, task, LS_QUEUE_THREAD_POOL);
        task->work = work;
    }
    return error;
}

uint32_t ls_timer_normalize_delay(double ms)
{
    return ms >= 1 && ms <= LS_MAX_DELAY_MS ? (uint32_t)ms : 1;
}

static int start_timer(ls_task *task, double ms, bool repeats)
{
    if (!prepare_to_schedule(task))
        return 0;
    ls_loop *loop = task->scope->loop;
    uint64_t start_ns = loop->backend->start_timer(loop, task, false);
    if (!ls_timers_add(&loop->timers, task, ls_timer_normalize_delay(ms), start_ns))
        return -ENOMEM;
    attach_to_scope(loop, task, LS_QUEUE_TIMERS);
    task->repeats = repeats;
    return 0;
}

int ls_set_timeout(ls_task *task, double ms)
{
    return start_timer(task, ms, false);
}

int ls_set_interval(ls_task *task, double ms)
{
    return start_timer(task, ms, true);
}

int ls_set_alarm(ls_task *task, double ms)
{
    if (!prepare_to_schedule(task))
        return 0;
    ls_loop *loop = task->scope->loop;
    uint64_t start_ns = loop->task ? loop->timing.now : ls_read_clock(loop);
    if (!ls_timers_add(&loop->alarms, task, ls_timer_normalize_delay(ms), start_ns))
        return -ENOMEM;
    attach_to_scope(loop, task, LS_QUEUE_ID_ALARM);
    return 0;
}

void ls_task_set_running(ls_loop *loop, ls_task *task)
{
    loop->task = task;
    loop->timing.end_action = LS_READ_CLOCK;
    task->scope->last_label = task->label;
    atomic_store_explicit(&loop->running.label, task->label, memory_order_relaxed);
}

void ls_task_run_callback(ls_loop *loop, ls_task *task)
{
    ls_task_set_running(loop, task);
    loop->cause = task->cause;
    task->callback(task);
}

bool ls_task_rearm_interval(ls_loop *loop, ls_task *task, uint64_t start_ns)
{
    if (is_stopped(task) || ls_task_is_scheduled(task))
        return true;
    if (!ls_timers_add(&loop->timers, task, loop->timers.due_delay_ms, start_ns))
        return false;
    attach_to_scope(loop, task, LS_QUEUE_TIMERS);
    task->repeats = true;
    return true;
}

void ls_task_detach_from_drain(ls_loop *loop, ls_task *task)
{
    ls_list_remove(&task->link);
    ls_metrics_adjust_depth(loop, task->queue_id, -1);
    task->queue_id = LS_QUEUE_ID_NONE;
}

void ls_task_detach(ls_loop *loop, ls_task *task)
{
    if (!ls_task_is_scheduled(task))
        return;
    if (task->queue_id == LS_QUEUE_TIMERS)
        ls_timers_remove(&loop->timers, task);
    else if (task->queue_id == LS_QUEUE_ID_ALARM)
        ls_timers_remove(&loop->alarms, task);
    else if (task->queue_id == LS_QUEUE_ID_HELD)
        loop->refs--;
    else if (task->queue_id != LS_QUEUE_THREAD_POOL)
        ls_list_remove(&task->link);
    if (task->queue_id < LS_QUEUE_THREAD_POOL)
        ls_metrics_adjust_depth(loop, task->queue_id, -1);
    ls_list_remove(&task->scope_link);
    task->queue_id = LS_QUEUE_ID_NONE;
}

bool ls_cancel(ls_task *task)
{
    ls_loop *loop = task->scope->loop;
    assert(task->queue_id != LS_QUEUE_ID_SENT);
    if (loop->timers.due == task)
        ls_timers_clear_due(&loop->timers);
    if (!ls_task_is_scheduled(task))
        return true;
    if (task->queue_id == LS_QUEUE_THREAD_POOL && !loop->backend->cancel_work(loop, task->work))
        return false;
    ls_task_detach(loop, task);
    ls_scope_schedule_end_check(task->scope);
    return true;
}

#include "core/dispatch.h"

#include "core/drain.h"
#include "core/scope.h"
#include "core/task.h"
#include "core/timing.h"

static void record_start(ls_loop *loop, const ls_task *task, unsigned queue_id)
{
    ls_counter_add(&loop->metrics.phases[loop->timing.timeline.state].callbacks, 1);
    if (queue_id < LS_QUEUE_COUNT) {
        ls_counter_add(&loop->metrics.queues[queue_id].total, 1);
        ls_timing_record_delay(loop, task, queue_id);
    }
}

/* An interval that was cancelled in its callback is no longer `timers.due`, and may have been
 * freed. */
static void end_timer(ls_loop *loop, ls_scope *scope, ls_task *interval, uint64_t start_ns)
{
    if (interval && loop->timers.due == interval &&
        !ls_task_rearm_interval(loop, interval, start_ns))
        ls_scope_stop(scope, LS_STOP_MEMORY, NULL);
    ls_timers_end_callback(&loop->timers);
}

void ls_dispatch_task(ls_loop *loop, ls_task *task)
{
    /* The callback may free `task`, so these fields are read first. */
    ls_scope *scope = task->scope;
    unsigned queue_id = task->queue_id;
    bool repeats = queue_id == LS_QUEUE_TIMERS && task->repeats;
    uint64_t start_ns = repeats ? loop->backend->start_timer(loop, task, true) : 0;
    ls_timing_begin_slice(loop, scope, queue_id);
    /* This precedes the detach, so that a stop still finds `task` in its scope. */
    bool may_run = ls_scope_enforce_limits(scope);
    ls_task_detach(loop, task);
    if (may_run) {
        record_start(loop, task, queue_id);
        ls_task_run_callback(loop, task);
    }
    if (queue_id == LS_QUEUE_TIMERS)
        end_timer(loop, scope, repeats ? task : NULL, start_ns);
    loop->poller.in_event = false;
    ls_timing_end_slice(loop, scope, queue_id);
    ls_scope_schedule_end_check(scope);
    ls_drain_queues(loop);
}

void ls_dispatch_until(ls_loop *loop, ls_link *queue, uint64_t end_ns)
{
    ls_link batch;
    ls_list_init(&batch);
    ls_list_splice(&batch, queue);
    while (!ls_list_is_empty(&batch) && loop->timing.now < end_ns)
        ls_dispatch_task(loop, ls_list_get_first_task(&batch));
    if (ls_list_is_empty(&batch))
        return;
    ls_list_splice(&batch, queue);
    ls_list_splice(queue, &batch);
}

void ls_dispatch_batch(ls_loop *loop, ls_link *queue)
{
    ls_dispatch_until(loop, queue, UINT64_MAX);
}

void ls_dispatch_due_timers(ls_loop *loop, ls_timers *timers)
{
    uint64_t now = loop->timing.now;
    for (ls_task *task; (task = ls_timers_get_next_due(timers, now));)
        ls_dispatch_task(loop, task);
}

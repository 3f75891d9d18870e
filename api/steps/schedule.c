#include "api/steps/schedule.h"

/* Connects a scheduled step to its id's group, for `clear`, and to the promise that awaits it. */
struct handle {
    struct scheduled_step *scheduled;
    ls_link group_link;
    ls_promise *promise; /* This is NULL unless the step is awaited. */
};

static void schedule_step(struct scheduled_step *scheduled)
{
    if (!scheduled->step->op->schedule(scheduled))
        ls_scope_stop(scheduled->task.scope, LS_STOP_MEMORY, NULL);
}

/* Settles the step's promise with `outcome`, and frees `scheduled`. If `outcome` is LS_PENDING, the
 * promise never settles. */
static void finish_step(struct scheduled_step *scheduled, ls_outcome outcome)
{
    struct execution *execution = task_get_execution(&scheduled->task);
    struct handle *handle = scheduled->handle;
    if (scheduled->step->op->traits & OP_REPEATS)
        ls_cancel(&scheduled->task);
    if (handle && handle->promise)
        ls_promise_settle(handle->promise, outcome);
    else if (outcome.state == LS_REJECTED)
        execution_fail(execution, outcome.value);
    if (handle) {
        ls_list_remove(&handle->group_link);
        ls_scope_recycle(execution->scope, handle, sizeof *handle);
    }
    ls_scope_recycle(execution->scope, scheduled, get_scheduled_size(scheduled->step));
}

void run_scheduled(struct scheduled_step *scheduled, const struct job_error *error,
                   const struct callback_wait *wait)
{
    struct execution *execution = task_get_execution(&scheduled->task);
    const struct step *step = scheduled->step;
    tracer_begin_callback(execution, &step->op->kind, wait);
    if (!error)
        error = run_body(execution, step);
    end_callback(execution);
    if (error)
        finish_step(scheduled, make_rejection(error));
    else if (scheduled->remaining_times == 0)
        finish_step(scheduled, ls_follow(NULL));
    else if (--scheduled->remaining_times == 0)
        finish_step(scheduled, ls_return(NULL));
    else if (!(step->op->traits & OP_REPEATS))
        schedule_step(scheduled);
}

static void on_scheduled_task(ls_task *task)
{
    struct scheduled_step *scheduled = LS_OWNER(task, struct scheduled_step, task);
    const struct step *step = scheduled->step;
    if (step->op->kind.traits & KIND_TIMER)
        run_scheduled(
            scheduled, NULL,
            &(struct callback_wait){.ns = ls_timer_normalize_delay(step->ms) * LS_NS_PER_MS});
    else
        run_scheduled(scheduled, NULL, NULL);
}

static void start_step(struct execution *execution, const struct step *step, ls_promise *promise)
{
    struct scheduled_step *scheduled = ls_scope_alloc(execution->scope, get_scheduled_size(step));
    struct handle *handle =
        step->id || promise ? ls_scope_alloc(execution->scope, sizeof *handle) : NULL;
    if (execution_is_stopped(execution))
        return;
    ls_task_init(&scheduled->task, execution->scope, on_scheduled_task);
    scheduled->task.label = step->label;
    scheduled->step = step;
    scheduled->remaining_times = step->times;
    scheduled->handle = handle;
    if (handle) {
        *handle = (struct handle){scheduled, .promise = promise};
        ls_list_init(&handle->group_link);
        if (step->id)
            ls_list_append(&get_plan_state(execution)->groups[step->group], &handle->group_link);
    }
    schedule_step(scheduled);
}

const struct step *run_deferred(struct frame *frame, const struct step *step)
{
    start_step(frame->execution, step, NULL);
    return get_next_step(frame, step);
}

ls_promise *make_deferred_promise(struct execution *execution, const struct step *step)
{
    ls_promise *promise = ls_promise_new(execution->scope);
    start_step(execution, step, ls_promise_retain(promise));
    return promise;
}

const struct step *run_clear(struct frame *frame, const struct step *step)
{
    for (ls_link *group = &get_plan_state(frame->execution)->groups[step->group];
         !ls_list_is_empty(group);) {
        struct scheduled_step *cleared =
            LS_OWNER(group->next, struct handle, group_link)->scheduled;
        ls_cancel(&cleared->task);
        if (&cleared->task == ls_loop_get_task(frame->execution->loop)) {
            /* The step is clearing itself, and finishes when its callback returns. */
            cleared->remaining_times = 0;
            ls_list_remove(group->next);
            continue;
        }
        if (cleared->step->op->abort)
            cleared->step->op->abort(cleared);
        finish_step(cleared, ls_follow(NULL));
        add_cost(frame->execution, 1);
    }
    return get_next_step(frame, step);
}

bool schedule_next_tick(struct scheduled_step *scheduled)
{
    ls_next_tick(&scheduled->task);
    return true;
}

bool schedule_microtask(struct scheduled_step *scheduled)
{
    ls_queue_microtask(&scheduled->task);
    return true;
}

bool schedule_immediate(struct scheduled_step *scheduled)
{
    ls_set_immediate(&scheduled->task);
    return true;
}

bool schedule_close(struct scheduled_step *scheduled)
{
    ls_queue_close(&scheduled->task);
    return true;
}

bool schedule_timeout(struct scheduled_step *scheduled)
{
    return ls_set_timeout(&scheduled->task, scheduled->step->ms) == 0;
}

bool schedule_interval(struct scheduled_step *scheduled)
{
    return ls_set_interval(&scheduled->task, scheduled->step->ms) == 0;
}

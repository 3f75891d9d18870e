#include "api/steps/op_promise.h"

#include "api/steps/interpreter.h"

/* A call of an async function, which outlives the callback that started it. */
struct async_call {
    struct frame frame;
    const struct step *function;
    ls_promise *promise;
    uint64_t counters[];
};

static ls_promise *make_step_promise(struct execution *execution, const struct step *step)
{
    add_cost(execution, 1);
    return execution_is_stopped(execution) ? NULL : step->op->promise(execution, step);
}

const struct step *run_promise(struct frame *frame, const struct step *step)
{
    ls_promise_release(make_step_promise(frame->execution, step));
    return get_next_step(frame, step);
}

/* Returns the outcome of a link's handler or of an async function. */
static ls_outcome get_step_outcome(struct execution *execution, const struct step *step,
                                   const struct job_error *thrown)
{
    if (thrown)
        return make_rejection(thrown);
    return step->result ? ls_follow(make_step_promise(execution, step->result)) : ls_return(NULL);
}

static ls_outcome on_link(ls_scope *scope, void *data, ls_outcome)
{
    struct execution *execution = ls_scope_get_data(scope);
    const struct step *link = data;
    tracer_begin_callback(execution, &link->op->kind, NULL);
    ls_outcome outcome = get_step_outcome(execution, link, run_body(execution, link));
    end_callback(execution);
    return outcome;
}

/* As in JavaScript, all inputs are created before a handler is attached to the first. */
static ls_promise *combine_inputs(struct execution *execution, const struct step *step)
{
    size_t size = (step->input_count + 1) * sizeof(ls_promise *);
    ls_promise **inputs = ls_alloc(execution->loop, size);
    if (!inputs) {
        ls_scope_stop(execution->scope, LS_STOP_MEMORY, NULL);
        return NULL;
    }
    size_t count = 0;
    for (const struct step *input = step->of; input; input = input->next)
        inputs[count++] = make_step_promise(execution, input);
    ls_promise *combined =
        ls_promise_combine(execution->scope, step->mode, inputs, count, (void *)step->error);
    ls_free(execution->loop, inputs);
    return combined;
}

static ls_promise *make_head_promise(struct execution *execution, const struct step *step)
{
    if (step->has_input_list)
        return combine_inputs(execution, step);
    if (step->of)
        return make_step_promise(execution, step->of);
    return ls_promise_settled(execution->scope,
                              step->error ? make_rejection(step->error) : ls_return(NULL));
}

ls_promise *make_chain_promise(struct execution *execution, const struct step *step)
{
    ls_promise *promise = make_head_promise(execution, step);
    for (struct step *link = step->chain; link && !execution_is_stopped(execution);
         link = link->next) {
        add_cost(execution, 1);
        promise = link->op->attach(promise, on_link, link);
        ls_promise_set_label(promise, link->label);
    }
    return promise;
}

static size_t get_call_size(const struct step *function)
{
    return sizeof(struct async_call) + function->loop_depth * sizeof(uint64_t);
}

static void end_call(struct async_call *call, ls_outcome outcome)
{
    ls_promise_settle(call->promise, outcome);
    ls_scope_recycle(call->frame.execution->scope, call, get_call_size(call->function));
}

static ls_outcome on_awaited(ls_scope *scope, void *data, ls_outcome input);

/* Runs the function from `step` to its next await, or to its end. Both may free `call`, because
 * awaiting a promise that can never settle ends the call immediately. */
static void resume_call(struct async_call *call, const struct step *step)
{
    struct execution *execution = call->frame.execution;
    call->frame.awaiting = NULL;
    run_steps_from(&call->frame, step);
    const struct step *awaited = call->frame.awaiting;
    if (!awaited) {
        end_call(call, get_step_outcome(execution, call->function, call->frame.thrown));
        return;
    }
    ls_promise *resumed = ls_promise_await(make_head_promise(execution, awaited), on_awaited, call);
    ls_promise_set_label(resumed, awaited->label);
    ls_promise_release(resumed);
}

ls_promise *make_async_promise(struct execution *execution, const struct step *step)
{
    ls_promise *promise = ls_promise_new(execution->scope);
    struct async_call *call = ls_scope_alloc(execution->scope, get_call_size(step));
    if (!call)
        return NULL;
    call->frame = (struct frame){.execution = execution, .counters = call->counters};
    call->function = step;
    call->promise = ls_promise_retain(promise);
    resume_call(call, step->body);
    return promise;
}

static ls_outcome on_awaited(ls_scope *scope, void *data, ls_outcome input)
{
    struct execution *execution = ls_scope_get_data(scope);
    struct async_call *call = data;
    struct frame *frame = &call->frame;
    if (input.state ==
        LS_PENDING) { /* The awaited step was cleared, so the call can never resume. */
        end_call(call, input);
        return input;
    }
    tracer_begin_callback(execution, &frame->awaiting->op->kind, NULL);
    frame->thrown = input.state == LS_REJECTED ? input.value : NULL;
    resume_call(call, frame->thrown ? NULL : get_next_step(frame, frame->awaiting));
    end_callback(execution);
    return ls_return(NULL);
}

const struct step *run_await(struct frame *frame, const struct step *step)
{
    frame->awaiting = step;
    return NULL;
}

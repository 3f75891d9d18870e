#include "api/steps/interpreter.h"

const struct step *get_next_step(struct frame *frame, const struct step *step)
{
    if (step->next)
        return step->next;
    for (const struct step *owner = step->parent; owner->op->traits & OP_INLINE;
         owner = owner->parent) {
        if ((owner->op->traits & OP_LOOP) && --frame->counters[owner->counter_index])
            return owner->body;
        if (owner->next && owner->key != KEY_FROM) /* A branch's `next` is another branch. */
            return owner->next;
    }
    return NULL;
}

void run_steps_from(struct frame *frame, const struct step *step)
{
    struct execution *execution = frame->execution;
    while (step && !execution_is_stopped(execution)) {
        step = step->op->run(frame, step);
        add_cost(execution, 1);
    }
}

/* Most callbacks only log, so this is not inlined, and they avoid its large stack frame. */
[[gnu::noinline]] static const struct job_error *run_in_new_frame(struct execution *execution,
                                                                  const struct step *first)
{
    uint64_t counters[MAX_DEPTH];
    struct frame frame = {.execution = execution, .counters = counters};
    run_steps_from(&frame, first);
    return frame.thrown;
}

const struct job_error *run_body(struct execution *execution, const struct step *step)
{
    if (step->lines.count)
        log_lines(execution, step);
    return step->body ? run_in_new_frame(execution, step->body) : NULL;
}

void end_callback(struct execution *execution)
{
    tracer_end_callback(execution);
    /* Slow steps read the clock while they run, and this call then has no effect. */
    ls_skip_timing(execution->loop);
}

void start_plan(struct execution *execution)
{
    const struct plan *plan = program_get_plan(execution->instance->program);
    struct plan_state *state =
        ls_scope_alloc(execution->scope, sizeof *state + plan->group_count * sizeof(ls_link));
    if (!state)
        return;
    *state = (struct plan_state){};
    for (uint32_t group = 0; group < plan->group_count; group++)
        ls_list_init(&state->groups[group]);
    execution->instance->state = state;
    const struct job_error *thrown = run_body(execution, plan->steps[MAIN_LABEL]);
    if (thrown)
        execution_fail(execution, thrown);
}

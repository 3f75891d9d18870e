/* Interprets the steps of a callback. The current position is a step of the plan, not a C stack
 * frame, so an await can suspend inside a loop and resume there. */
#pragma once

#include "api/job/tracer.h"
#include "api/steps/plan.h"

/* The `state` of an instance, which holds everything that changes while a plan runs. */
struct plan_state {
    unsigned cost;               /* The work done since the limits were last checked. */
    struct io_error **io_errors; /* Indexed by label, and NULL until the first I/O error. */
    ls_link groups[];            /* For each id, the handles of the steps scheduled with it. */
};

static inline struct plan_state *get_plan_state(const struct execution *execution)
{
    return execution->instance->state;
}

struct frame {
    struct execution *execution;
    uint64_t *counters;             /* The remaining iterations of each enclosing loop. */
    const struct job_error *thrown; /* The error that ended it, or NULL. */
    const struct step *awaiting;    /* The await at which it is suspended, or NULL. */
};

/* Adds `cost`, in units of one cheap step, and checks the execution's limits whenever the total
 * reaches COST_BETWEEN_CHECKS. */
static inline void add_cost(struct execution *execution, unsigned cost)
{
    enum { COST_BETWEEN_CHECKS = 1024 };
    struct plan_state *state = get_plan_state(execution);
    state->cost += cost;
    if (state->cost >= COST_BETWEEN_CHECKS) {
        state->cost = 0;
        ls_scope_may_go_on(execution->scope);
    }
}

static inline void log_lines(struct execution *execution, const struct step *step)
{
    execution_log_lines(execution, &step->lines);
    add_cost(execution, step->lines.count);
}

/* Implements `start` of `struct language`. */
void start_plan(struct execution *execution);

/* Runs `step` and all steps that follow it in the callback. */
void run_steps_from(struct frame *frame, const struct step *step);

/* Logs the lines and runs the body of `step`, as a callback that cannot await. Returns the thrown
 * error, or NULL. */
const struct job_error *run_body(struct execution *execution, const struct step *step);

/* Ends a callback that tracer_begin_callback began. */
void end_callback(struct execution *execution);

/* Returns the step that follows `step`, which may start the next iteration of a loop, or NULL at
 * the end of the callback. */
const struct step *get_next_step(struct frame *frame, const struct step *step);

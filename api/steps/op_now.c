#include "api/steps/op_now.h"

#include "api/io/backend.h"
#include "api/steps/interpreter.h"

const struct step *run_lines(struct frame *frame, const struct step *step)
{
    log_lines(frame->execution, step);
    return get_next_step(frame, step);
}

const struct step *run_busy(struct frame *frame, const struct step *step)
{
    get_io_backend(frame->execution)->spend_cpu(frame->execution, step_get_duration_ns(step));
    return get_next_step(frame, step);
}

const struct step *run_repeat(struct frame *frame, const struct step *step)
{
    frame->counters[step->counter_index] = step->times;
    return step->body ? step->body : get_next_step(frame, step);
}

const struct step *run_throw(struct frame *frame, const struct step *step)
{
    frame->thrown = step->error;
    return NULL;
}

/* Returns a cumulative weight that lies within the branch that `pick_branch` selects. */
static double pick_weight(struct execution *execution, const struct step *step)
{
    uint32_t count = 0;
    for (const struct step *branch = step->chain; branch; branch = branch->next)
        count += branch->weight > 0;
    uint32_t skip_count = get_io_backend(execution)->pick_branch(execution, count, step->label);
    double weight = 0;
    for (const struct step *branch = step->chain; branch; branch = branch->next) {
        if (branch->weight > 0 && skip_count-- == 0)
            return weight + branch->weight / 2;
        weight += branch->weight;
    }
    return weight;
}

const struct step *run_choose(struct frame *frame, const struct step *step)
{
    double remaining_weight = get_io_backend(frame->execution)->pick_branch
                                  ? pick_weight(frame->execution, step)
                                  : execution_draw_random(frame->execution) * step->weight;
    const struct step *chosen = NULL;
    for (const struct step *branch = step->chain; branch && remaining_weight >= 0;
         branch = branch->next) {
        add_cost(frame->execution, 1);
        if (branch->weight > 0) /* The last such branch absorbs any rounding error. */
            chosen = branch;
        remaining_weight -= branch->weight;
    }
    return chosen && chosen->body ? chosen->body : get_next_step(frame, step);
}

const struct step *run_respond(struct frame *frame, const struct step *step)
{
    tracer_respond_early(frame->execution, step->status);
    return get_next_step(frame, step);
}

/* Estimates the resources that an execution of a plan needs, so that a job that could not finish is
 * rejected before it starts. */
#include <math.h>

#include "api/steps/ops.h"
#include "api/steps/schedule.h"

/* An upper bound on the size of a promise, of a handle and of an async function's call. */
enum { PROMISE_BYTES = 144 };

/* Returns how often the body of `step` runs, unless the job ends first. */
static double estimate_iterations(const struct step *step, uint32_t deadline_ms)
{
    double times = step->op->keys & KEY(TIMES) ? (double)step->times : 1;
    if (times > 1 && (step->op->kind.traits & KIND_TIMER))
        return fmin(times, fmax((double)deadline_ms / ls_timer_normalize_delay(step->ms), 1));
    return times;
}

static bool contains_await(const struct step *step)
{
    for (; step; step = step->next) {
        if ((step->op->traits & OP_AWAITS) ||
            ((step->op->traits & OP_INLINE) &&
             (contains_await(step->body) || contains_await(step->chain))))
            return true;
    }
    return false;
}

static size_t estimate_step_bytes(const struct step *step)
{
    const struct op *op = step->op;
    bool has_handle = step->id || is_awaited(step);
    if (op->schedule)
        return get_scheduled_size(step) +
               (op->keys & KEY(URL) ? http_estimate_bytes(step->target) : 0) +
               (has_handle ? 2 * PROMISE_BYTES : 0);
    return op->attach                              ? PROMISE_BYTES
           : op->promise || op->traits & OP_AWAITS ? 2 * PROMISE_BYTES
                                                   : 0;
}

/* Adds the list that starts at `step` to `program->estimate`. Each step runs `run_count` times in
 * total, and `pending_count` instances of it may be pending at once. */
static void add_list_estimate(struct program *program, const struct step *step, double run_count,
                              double pending_count)
{
    struct resource_estimate *estimate = &program->estimate;
    for (; step; step = step->next) {
        double iterations = estimate_iterations(step, program->defaults.deadline_ms);
        estimate->line_count += run_count * iterations * step->lines.count;
        estimate->text_bytes += run_count * iterations * step->lines.text_bytes;
        estimate->quoted_bytes += run_count * iterations * (double)step->lines.quoted.length;
        /* A deferred step with `times`, or a loop that awaits, usually completes one iteration
         * before it starts the next. */
        bool accumulates = (step->op->traits & OP_LOOP) && !contains_await(step->body);
        double probability = step->key == KEY_FROM ? step->weight / step->parent->weight : 1;
        if (step->op->schedule || step->op->attach || (step->op->traits & OP_AWAITS))
            estimate->callback_count += run_count * iterations;
        estimate->scope_bytes += pending_count * (double)estimate_step_bytes(step);
        if (!step->body && !step->of && !step->chain && !step->result)
            continue;
        const struct step *const lists[] = {step->body, step->of, step->chain, step->result};
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            if (lists[i])
                add_list_estimate(
                    program, lists[i],
                    fmin(ceil(run_count * iterations * probability), (double)INFINITE_TIMES),
                    fmin(ceil(pending_count * (accumulates ? iterations : 1) * probability),
                         (double)INFINITE_TIMES));
        }
    }
}

void estimate_resources(struct plan *plan)
{
    plan->program.estimate.callback_count = 1;
    add_list_estimate(&plan->program, plan->steps[MAIN_LABEL], 1, 1);
}

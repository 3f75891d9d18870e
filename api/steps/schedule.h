/* The behaviour that all deferred ops share: `do`, `times`, `id`, and being awaited. */
#pragma once

#include "api/io/io.h"
#include "api/steps/interpreter.h"

/* One scheduled instance of a step, across all its `times`. A million timers may be pending at
 * once, so rarely needed fields are in a separate handle. */
struct scheduled_step {
    ls_task task;
    const struct step *step;
    uint64_t remaining_times; /* This is 0 once the step is cleared. */
    struct handle *handle;    /* This is NULL unless the step has an id or is awaited. */
};

struct pooled_step {
    struct scheduled_step scheduled;
    struct pool_request request;
};

struct http_step {
    struct scheduled_step scheduled;
    struct http_request request;
};

static inline size_t get_scheduled_size(const struct step *step)
{
    return step->op->size ? step->op->size : sizeof(struct scheduled_step);
}

step_runner run_deferred, run_clear;
promise_factory make_deferred_promise;
step_scheduler schedule_next_tick, schedule_microtask, schedule_timeout, schedule_interval,
    schedule_immediate, schedule_close;

/* Runs the step's callback, for an op that sets its own task callback. If `error` is not NULL, it
 * is thrown instead of running `do`. `wait` is passed to tracer_begin_callback. */
void run_scheduled(struct scheduled_step *scheduled, const struct job_error *error,
                   const struct callback_wait *wait);

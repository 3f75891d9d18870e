/* Call stack samples of the jobs on one loop. Only that loop's thread adds samples. */
#pragma once

#include <uv.h>

#include "api/trace/trace.h"

enum { MAX_PROFILE_STACKS = 32 };

struct stack_sample {
    char stack[STACK_SIZE];
    const void *function; /* identifies the innermost function */
    uint64_t weight;      /* proportional to the sampled time */
};

/* The stacks with the highest weights since `since_ns`. */
struct stack_profile {
    uint64_t since_ns;
    size_t count;
    struct stack_sample rows[MAX_PROFILE_STACKS];
};

struct stack_log {
    uv_mutex_t lock; /* protects `latest` */
    struct {
        uint64_t job_number, callback_ns;
        char stack[STACK_SIZE];
    } latest;
    struct stack_profile callback, drain;
};

/* Records `sample`. `callback_ns` is the start time of the running callback. If that is a nextTick
 * or a microtask, `drain_ns` is the start time of its drain; otherwise it equals `callback_ns`. */
void stack_log_add(struct stack_log *log, const struct stack_sample *sample, uint64_t job_number,
                   uint64_t callback_ns, uint64_t drain_ns);

/* Returns the hottest stack of the callback or drain that started at `start_ns` and has just ended,
 * or "" if it has no sample. Call it on the loop's thread. */
const char *stack_log_find_hottest(const struct stack_log *log, uint64_t start_ns);

/* Any thread. Copies the latest sample to `stack` if it is from the job `job_number`, in a callback
 * that started at or after `since_ns`. Otherwise writes "". */
void stack_log_copy_latest(struct stack_log *log, uint64_t job_number, uint64_t since_ns,
                           char stack[STACK_SIZE]);

/* A loop that executes jobs, and the state that its jobs share. */
#pragma once

#include "api/job/policy.h"
#include "api/job/registry.h"
#include "api/job/slow_log.h"
#include "api/trace/pool_log.h"
#include "api/trace/stack_log.h"
#include "api/trace/stall_log.h"

struct runner {
    /* The caller sets these seven before runner_open. */
    const struct policy *policy;
    ls_budget *budget;
    unsigned pool_size;
    const struct io_backend *io;
    struct runner *next;       /* the runners that share the budget form a ring */
    struct slow_log *slow_log; /* shared by the ring, or NULL */
    unsigned number;           /* its index in the slow log */

    ls_loop *loop;
    struct registry registry;
    struct stall_log stalls;
    struct pool_log pool;
    struct stack_log stacks;
    struct http_client *http; /* created by the first request */
};

/* Creates the loop, which the caller runs. `options` supplies the loop options that the runner does
 * not set itself. On failure, returns false and sets errno. Call runner_close in either case. */
bool runner_open(struct runner *runner, ls_loop_options options);

/* Requires that neither a job nor the loop is running. */
void runner_close(struct runner *runner);

/* Frees one result that no client is waiting for: first from the slow log, and then one that has
 * been fetched. `runner` is the calling thread's. Returns false if there is none. */
bool runner_evict_result(struct runner *runner);

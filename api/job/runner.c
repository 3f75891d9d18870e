#include "api/job/runner.h"

#include "api/job/execution.h"

bool runner_evict_result(struct runner *runner)
{
    if (runner->slow_log && slow_log_evict_one(runner->slow_log, runner->loop))
        return true;
    for (struct runner *next = runner; !registry_evict_fetched(&next->registry, runner->loop);) {
        next = next->next;
        if (next == runner)
            return false;
    }
    return true;
}

static bool on_memory_pressure(void *runner)
{
    return runner_evict_result(runner);
}

static void log_stall(struct runner *runner, const ls_slow_span *span, bool is_listed)
{
    const struct execution *execution = ls_scope_get_data(span->scope);
    struct blocker blocker;
    result_get_blocker(execution ? execution->result : NULL, span->label, &blocker);
    stall_log_add_blocker(&runner->stalls, span, &blocker);
    if (!is_listed)
        return;
    stall_log_add_record(&runner->stalls, span, &blocker,
                         stack_log_find_hottest(&runner->stacks, span->start_ns));
    struct job *job = execution ? LS_OWNER(execution->result, struct job, result) : NULL;
    if (job && job->runner == runner)
        job->stall_log = &runner->stalls;
}

/* A callback within a drain gets no record of its own, but it may delay a later callback of the
 * same drain. */
static void on_slow_callback(void *runner, const ls_slow_span *span)
{
    log_stall(runner, span, span->queue != LS_QUEUE_NEXT_TICK && span->queue != LS_QUEUE_MICROTASK);
}

static void on_slow_drain(void *runner, const ls_slow_span *span)
{
    log_stall(runner, span, true);
}

bool runner_open(struct runner *runner, ls_loop_options options)
{
    if (!registry_init(&runner->registry) || uv_mutex_init(&runner->stalls.lock) ||
        uv_mutex_init(&runner->stacks.lock) ||
        !pool_log_init(&runner->pool, runner->pool_size, policy_get_slow_ns(runner->policy)))
        return false;
    options.pool_size = runner->pool_size;
    options.slow_ns = policy_get_slow_ns(runner->policy);
    options.on_slow = on_slow_callback;
    options.on_slow_drain = on_slow_drain;
    options.on_memory_pressure = on_memory_pressure;
    options.data = runner;
    options.budget = runner->budget;
    runner->loop = ls_loop_new(&options);
    runner->stalls.candidates.loop = runner->loop;
    return runner->loop != NULL;
}

void runner_close(struct runner *runner)
{
    if (runner->loop)
        ls_loop_tick(runner->loop, false); /* delivers the last messages, which free themselves */
    registry_free(&runner->registry, runner->loop);
    buffer_free(&runner->stalls.candidates);
    ls_loop_free(runner->loop);
}

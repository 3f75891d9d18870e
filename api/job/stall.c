#include "api/job/stall.h"

static uint64_t get_stall_ns(const ls_activity *activity, const struct runner *runner)
{
    return activity->since_poll_ns >= policy_get_slow_ns(runner->policy) ? activity->since_poll_ns
                                                                         : 0;
}

uint64_t stall_get_duration_ns(struct runner *runner)
{
    ls_activity activity = ls_loop_activity(runner->loop);
    return get_stall_ns(&activity, runner);
}

bool stall_describe_current(struct runner *runner, ls_loop *loop, struct stall *stall)
{
    ls_activity activity = ls_loop_activity(runner->loop);
    if (!get_stall_ns(&activity, runner))
        return false;
    struct job *job = registry_find_by_number(&runner->registry, activity.tag);
    stall->serial = 0;
    stall->start_ns = activity.polled_ns;
    stall->end_ns = activity.polled_ns + activity.since_poll_ns;
    stall->job_ns = job ? activity.scope_ns : 0;
    stall->off_cpu_ns = activity.off_cpu_ns;
    stall->phase = activity.phase;
    stall->queue = activity.queue;
    result_get_blocker(job ? &job->result : NULL, activity.label, &stall->blocker);
    stack_log_copy_latest(&runner->stacks, activity.tag, activity.polled_ns, stall->stack);
    if (job)
        job_release(job, loop);
    return true;
}

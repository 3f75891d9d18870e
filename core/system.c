/* This is the back end of a loop that runs in real time. */
#include "core/poller.h"
#include "core/pool.h"

/* A custom clock replaces both the monotonic clock and the CPU clock. */
static uint64_t read_clock(const ls_loop *loop, clockid_t id)
{
    const ls_clock *clock = &loop->options.clock;
    if (clock->now)
        return clock->now(clock->data);
    struct timespec time = {};
    (void)clock_gettime(id, &time);
    return (uint64_t)time.tv_sec * LS_NS_PER_S + (uint64_t)time.tv_nsec;
}

static uint64_t start_timer(ls_loop *loop, const ls_task *, bool repeats)
{
    return repeats ? loop->timing.now : ls_read_clock(loop);
}

static uint64_t get_timers_due_ns(ls_loop *loop, ls_phase)
{
    return ls_timers_get_expiry(&loop->timers);
}

const ls_backend ls_system_backend = {read_clock,
                                      start_timer,
                                      get_timers_due_ns,
                                      ls_poller_prepare_sleep,
                                      ls_poller_poll_events,
                                      ls_pool_submit_work,
                                      ls_pool_cancel_work};

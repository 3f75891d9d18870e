/* libuv's timers have millisecond resolution, so the wake-up timer is a timerfd that libuv
 * polls. */
#include "core/poller.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "core/dispatch.h"
#include "core/mailbox.h"
#include "core/metrics.h"

/* Polling the kernel costs as much as several short ticks, so a loop with other work polls at most
 * once in this interval. To a sender, this is equivalent to slightly higher network latency. */
static constexpr uint64_t MIN_POLL_INTERVAL_NS = 20 * LS_NS_PER_US;

/* A sleep costs as much as a hundred timers, so timers less than MIN_WAKE_INTERVAL_NS apart share a
 * wake-up. While that rate continues, the loop wakes only once per millisecond, like Node.js. */
static constexpr uint64_t MIN_WAKE_INTERVAL_NS = 250 * LS_NS_PER_US;
static constexpr uint64_t COALESCED_WAKE_INTERVAL_NS = LS_NS_PER_MS;

static void on_wakeup_async(uv_async_t *wakeup_async)
{
    ls_poller_end_wait(wakeup_async->loop->data);
}

static void on_wake_timer(uv_poll_t *watch, int, int)
{
    ls_loop *loop = watch->loop->data;
    loop->poller.wake_timer_fired = true; /* Rearming clears this, after the due timer has run. */
    ls_poller_end_wait(loop);
}

static void close_handle(uv_handle_t *handle, void *)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

int ls_poller_open(ls_loop *loop)
{
    loop->poller.wake_ns = UINT64_MAX;
    loop->poller.wake_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (loop->poller.wake_fd < 0)
        return -errno;
    int error = uv_loop_init(&loop->poller.uv);
    if (error) {
        close(loop->poller.wake_fd);
        return error;
    }
    loop->poller.uv.data = loop;
    error = uv_async_init(&loop->poller.uv, &loop->mailbox.wakeup_async, on_wakeup_async);
    if (!error)
        error = uv_poll_init(&loop->poller.uv, &loop->poller.wake_watch, loop->poller.wake_fd);
    if (!error)
        error = uv_poll_start(&loop->poller.wake_watch, UV_READABLE, on_wake_timer);
    if (error)
        ls_poller_close(loop);
    return error;
}

void ls_poller_close(ls_loop *loop)
{
    uv_walk(&loop->poller.uv, close_handle, NULL);
    uv_run(&loop->poller.uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->poller.uv);
    close(loop->poller.wake_fd);
}

static void arm_wake_timer(ls_loop *loop, uint64_t wake_ns)
{
    struct itimerspec expiry = {};
    if (wake_ns != UINT64_MAX)
        expiry.it_value =
            (struct timespec){(time_t)(wake_ns / LS_NS_PER_S), (long)(wake_ns % LS_NS_PER_S)};
    (void)timerfd_settime(loop->poller.wake_fd, TFD_TIMER_ABSTIME, &expiry, NULL);
    loop->poller.wake_ns = wake_ns;
    loop->poller.wake_timer_fired = false;
}

/* MIN_WAKE_INTERVAL_NS counts from the current time, since a late wake-up or slow callbacks may
 * already have consumed it. */
static uint64_t get_earliest_wake_ns(const ls_loop *loop)
{
    const ls_poller *poller = &loop->poller;
    bool was_deferred = poller->wake_ns == poller->next_wake_ns;
    uint64_t coalesced_ns = was_deferred ? poller->wake_ns + COALESCED_WAKE_INTERVAL_NS : 0;
    uint64_t min_ns = loop->timing.now + MIN_WAKE_INTERVAL_NS;
    return coalesced_ns > min_ns ? coalesced_ns : min_ns;
}

bool ls_poller_prepare_sleep(ls_loop *loop, uint64_t wake_ns)
{
    const ls_clock *clock = &loop->options.clock;
    if (clock->now && wake_ns != UINT64_MAX && loop->pool.outstanding == 0) {
        ls_timeline_record_poll(loop, LS_STATE_IDLE);
        clock->advance(clock->data, wake_ns);
        ls_read_clock(loop);
        ls_timeline_record_poll(loop, LS_PHASE_IDLE_PREPARE);
        return false;
    }
    if (loop->poller.wake_timer_fired)
        loop->poller.next_wake_ns = get_earliest_wake_ns(loop);
    if (wake_ns < loop->poller.next_wake_ns)
        wake_ns = loop->poller.next_wake_ns;
    /* An earlier expiry stays armed, because a spurious wake-up costs less than rearming every
     * time. */
    if (!clock->now && (wake_ns < loop->poller.wake_ns || loop->poller.wake_timer_fired))
        arm_wake_timer(loop, wake_ns);
    ls_read_clock(loop);
    return ls_mailbox_prepare_sleep(&loop->mailbox);
}

void ls_poller_end_wait(ls_loop *loop)
{
    if (!loop->poller.awaiting_events)
        return;
    loop->poller.awaiting_events = false;
    bool slept = loop->timing.timeline.state == LS_STATE_IDLE;
    /* Collect results before any callback, so that work started in this poll phase cannot also
     * complete in it. */
    ls_mailbox_collect_pending(loop, slept);
    ls_read_clock(loop);
    ls_timeline_record_poll(loop, LS_PHASE_POLL);
}

void ls_poller_poll_events(ls_loop *loop, bool sleeps)
{
    if (!sleeps && !loop->poller.must_poll &&
        loop->timing.now - loop->timing.timeline.polled_ns < MIN_POLL_INTERVAL_NS) {
        if (loop->mailbox.has_pending) {
            ls_mailbox_collect_pending(loop, false);
            ls_read_clock(loop);
        }
        return;
    }
    /* Without this, a loop whose custom clock does not advance would never poll. */
    loop->poller.must_poll = loop->options.clock.now != NULL;
    atomic_store_explicit(&loop->running.tag, 0, memory_order_relaxed);
    if (sleeps)
        ls_timeline_record_poll(loop, LS_STATE_IDLE);
    loop->poller.awaiting_events = true;
    uv_run(&loop->poller.uv, sleeps ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    ls_poller_end_wait(loop);
}

void ls_poller_dispatch_event(ls_loop *loop, ls_task *task)
{
    ls_poller_end_wait(loop);
    loop->poller.in_event = true;
    ls_dispatch_task(loop, task);
    ls_dispatch_batch(loop, &loop->after_event);
}

#include "core/simulation/simulation.h"

#include <stdlib.h>

#include "core/metrics.h"
#include "core/poller.h"
#include "core/simulation/state.h"

enum { TICK_NS = 1000 };

static uint64_t read_clock(const ls_loop *loop, clockid_t)
{
    return atomic_load_explicit(&loop->simulation->now_ns, memory_order_relaxed);
}

/* With no timer and no work, the loop must wait in real time for a stream or another thread. */
static bool needs_real_wait(const ls_loop *loop)
{
    return loop->simulation->wake_ns == UINT64_MAX && !loop->pool.outstanding;
}

static bool prepare_sleep(ls_loop *loop, uint64_t wake_ns)
{
    loop->simulation->wake_ns = wake_ns;
    return !needs_real_wait(loop) || ls_poller_prepare_sleep(loop, wake_ns);
}

static ls_instant get_wake_time(ls_loop *loop)
{
    uint64_t wake_ns = loop->simulation->wake_ns;
    if (wake_ns == UINT64_MAX)
        return (ls_instant){INT64_MAX, 0};
    ls_instant alarm = {(int64_t)((wake_ns + LS_NS_PER_MS - 1) / LS_NS_PER_MS), 0};
    return loop->timers.count && ls_simulation_get_next_pass(loop).ms == alarm.ms
               ? ls_simulation_get_next_pass(loop)
               : alarm;
}

static void sleep_until(ls_loop *loop, ls_instant wake)
{
    ls_simulation *state = loop->simulation;
    ls_timeline_record_poll(loop, LS_STATE_IDLE);
    state->now_ns = 0; /* This discards the fraction of a millisecond. */
    ls_simulation_set_time(loop, wake);
    state->drift.steps = state->drift.ns = 0;
    ls_timeline_record_poll(loop, LS_PHASE_POLL);
}

static void poll_events(ls_loop *loop, bool sleeps)
{
    bool is_real = sleeps && needs_real_wait(loop);
    ls_instant wake = sleeps ? get_wake_time(loop) : (ls_instant){};
    loop->simulation->drift.clock_read_count = 0;
    if (loop->oracle && !loop->timers.count && !loop->pool.outstanding)
        loop->oracle->on_quiescent(loop->oracle);
    if (is_real || loop->refs || loop->mailbox.has_pending) {
        loop->poller.must_poll = true;
        ls_poller_poll_events(loop, is_real);
        sleeps = sleeps && !is_real && !ls_loop_has_ready_work(loop) &&
                 ls_timers_get_expiry(&loop->timers) >= loop->simulation->wake_ns;
    } else {
        ls_timeline_record_poll(loop, LS_PHASE_POLL);
    }
    bool has_delivered =
        loop->pool.outstanding && ls_simulation_deliver_work(loop, sleeps ? &wake : NULL);
    if (sleeps && !has_delivered && wake.ms != INT64_MAX)
        sleep_until(loop, wake);
    else
        ls_simulation_apply_drift(loop, TICK_NS);
}

ls_instant ls_simulation_restart(ls_loop *loop, ls_oracle *oracle)
{
    ls_simulation *state = loop->simulation;
    uint64_t start_ns = LS_NS_PER_S;
    ls_instant start = {(int64_t)(start_ns / LS_NS_PER_MS), 0};
    *state = (ls_simulation){
        .now_ns = start_ns,
        .timers = {start, start, start, .first_sequence = loop->timers.next_sequence,
                   .checked_time_variable = UINT32_MAX},
        .work.delivered_until = start,
    };
    ls_list_init(&state->work.running);
    ls_list_init(&state->work.remote);
    ls_list_init(&state->work.waiting);
    loop->timing.now = loop->timing.slice_start_ns = loop->pool.full_time_updated_ns = start_ns;
    loop->timing.timeline.since_ns = loop->timing.timeline.polled_ns = start_ns;
    loop->oracle = oracle;
    return start;
}

bool ls_simulation_open(ls_loop *loop)
{
    static const ls_backend backend = {
        read_clock,  ls_simulation_start_timer, ls_simulation_get_timers_due_ns, prepare_sleep,
        poll_events, ls_simulation_submit_work, ls_simulation_cancel_work};
    loop->simulation = calloc(1, sizeof *loop->simulation);
    if (!loop->simulation)
        return false;
    loop->backend = &backend;
    ls_simulation_restart(loop, NULL);
    return true;
}

void ls_simulation_close(ls_loop *loop)
{
    ls_simulation *state = loop->simulation;
    if (!state)
        return;
    ls_list_splice(&state->work.running, &state->work.remote);
    ls_list_splice(&state->work.running, &state->work.waiting);
    for (ls_link *link = state->work.running.next, *next; link != &state->work.running;
         link = next) {
        next = link->next;
        ls_free(loop, LS_OWNER(link, ls_simulated_work, link));
    }
    free(state);
}

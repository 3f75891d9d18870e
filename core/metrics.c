#include "core/metrics.h"

#include <sched.h>

#include "core/timing.h"

const char *ls_phase_name(ls_phase phase)
{
    static const char *const names[] = {"timers", "pending", "idle_prepare", "poll",
                                        "check",  "close",   "script"};
    return names[phase];
}

const char *ls_queue_get_name(ls_queue queue)
{
    static const char *const names[] = {"next_tick", "microtask", "timers", "immediate",
                                        "io",        "pending",   "close",  "thread_pool"};
    return names[queue];
}

static uint64_t load_acquire(const _Atomic uint64_t *field)
{
    return atomic_load_explicit(field, memory_order_acquire);
}

static void store_release(_Atomic uint64_t *field, uint64_t value)
{
    atomic_store_explicit(field, value, memory_order_release);
}

/* A reader may have counted the span beyond the loop's cached time, and the span must never appear
 * to shrink. Call this while `version` is odd, so that any later reader retries. */
static void end_span(ls_loop *loop)
{
    ls_timeline *timeline = &loop->timing.timeline;
    uint64_t reported_ns = atomic_exchange(&timeline->reported_until_ns, 0);
    uint64_t end_ns = reported_ns > loop->timing.now ? reported_ns : loop->timing.now;
    ls_histogram_record(&loop->metrics.spans, end_ns - load_acquire(&timeline->polled_ns));
}

static void switch_state(ls_loop *loop, unsigned state, bool polls)
{
    ls_timeline *timeline = &loop->timing.timeline;
    uint64_t version = load_acquire(&timeline->version);
    uint64_t previous_state = load_acquire(&timeline->state);
    uint64_t cpu_ns = polls && state != LS_STATE_IDLE ? ls_timing_get_cached_cpu_ns(loop) : 0;
    store_release(&timeline->version, version + 1);
    store_release(&timeline->spent_ns[previous_state],
                  load_acquire(&timeline->spent_ns[previous_state]) + loop->timing.now -
                      load_acquire(&timeline->since_ns));
    store_release(&timeline->state, state);
    store_release(&timeline->since_ns, loop->timing.now);
    if (polls) {
        if (previous_state != LS_STATE_IDLE)
            end_span(loop);
        store_release(&timeline->polled_ns, loop->timing.now);
        store_release(&timeline->polled_cpu_ns, cpu_ns);
    }
    store_release(&timeline->version, version + 2);
}

void ls_timeline_switch_state(ls_loop *loop, unsigned state)
{
    switch_state(loop, state, false);
}

void ls_timeline_record_poll(ls_loop *loop, unsigned state)
{
    switch_state(loop, state, true);
}

/* Raises `highest` to at least `value`, and returns the result. A reader adds the time up to now to
 * the current state. The loop may then leave that state at a slightly earlier cached time, but the
 * totals that readers see must never decrease. */
static uint64_t update_maximum(_Atomic uint64_t *highest, uint64_t value)
{
    uint64_t current = load_acquire(highest);
    while (current < value && !atomic_compare_exchange_weak(highest, &current, value))
        continue;
    return current > value ? current : value;
}

static ls_activity read_timeline(ls_loop *loop, uint64_t spent_ns[LS_STATE_COUNT])
{
    ls_timeline *timeline = &loop->timing.timeline;
    ls_activity activity = {};
    for (;; sched_yield()) {
        uint64_t version = load_acquire(&timeline->version);
        uint64_t state = load_acquire(&timeline->state);
        uint64_t since_ns = load_acquire(&timeline->since_ns);
        activity.polled_ns = load_acquire(&timeline->polled_ns);
        for (size_t i = 0; i < LS_STATE_COUNT; i++)
            spent_ns[i] = load_acquire(&timeline->spent_ns[i]);
        uint64_t now = ls_timing_read_clock(loop);
        spent_ns[state] += now - since_ns;
        activity.since_poll_ns = state == LS_STATE_IDLE ? 0 : now - activity.polled_ns;
        uint64_t on_cpu_ns =
            activity.since_poll_ns < LS_NS_PER_MS
                /* This is too short to justify a system call. */
                ? activity.since_poll_ns
                : ls_timing_read_cpu_clock(loop) - load_acquire(&timeline->polled_cpu_ns);
        activity.off_cpu_ns =
            activity.since_poll_ns > on_cpu_ns ? activity.since_poll_ns - on_cpu_ns : 0;
        if (version % 2 == 0 && version == load_acquire(&timeline->version))
            break;
    }
    for (size_t i = 0; i < LS_STATE_COUNT; i++) {
        spent_ns[i] = update_maximum(&timeline->reported_ns[i], spent_ns[i]);
        *(i == LS_STATE_IDLE ? &activity.idle_ns : &activity.active_ns) += spent_ns[i];
    }
    return activity;
}

ls_activity ls_loop_activity(ls_loop *loop)
{
    uint64_t spent_ns[LS_STATE_COUNT];
    ls_activity activity = read_timeline(loop, spent_ns);
    activity.phase = loop->phase;
    activity.tag = loop->running.tag;
    activity.label = loop->running.label;
    activity.queue = ls_queue_from_id(loop->running.queue_id);
    uint64_t now_ns = activity.polled_ns + activity.since_poll_ns;
    uint64_t since_ns = loop->running.scope_since_ns;
    activity.scope_ns = since_ns >= activity.polled_ns && since_ns < now_ns ? now_ns - since_ns : 0;
    return activity;
}

void ls_metrics_update_pool_full_time(ls_loop *loop, uint64_t now_ns)
{
    ls_pool *pool = &loop->pool;
    if (now_ns <= pool->full_time_updated_ns)
        return;
    if (loop->metrics.pool_busy == loop->options.pool_size)
        ls_counter_add(&loop->metrics.pool_full_ns, now_ns - pool->full_time_updated_ns);
    pool->full_time_updated_ns = now_ns;
}

void ls_loop_figures(ls_loop *loop, ls_figures *metrics)
{
    uv_mutex_lock(&loop->mailbox.lock);
    ls_metrics_update_pool_full_time(loop, ls_timing_read_clock(loop));
    uv_mutex_unlock(&loop->mailbox.lock);
    uint64_t spent_ns[LS_STATE_COUNT];
    ls_activity before;
    ls_activity after = read_timeline(loop, spent_ns);
    /* If a long span ends during the copy, the copy may or may not include it, so retry. */
    do {
        before = after;
        if (before.since_poll_ns >= LS_NS_PER_MS)
            update_maximum(&loop->timing.timeline.reported_until_ns,
                           before.polled_ns + before.since_poll_ns);
        ls_counters_copy(metrics, &loop->metrics, sizeof *metrics);
        after = read_timeline(loop, spent_ns);
    } while (before.since_poll_ns >= LS_NS_PER_MS && after.polled_ns != before.polled_ns);
    if (before.since_poll_ns >= LS_NS_PER_MS)
        ls_histogram_record(&metrics->spans, before.since_poll_ns);
    metrics->active_ns = after.active_ns;
    metrics->idle_ns = after.idle_ns;
    for (size_t i = 0; i < LS_PHASE_COUNT; i++)
        metrics->phases[i].time_ns = spent_ns[i];
    for (size_t i = 0; i < LS_QUEUE_COUNT; i++) {
        ls_queue_metrics *queue = &metrics->queues[i];
        queue->peak = queue->peak > queue->depth ? queue->peak : queue->depth;
    }
}

void ls_loop_reset_peaks(ls_loop *loop, uint64_t peaks[LS_QUEUE_COUNT])
{
    for (size_t i = 0; i < LS_QUEUE_COUNT; i++) {
        ls_queue_metrics *queue = &loop->metrics.queues[i];
        uint64_t depth = __atomic_load_n(&queue->depth, __ATOMIC_RELAXED);
        peaks[i] = __atomic_exchange_n(&queue->peak, depth, __ATOMIC_RELAXED);
    }
}

#include "core/timing.h"

#include "core/scope.h"

/* Reading the CPU time is a system call, so it is done at most once in this interval. The reported
 * off-CPU time can be too low by the same amount. */
static constexpr uint64_t CPU_READ_INTERVAL_NS = 250 * LS_NS_PER_US;

uint64_t ls_timing_read_clock(const ls_loop *loop)
{
    return loop->backend->read_clock(loop, CLOCK_MONOTONIC);
}

uint64_t ls_timing_read_cpu_clock(const ls_loop *loop)
{
    return loop->backend->read_clock(loop, (clockid_t)loop->timing.timeline.cpu_clock);
}

uint64_t ls_read_cpu_clock(const ls_loop *loop)
{
    return loop->backend->read_clock(loop, CLOCK_THREAD_CPUTIME_ID);
}

uint64_t ls_timing_get_cached_cpu_ns(ls_loop *loop)
{
    ls_timing *timing = &loop->timing;
    if (timing->now - timing->cpu_read_ns > CPU_READ_INTERVAL_NS) {
        timing->cpu_ns = ls_read_cpu_clock(loop);
        timing->cpu_read_ns = timing->now;
    }
    return timing->cpu_ns;
}

uint64_t ls_now(const ls_loop *loop)
{
    return loop->timing.now;
}

uint64_t ls_read_clock(ls_loop *loop)
{
    return loop->timing.now = ls_timing_read_clock(loop);
}

uint64_t ls_finish_timing(ls_loop *loop)
{
    loop->timing.end_action = LS_REUSE_CLOCK_READ;
    return ls_read_clock(loop);
}

void ls_skip_timing(ls_loop *loop)
{
    if (loop->timing.end_action == LS_READ_CLOCK)
        loop->timing.end_action = LS_SKIP_CLOCK_READ;
}

void ls_timing_record_delay(ls_loop *loop, const ls_task *task, ls_queue queue)
{
    uint64_t now = loop->timing.now;
    ls_histogram_record(&loop->metrics.queues[queue].delay,
                        now > task->ready_ns ? now - task->ready_ns : 0);
}

/* A long drain is reported again after each of its tasks, which is too frequent for a system
 * call. */
static uint64_t estimate_cpu_ns(ls_loop *loop)
{
    uint64_t cpu_ns = ls_timing_get_cached_cpu_ns(loop);
    return cpu_ns + (loop->timing.now - loop->timing.cpu_read_ns);
}

void ls_timing_report_slow(ls_loop *loop, void (*report)(void *data, const ls_slow_span *slow),
                           ls_slow_span span, uint64_t cpu_ns)
{
    if (!report)
        return;
    uint64_t on_cpu_ns =
        (span.extends_last ? estimate_cpu_ns(loop) : ls_read_cpu_clock(loop)) - cpu_ns;
    span.phase = loop->phase;
    span.end_ns = loop->timing.now;
    if (span.end_ns - span.start_ns > on_cpu_ns)
        span.off_cpu_ns = span.end_ns - span.start_ns - on_cpu_ns;
    report(loop->options.data, &span);
}

void ls_timing_begin_slice(ls_loop *loop, ls_scope *scope, unsigned queue_id)
{
    ls_timing *timing = &loop->timing;
    uint64_t polled_ns = atomic_load_explicit(&timing->timeline.polled_ns, memory_order_relaxed);
    if (scope->polled_ns != polled_ns)
        scope->since_poll_ns = 0;
    scope->polled_ns = polled_ns;
    timing->slice_start_ns = timing->now;
    ls_timing_get_cached_cpu_ns(loop);
    atomic_store_explicit(&loop->running.scope_since_ns, timing->now - scope->since_poll_ns,
                          memory_order_relaxed);
    atomic_store_explicit(&loop->running.queue_id, queue_id, memory_order_relaxed);
    atomic_store_explicit(&loop->running.tag, scope->tag, memory_order_release);
}

uint64_t ls_timing_end_slice(ls_loop *loop, ls_scope *scope, unsigned queue_id)
{
    ls_timing *timing = &loop->timing;
    if (timing->end_action != LS_REUSE_CLOCK_READ)
        ls_read_clock(loop);
    uint64_t ns = timing->now - timing->slice_start_ns;
    timing->end_action = LS_READ_CLOCK;
    scope->blocked_ns = ls_scope_get_blocked_ns(scope) + ns;
    scope->busy_ns += ns;
    scope->blocked_tick = loop->metrics.ticks;
    scope->since_poll_ns += ns;
    if (queue_id < LS_QUEUE_COUNT)
        ls_counter_add(&loop->metrics.queues[queue_id].run_ns, ns);
    if (ns > loop->options.slow_ns)
        ls_timing_report_slow(loop, loop->options.on_slow,
                              (ls_slow_span){scope, scope->last_label,
                                             .start_ns = timing->slice_start_ns,
                                             .queue = ls_queue_from_id(queue_id)},
                              timing->cpu_ns);
    timing->slice_start_ns = timing->now;
    return ns;
}

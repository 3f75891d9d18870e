#include "api/metrics/snapshot.h"

#include <stdlib.h>

#include "api/job/stall.h"

static void read_worker_metrics(struct loop_counters *counters, struct metrics_window *window)
{
    struct metrics *current = &window->current;
    history_read_window(&counters->history, counters->runner->loop, &counters->http, window);
    current->jobs = registry_get_counts(&counters->runner->registry);
    current->slow_callback_count = stall_log_get_count(&counters->runner->stalls);
    current->stalled_ns = stall_get_duration_ns(counters->runner);
    current->stalled_loop_count = current->stalled_ns > 0;
}

static void accumulate_window(struct metrics_window *total, const struct metrics_window *window)
{
    uint64_t longest_stall_ns = total->current.stalled_ns > window->current.stalled_ns
                                    ? total->current.stalled_ns
                                    : window->current.stalled_ns;
    for (size_t offset = 0; offset < sizeof *total; offset += sizeof(uint64_t)) {
        uint64_t sum, word;
        memcpy(&sum, (char *)total + offset, sizeof sum);
        memcpy(&word, (const char *)window + offset, sizeof word);
        sum += word;
        memcpy((char *)total + offset, &sum, sizeof sum);
    }
    total->current.stalled_ns = longest_stall_ns;
}

struct metrics_snapshot *metrics_take_snapshot(struct metrics_collector *collector, ls_loop *loop)
{
    const struct runner *runner = collector->loops->runner;
    size_t worker_count = collector->worker_count;
    size_t window_count = worker_count + (worker_count > 1);
    struct metrics_snapshot *snapshot =
        malloc(sizeof *snapshot + window_count * sizeof(struct metrics_window));
    if (!snapshot)
        return NULL;
    snapshot->total = &snapshot->loops[window_count - 1];
    read_worker_metrics(&collector->loops[0], &snapshot->loops[0]);
    if (worker_count > 1)
        *snapshot->total = snapshot->loops[0];
    for (size_t i = 1; i < worker_count; i++) {
        read_worker_metrics(&collector->loops[i], &snapshot->loops[i]);
        accumulate_window(snapshot->total, &snapshot->loops[i]);
    }
    struct metrics *total = &snapshot->total->current;
    total->http.rejected_jobs +=
        __atomic_load_n(&collector->loops[worker_count].http.rejected_jobs, __ATOMIC_RELAXED);
    total->uptime_ns = ls_read_clock(loop) - collector->started_ns;
    total->worker_count = worker_count;
    total->memory_used_bytes = ls_budget_get_used(runner->budget);
    total->slow_log_bytes = slow_log_get_bytes(runner->slow_log);
    total->memory_limit_bytes = runner->budget->limit;
    total->process.start_time_ns = collector->started_unix_ns;
    return snapshot;
}

struct buckets sum_durations(const struct metrics_collector *collector, size_t slot, size_t status)
{
    struct buckets sum = {};
    for (const struct loop_counters *counters = collector->loops;
         counters < collector->loops + collector->worker_count; counters++) {
        struct buckets worker_buckets;
        ls_counters_copy(&worker_buckets, &counters->durations.by_name[slot][status],
                         sizeof worker_buckets);
        sum.sum_ns += worker_buckets.sum_ns;
        for (size_t i = 0; i <= FINITE_BUCKET_COUNT; i++)
            sum.counts[i] += worker_buckets.counts[i];
    }
    return sum;
}

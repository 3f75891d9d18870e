#include <stdlib.h>

#include "api/job/stall.h"
#include "api/metrics/snapshot.h"
#include "api/metrics/table.h"
#include "api/report/metrics.h"
#include "api/report/result.h"
#include "api/support/json.h"

static const double quantiles[] = {0.5, 0.95, 0.99, 1};

static void write_microseconds(struct buffer *out, const char *key, uint64_t ns)
{
    json_write_key(out, key);
    if (ns < 100 * LS_NS_PER_US)
        append_decimal(out, ns, 3);
    else
        append_uint(out, ns / LS_NS_PER_US);
}

static void write_percentiles(struct buffer *out, const uint64_t *ns)
{
    static const char *const keys[] = {"p50", "p95", "p99", "max"};
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        write_microseconds(out, keys[i], ns[i]);
}

static void write_distribution(struct buffer *out, const struct metric_definition *metric,
                               const struct metrics_window *window, size_t member_index)
{
    const ls_histogram *current = metric_get_value(metric, &window->current, member_index);
    const ls_histogram *previous = metric_get_value(metric, &window->previous, member_index);
    ls_histogram recent;
    for (size_t i = 0; i < LS_HISTOGRAM_BUCKETS; i++)
        recent.counts[i] = current->counts[i] - previous->counts[i];
    uint64_t ns[COUNT_OF(quantiles)];
    if (metric->kind == LAG) {
        /* A span that was in progress in `previous` has since moved to a higher bucket, which makes
         * the difference in its former bucket negative. */
        for (size_t i = 0; i < LS_HISTOGRAM_BUCKETS; i++)
            recent.counts[i] = (int64_t)recent.counts[i] < 0 ? 0 : recent.counts[i];
        ls_lag_quantiles(&recent, window->current.loop.idle_ns - window->previous.loop.idle_ns,
                         quantiles, COUNT_OF(quantiles), ns);
    } else {
        ls_histogram_quantiles(&recent, quantiles, COUNT_OF(quantiles), ns);
    }
    append_string(out, "{");
    write_percentiles(out, ns);
    append_string(out, "}");
}

static void write_utilization(struct buffer *out, const struct loop_load *loads)
{
    append_string(out, "{");
    for (size_t i = 0; i < LOAD_WINDOW_COUNT; i++) {
        json_write_key(out, load_windows[i].name);
        append_decimal(out, get_utilization(loads[i]), 4);
    }
    append_string(out, "}");
}

static void write_metric(struct buffer *out, const struct metric_definition *metric,
                         const struct metrics_window *window, size_t member_index)
{
    const uint64_t *value = metric_get_value(metric, &window->current, member_index);
    json_write_key(out, metric->key);
    switch (metric->kind) {
    case COUNTER:
    case GAUGE:
        append_uint(out, *value);
        break;
    case TIME_COUNTER:
        append_uint(out, *value / LS_NS_PER_US);
        break;
    case TIME_GAUGE:
        append_decimal(out, *value / LS_NS_PER_US, 6);
        break;
    case DISTRIBUTION:
    case LAG:
        write_distribution(out, metric, window, member_index);
        break;
    case UTILIZATION:
        write_utilization(out, window->current.loads);
    }
}

static void begin_object(struct buffer *out, const char *key)
{
    if (!key)
        return;
    json_write_key(out, key);
    append_string(out, "{");
}

static void write_group(struct buffer *out, const struct metric_definition *first,
                        const struct metric_definition *end, const struct metrics_window *window)
{
    const struct metric_group *group = first->group;
    begin_object(out, group->key);
    for (size_t member_index = 0; member_index < group->count; member_index++) {
        begin_object(out, group->label ? group->get_member_name(member_index) : NULL);
        for (const struct metric_definition *metric = first; metric < end; metric++) {
            if (metric->key)
                write_metric(out, metric, window, member_index);
        }
        append_string(out, group->label ? "}" : "");
    }
    append_string(out, group->key ? "}" : "");
}

static void write_metric_table(struct buffer *out, const struct metrics_window *window,
                               bool is_single_loop)
{
    const struct metric_definition *table_end = metric_definitions + metric_definition_count;
    for (const struct metric_definition *first = metric_definitions, *end = first;
         first < table_end; first = end) {
        while (end < table_end && end->group == first->group)
            end++;
        if (!is_single_loop || first->group->is_per_loop)
            write_group(out, first, end, window);
    }
}

void write_stall(struct buffer *out, const struct stall *stall, size_t worker_index,
                 const char *duration_key)
{
    write_attribution(out, blocker_get_attribution(&stall->blocker));
    json_write_string(out, "phase", ls_phase_name(stall->phase));
    json_write_uint(out, duration_key, (stall->end_ns - stall->start_ns) / LS_NS_PER_US);
    json_write_string(out, "queue",
                      stall->queue < LS_QUEUE_COUNT ? ls_queue_get_name(stall->queue) : NULL);
    json_write_uint(out, "job_us", stall->job_ns / LS_NS_PER_US);
    json_write_uint(out, "off_cpu_us", stall->off_cpu_ns / LS_NS_PER_US);
    write_stack(out, stall->stack);
    json_write_uint(out, "worker", worker_index);
}

static void write_current_stalls(struct buffer *out, struct metrics_collector *collector)
{
    append_string(out, ",\"stalls\":[");
    for (size_t i = 0; i < collector->worker_count; i++) {
        struct stall stall;
        if (!stall_describe_current(collector->loops[i].runner, out->loop, &stall))
            continue;
        json_begin_item(out);
        append_string(out, "{");
        write_stall(out, &stall, i, "for_us");
        append_string(out, "}");
    }
    append_string(out, "]");
}

static void write_age(struct buffer *out, uint64_t end_ns, uint64_t now_ns)
{
    json_write_uint(out, "ago_us", now_ns > end_ns ? (now_ns - end_ns) / LS_NS_PER_US : 0);
}

/* Writes each loop's records from newest to oldest. */
static void write_slow_callbacks(struct buffer *out, struct metrics_collector *collector)
{
    uint64_t now_ns = ls_now(out->loop);
    append_string(out, ",\"slow\":[");
    for (size_t i = 0; i < collector->worker_count; i++) {
        struct stall_log *log = &collector->loops[i].runner->stalls;
        uint64_t serials[RETENTION_CAPACITY];
        size_t count = stall_log_list_serials(log, now_ns, serials);
        for (const uint64_t *serial = serials; serial < serials + count; serial++) {
            struct stall stall;
            if (!stall_log_copy(log, *serial, &stall))
                continue;
            json_begin_item(out);
            append_string(out, "{");
            write_stall(out, &stall, i, "us");
            write_age(out, stall.end_ns, now_ns);
            append_string(out, "}");
        }
    }
    append_string(out, "]");
}

static void write_pool_waits(struct buffer *out, struct metrics_collector *collector)
{
    uint64_t now_ns = ls_now(out->loop);
    append_string(out, ",\"pool_waits\":[");
    for (size_t i = 0; i < collector->worker_count; i++) {
        struct pool_wait waits[RETENTION_CAPACITY];
        size_t count = pool_log_copy_waits(&collector->loops[i].runner->pool, now_ns, waits);
        for (const struct pool_wait *wait = waits; wait < waits + count; wait++) {
            json_begin_item(out);
            append_string(out, "{");
            write_attribution(out, blocker_get_attribution(&wait->blocker));
            json_write_uint(out, "us", wait->longest_ns / LS_NS_PER_US);
            json_write_uint(out, "worker", i);
            write_age(out, wait->end_ns, now_ns);
            append_string(out, "}");
        }
    }
    append_string(out, "]");
}

static void write_slot_durations(struct buffer *out, struct metrics_collector *collector,
                                 size_t slot, const char *name)
{
    uint64_t by_status[JOB_STATUS_COUNT] = {};
    uint64_t count = 0;
    for (size_t status = JOB_DONE; status < JOB_STATUS_COUNT; status++) {
        struct buckets buckets = sum_durations(collector, slot, status);
        for (size_t i = 0; i <= FINITE_BUCKET_COUNT; i++)
            by_status[status] += buckets.counts[i];
        count += by_status[status];
    }
    if (!count)
        return;
    ls_histogram sum = {};
    for (const struct loop_counters *counters = collector->loops;
         counters < collector->loops + collector->worker_count; counters++) {
        ls_histogram worker_histogram;
        ls_counters_copy(&worker_histogram, &counters->durations.histograms[slot],
                         sizeof worker_histogram);
        sum.sum_ns += worker_histogram.sum_ns;
        for (size_t i = 0; i < LS_HISTOGRAM_BUCKETS; i++)
            sum.counts[i] += worker_histogram.counts[i];
    }
    uint64_t ns[COUNT_OF(quantiles)];
    ls_histogram_quantiles(&sum, quantiles, COUNT_OF(quantiles), ns);
    json_begin_item(out);
    append_json_string(out, name);
    append_string(out, ":{");
    json_write_uint(out, "count", count);
    json_write_uint(out, "failed", by_status[JOB_FAILED]);
    json_write_uint(out, "cancelled", by_status[JOB_CANCELLED]);
    write_microseconds(out, "mean", sum.sum_ns / count);
    write_percentiles(out, ns);
    append_string(out, "}");
}

static void write_job_durations(struct buffer *out, struct metrics_collector *collector)
{
    begin_object(out, "job_duration_us");
    for (size_t slot = 0; slot < NAME_SLOT_COUNT; slot++) {
        const char *name = job_names_get(&collector->names, slot);
        if (name)
            write_slot_durations(out, collector, slot, name);
    }
    append_string(out, "}");
}

void write_metrics_json(struct buffer *out, struct metrics_collector *collector)
{
    struct metrics_snapshot *snapshot = metrics_take_snapshot(collector, out->loop);
    if (!snapshot) {
        out->failed = true;
        return;
    }
    append_string(out, "{");
    write_metric_table(out, snapshot->total, false);
    write_job_durations(out, collector);
    write_current_stalls(out, collector);
    write_slow_callbacks(out, collector);
    write_pool_waits(out, collector);
    size_t worker_count = collector->worker_count;
    for (size_t i = 0; worker_count > 1 && i < worker_count; i++) {
        append_string(out, i ? ",{" : ",\"loops\":[{");
        write_metric_table(out, &snapshot->loops[i], true);
        append_string(out, i + 1 < worker_count ? "}" : "}]");
    }
    append_string(out, "}");
    free(snapshot);
}

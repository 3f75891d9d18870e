/* Prometheus's text format, version 0.0.4. */
#include <stdlib.h>

#include "api/metrics/process.h"
#include "api/metrics/snapshot.h"
#include "api/metrics/table.h"
#include "api/report/metrics.h"

enum { LABELS_SIZE = 2 * MAX_NAME_BYTES + 64 };

/* A metric's name and the labels of one of its series. */
struct series {
    struct text name;
    size_t labels_length;
    char labels[LABELS_SIZE];
};

static void init_series(struct series *series, const char *name, const char *labels)
{
    series->name = text_from_string(name);
    series->labels_length =
        labels ? (size_t)(write_string(series->labels, labels) - series->labels) : 0;
}

static void append_label(struct series *series, const char *label, const char *value)
{
    char *out =
        write_string(series->labels + series->labels_length, series->labels_length ? "," : "");
    out = write_string(write_string(out, label), "=\"");
    for (; *value; value++) {
        if (*value == '"' || *value == '\\' || *value == '\n')
            *out++ = '\\';
        *out++ = (char)(*value == '\n' ? 'n' : *value);
    }
    series->labels_length = (size_t)(write_string(out, "\"") - series->labels);
}

static void write_metric_header(struct buffer *out, const char *name, const char *help,
                                const char *type)
{
    const char *const parts[] = {"# HELP ", name, " ", help, "\n# TYPE ", name, " ", type, "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        append_string(out, parts[i]);
}

static void write_sample(struct buffer *out, const struct series *series, const char *suffix,
                         uint64_t value, unsigned decimals)
{
    append_text(out, series->name);
    append_string(out, suffix);
    if (series->labels_length) {
        append_string(out, "{");
        append_text(out, (struct text){series->labels, series->labels_length});
        append_string(out, "}");
    }
    append_string(out, " ");
    append_decimal(out, value, decimals);
    append_string(out, "\n");
}

static void write_buckets(struct buffer *out, const struct series *series,
                          const struct buckets *buckets, unsigned sum_decimals)
{
    uint64_t count = 0;
    for (size_t i = 0; i <= FINITE_BUCKET_COUNT; i++) {
        char *cursor = buffer_reserve(out, series->name.length + series->labels_length + 64);
        if (!cursor)
            return;
        count += buckets->counts[i];
        cursor = write_string(write_text(cursor, series->name), "_bucket{");
        cursor = write_text(cursor, (struct text){series->labels, series->labels_length});
        cursor =
            series->labels_length ? write_string(cursor, ",le=\"") : write_string(cursor, "le=\"");
        cursor = write_string(write_text(cursor, bucket_bounds[i].seconds), "\"} ");
        buffer_commit(out, write_string(write_uint(cursor, count), "\n"));
    }
    write_sample(out, series, "_sum", buckets->sum_ns, sum_decimals);
    write_sample(out, series, "_count", count, 0);
}

/* Merges the buckets of `histogram` into the coarser Prometheus buckets. A source bucket that
 * contains a bound is counted above that bound, so that no duration is underreported. */
static struct buckets downsample_histogram(const ls_histogram *histogram)
{
    struct buckets buckets = {.sum_ns = histogram->sum_ns};
    size_t source_index = 0;
    for (size_t i = 0; i <= FINITE_BUCKET_COUNT; i++) {
        size_t end = ls_histogram_get_index(bucket_bounds[i].ns) + (i == FINITE_BUCKET_COUNT);
        uint64_t count = 0;
        for (; source_index < end; source_index++)
            count += histogram->counts[source_index];
        buckets.counts[i] = count;
    }
    return buckets;
}

/* Within a span, the time until the next poll decreases linearly from the span's length to zero.
 * The returned `sum_ns` is in milliseconds, because nanoseconds would overflow. */
static struct buckets compute_lag_buckets(const ls_figures *loop)
{
    uint64_t cumulative_ns[FINITE_BUCKET_COUNT + 1] = {};
    double sum_ms = 0;
    for (size_t source_index = 0; source_index < LS_HISTOGRAM_BUCKETS; source_index++) {
        uint64_t count = loop->spans.counts[source_index];
        if (!count)
            continue;
        uint64_t span_ns = ls_histogram_get_midpoint(source_index);
        for (size_t i = 0; i <= FINITE_BUCKET_COUNT; i++)
            cumulative_ns[i] +=
                count * (span_ns < bucket_bounds[i].ns ? span_ns : bucket_bounds[i].ns);
        sum_ms += (double)count * ((double)span_ns / LS_NS_PER_US) * ((double)span_ns / 2e6);
    }
    struct buckets buckets = {.sum_ns = (uint64_t)sum_ms};
    for (uint64_t i = 0, previous_cumulative_us = 0; i <= FINITE_BUCKET_COUNT;
         previous_cumulative_us += buckets.counts[i++])
        buckets.counts[i] =
            (loop->idle_ns + cumulative_ns[i]) / LS_NS_PER_US - previous_cumulative_us;
    return buckets;
}

static void write_group_member(struct buffer *out, const struct metric_definition *metric,
                               const struct metrics *metrics, size_t member_index)
{
    const void *value = metric_get_value(metric, metrics, member_index);
    struct series series;
    struct buckets buckets;
    init_series(&series, metric->name, metric->labels);
    if (metric->group->label)
        append_label(&series, metric->group->label, metric->group->get_member_name(member_index));
    switch (metric->kind) {
    case COUNTER:
    case GAUGE:
        write_sample(out, &series, "", *(const uint64_t *)value, 0);
        break;
    case TIME_COUNTER:
    case TIME_GAUGE:
        write_sample(out, &series, "", *(const uint64_t *)value / LS_NS_PER_US, 6);
        break;
    case DISTRIBUTION:
        buckets = downsample_histogram(value);
        write_buckets(out, &series, &buckets, 9);
        break;
    case LAG:
        buckets = compute_lag_buckets(&metrics->loop);
        write_buckets(out, &series, &buckets, 3);
        break;
    case UTILIZATION:
        for (size_t i = 0; i < LOAD_WINDOW_COUNT; i++) {
            init_series(&series, metric->name, NULL);
            append_label(&series, "window", load_windows[i].name);
            write_sample(out, &series, "", get_utilization(metrics->loads[i]), 4);
        }
    }
}

static void write_metric_table(struct buffer *out, const struct metrics *metrics)
{
    static const char *const types[] = {[COUNTER] = "counter",      [GAUGE] = "gauge",
                                        [TIME_COUNTER] = "counter", [TIME_GAUGE] = "gauge",
                                        [LAG] = "histogram",        [DISTRIBUTION] = "histogram",
                                        [UTILIZATION] = "gauge"};
    for (const struct metric_definition *metric = metric_definitions;
         metric < metric_definitions + metric_definition_count; metric++) {
        if (metric->help)
            write_metric_header(out, metric->name, metric->help, types[metric->kind]);
        for (size_t member_index = 0; metric->name && member_index < metric->group->count;
             member_index++)
            write_group_member(out, metric, metrics, member_index);
    }
}

/* Returns true if the series for `route` and `status` is exported even when its count is 0.
 * Prometheus's rate() misses the increment with which a series first appears. */
static bool is_expected_status(const char *route, size_t status)
{
    if (strcmp(route, "/run/{name}") == 0)
        return status == 200 || status == 404 || status == 500 || status == 503 || status == 504;
    if (status == 202 || status == 400 || status == 422 || status == 503)
        return strcmp(route, "/jobs") == 0;
    return (status == 200 || status == 404) && strncmp(route, "/jobs", strlen("/jobs")) == 0;
}

static void write_response_counts(struct buffer *out, struct metrics_collector *collector)
{
    static const char name[] = "loopscope_http_requests_total";
    write_metric_header(out, name, "Replies on the main port.", "counter");
    for (size_t route = 0; route < MAX_ROUTES && collector->route_names[route]; route++) {
        uint64_t counts[HTTP_STATUS_COUNT] = {};
        for (const struct loop_counters *counters = collector->loops;
             counters < collector->loops + collector->worker_count; counters++) {
            for (size_t i = 0; i < HTTP_STATUS_COUNT; i++)
                counts[i] += __atomic_load_n(&counters->responses[route][i], __ATOMIC_RELAXED);
        }
        for (size_t i = 0; i < HTTP_STATUS_COUNT; i++) {
            if (!counts[i] &&
                !is_expected_status(collector->route_names[route], FIRST_HTTP_STATUS + i))
                continue;
            char code[MAX_UINT_DIGITS + 1];
            *write_uint(code, FIRST_HTTP_STATUS + i) = '\0';
            struct series series;
            init_series(&series, name, NULL);
            append_label(&series, "route", collector->route_names[route]);
            append_label(&series, "code", code);
            write_sample(out, &series, "", counts[i], 0);
        }
    }
}

static void write_job_durations(struct buffer *out, struct metrics_collector *collector)
{
    static const char name[] = "loopscope_job_duration_seconds";
    write_metric_header(out, name, "From a job's arrival to its end, for the first 100 names.",
                        "histogram");
    for (size_t slot = 0; slot < NAME_SLOT_COUNT; slot++) {
        /* Every status is exported for each name, even with a count of 0. See is_expected_status
         * for the reason. */
        const char *job_name = job_names_get(&collector->names, slot);
        for (size_t status = JOB_DONE; job_name && status < JOB_STATUS_COUNT; status++) {
            struct buckets buckets = sum_durations(collector, slot, status);
            struct series series;
            init_series(&series, name, NULL);
            append_label(&series, "name", job_name);
            append_label(&series, "status", job_status_names[status]);
            write_buckets(out, &series, &buckets, 9);
        }
    }
}

void write_prometheus(struct buffer *out, struct metrics_collector *collector)
{
    struct metrics_snapshot *snapshot = metrics_take_snapshot(collector, out->loop);
    if (!snapshot) {
        out->failed = true;
        return;
    }
    read_process_metrics(&snapshot->total->current.process);
    write_metric_table(out, &snapshot->total->current);
    write_response_counts(out, collector);
    write_job_durations(out, collector);
    free(snapshot);
}

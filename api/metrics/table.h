/* The table of metric definitions, from which both the JSON and the Prometheus format are
 * generated. */
#pragma once

#include "api/metrics/metrics.h"

enum metric_kind {
    COUNTER,
    GAUGE,
    TIME_COUNTER, /* nanoseconds, reported as microseconds in JSON and seconds in Prometheus */
    TIME_GAUGE,   /* nanoseconds, reported as seconds in both formats */
    DISTRIBUTION, /* an ls_histogram */
    LAG,          /* computed from `loop.spans` */
    UTILIZATION,  /* computed from `loads` */
};

/* The JSON object that contains a set of metrics. A group with a `label` has one JSON object and
 * one Prometheus series for each of its `count` members. */
struct metric_group {
    const char *key; /* NULL for the top level */
    const char *label;
    size_t count, stride;
    const char *(*get_member_name)(size_t index);
    bool is_per_loop;
};

struct metric_definition {
    const struct metric_group *group; /* a group's definitions must be contiguous */
    const char *key;                  /* NULL if the JSON format omits the metric */
    enum metric_kind kind;
    size_t offset; /* in struct metrics */
    const char *name;
    const char *help;   /* NULL if the previous definition has the same `name` */
    const char *labels; /* constant Prometheus labels, or NULL */
};

extern const struct metric_definition metric_definitions[];
extern const size_t metric_definition_count;

static inline const void *metric_get_value(const struct metric_definition *metric,
                                           const struct metrics *metrics, size_t member_index)
{
    return (const char *)metrics + metric->offset + member_index * metric->group->stride;
}

/* Returns the active fraction of `load`, in ten-thousandths. */
static inline uint64_t get_utilization(struct loop_load load)
{
    uint64_t total_ns = load.active_ns + load.idle_ns;
    return total_ns ? (uint64_t)(10000.0 * (double)load.active_ns / (double)total_ns + 0.5) : 0;
}

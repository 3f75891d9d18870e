/* The counters from which a server's metrics are read. */
#pragma once

#include "api/job/runner.h"
#include "api/metrics/durations.h"
#include "api/metrics/history.h"

enum { MAX_ROUTES = 16, FIRST_HTTP_STATUS = 200, HTTP_STATUS_COUNT = 400 };

/* Each counter has one writer, and any thread may read it. */
struct loop_counters {
    struct runner *runner;
    struct http_metrics http;
    uint64_t responses[MAX_ROUTES][HTTP_STATUS_COUNT];
    /* These two fields are unused in the admin loop's entry. */
    struct durations durations;
    struct history history;
};

struct metrics_collector {
    uint64_t started_ns, started_unix_ns;
    struct job_names names;
    const char *route_names[MAX_ROUTES]; /* unused entries are NULL */
    size_t worker_count;
    struct loop_counters loops[]; /* one for each worker, and then one for the admin loop */
};

/* Returns a collector with zeroed counters, or NULL on failure. The caller sets the start times and
 * each `runner`, and releases it with free. */
struct metrics_collector *metrics_collector_new(size_t worker_count);

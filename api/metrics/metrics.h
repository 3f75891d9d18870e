/* The metrics of one loop, or their sum over all loops. Every field consists of uint64_t values, so
 * two structs can be added or subtracted word by word. */
#pragma once

#include <loopscope.h>

#include "api/job/registry.h"

enum { LOAD_WINDOW_COUNT = 3 };

struct http_metrics {
    uint64_t connections, requests, rejected_jobs;
    ls_histogram latency;
};

struct loop_load {
    uint64_t active_ns, idle_ns;
};

struct metrics {
    ls_figures loop;
    struct http_metrics http;
    struct job_counts jobs;
    struct loop_load loads[LOAD_WINDOW_COUNT];
    uint64_t slow_callback_count, stalled_loop_count, stalled_ns;
    /* The remaining fields describe the whole server, and are 0 in the metrics of a single loop. */
    uint64_t uptime_ns, worker_count, memory_used_bytes, memory_limit_bytes, slow_log_bytes;
    struct process_metrics {
        uint64_t cpu_ns, resident_bytes, virtual_bytes, open_fds, max_fds, start_time_ns;
    } process;
};

/* The current metrics, and those of about HISTORY_SECONDS seconds ago. */
struct metrics_window {
    struct metrics current, previous;
};

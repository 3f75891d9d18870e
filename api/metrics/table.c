#include "api/metrics/table.h"

static const char *get_phase_name(size_t index)
{
    return ls_phase_name((ls_phase)index);
}

static const char *get_queue_name(size_t index)
{
    return ls_queue_get_name((ls_queue)index);
}

static const struct metric_group top_level = {.count = 1};
static const struct metric_group loop = {"loop", .count = 1, .is_per_loop = true};
static const struct metric_group phases = {
    "phases", "phase", LS_PHASE_COUNT, sizeof(ls_phase_metrics), get_phase_name, true};
static const struct metric_group queues = {
    "queues", "queue", LS_QUEUE_COUNT, sizeof(ls_queue_metrics), get_queue_name, true};
static const struct metric_group pool = {"thread_pool", .count = 1, .is_per_loop = true};
static const struct metric_group jobs = {"jobs", .count = 1, .is_per_loop = true};
static const struct metric_group http = {"http", .count = 1, .is_per_loop = true};
static const struct metric_group memory = {"memory", .count = 1};

#define OFFSET(field) offsetof(struct metrics, field)

/* clang-format off */
const struct metric_definition metric_definitions[] = {
    {&top_level, "uptime_s", TIME_GAUGE, OFFSET(uptime_ns), "loopscope_uptime_seconds",
     "Time since the server started.", NULL},
    {&top_level, "workers", GAUGE, OFFSET(worker_count), "loopscope_workers",
     "Job loops.", NULL},

    {&loop, "ticks", COUNTER, OFFSET(loop.ticks), "loopscope_loop_ticks_total",
     "Iterations of the loops.", NULL},
    {&loop, "active_us", TIME_COUNTER, OFFSET(loop.active_ns),
     "loopscope_loop_active_seconds_total",
     "Time in which the loops were not waiting for events.", NULL},
    {&loop, "idle_us", TIME_COUNTER, OFFSET(loop.idle_ns), "loopscope_loop_idle_seconds_total",
     "Time in which the loops were waiting for events.", NULL},
    {&loop, "utilization", UTILIZATION, OFFSET(loads), "loopscope_loop_utilization_ratio",
     "The active share of the loops' time, over a recent window.", NULL},
    {&loop, "lag_us", LAG, OFFSET(loop.spans), "loopscope_loop_lag_seconds",
     "How long an event would wait to be polled, with one observation each microsecond.", NULL},
    {&loop, NULL, GAUGE, OFFSET(stalled_loop_count), "loopscope_stalls",
     "Loops that have not polled for --slow-ms right now.", NULL},
    {&loop, NULL, TIME_GAUGE, OFFSET(stalled_ns), "loopscope_stall_seconds",
     "How long the longest stall in progress has lasted.", NULL},
    {&loop, NULL, COUNTER, OFFSET(slow_callback_count), "loopscope_slow_callbacks_total",
     "Callbacks and drains that took over --slow-ms.", NULL},

    {&phases, "callbacks", COUNTER, OFFSET(loop.phases[0].callbacks),
     "loopscope_phase_callbacks_total",
     "Callbacks run, without the nextTicks and microtasks that follow them.", NULL},
    {&phases, "time_us", TIME_COUNTER, OFFSET(loop.phases[0].time_ns),
     "loopscope_phase_seconds_total",
     "Active time in the phase.", NULL},
    {&phases, "tick_us", DISTRIBUTION, OFFSET(loop.phases[0].tick), "loopscope_phase_tick_seconds",
     "The phase's time in each tick in which it had work.", NULL},

    {&queues, "depth", GAUGE, OFFSET(loop.queues[0].depth), "loopscope_queue_depth",
     "Items that wait in the queue.", NULL},
    {&queues, "peak", GAUGE, OFFSET(loop.queues[0].peak), "loopscope_queue_peak_depth",
     "The greatest depth in about the last ten seconds.", NULL},
    {&queues, "total", COUNTER, OFFSET(loop.queues[0].total), "loopscope_queue_started_total",
     "Items that were dequeued to run.", NULL},
    {&queues, "run_us", TIME_COUNTER, OFFSET(loop.queues[0].run_ns),
     "loopscope_queue_run_seconds_total",
     "Time spent running items from the queue.", NULL},
    {&queues, "delay_us", DISTRIBUTION, OFFSET(loop.queues[0].delay),
     "loopscope_queue_delay_seconds",
     "From ready to start; sampled for next_tick and microtask.", NULL},

    {&pool, "size", GAUGE, OFFSET(loop.pool_size), "loopscope_thread_pool_size",
     "Pool threads.", NULL},
    {&pool, "busy", GAUGE, OFFSET(loop.pool_busy), "loopscope_thread_pool_busy",
     "Pool threads that are busy.", NULL},
    {&pool, "full_us", TIME_COUNTER, OFFSET(loop.pool_full_ns),
     "loopscope_thread_pool_full_seconds_total",
     "Time in which every thread of a loop's pool was busy.", NULL},

    {&jobs, "running", GAUGE, OFFSET(jobs.by_status[JOB_RUNNING]), "loopscope_jobs_running",
     "Jobs that were accepted and have not ended.", NULL},
    {&jobs, "done", COUNTER, OFFSET(jobs.by_status[JOB_DONE]), "loopscope_jobs_total",
     "Jobs that have ended.", "status=\"done\""},
    {&jobs, "failed", COUNTER, OFFSET(jobs.by_status[JOB_FAILED]), "loopscope_jobs_total",
     NULL, "status=\"failed\""},
    {&jobs, "cancelled", COUNTER, OFFSET(jobs.by_status[JOB_CANCELLED]), "loopscope_jobs_total",
     NULL, "status=\"cancelled\""},
    {&jobs, "rejected", COUNTER, OFFSET(http.rejected_jobs), "loopscope_jobs_rejected_total",
     "Jobs that were rejected before they ran.", NULL},
    {&jobs, "kept", GAUGE, OFFSET(jobs.retained), "loopscope_jobs_kept",
     "Results that wait to be fetched or to expire.", NULL},

    {&http, "connections", GAUGE, OFFSET(http.connections), "loopscope_http_connections",
     "Open connections to the main port.", NULL},
    {&http, "requests", COUNTER, OFFSET(http.requests), NULL, NULL, NULL},
    {&http, "latency_us", DISTRIBUTION, OFFSET(http.latency),
     "loopscope_http_request_duration_seconds",
     "From a request's arrival to its response, on the main port.", NULL},

    {&memory, "used_bytes", GAUGE, OFFSET(memory_used_bytes), "loopscope_memory_used_bytes",
     "Memory allocated for jobs, results and buffers.", NULL},
    {&memory, "limit_bytes", GAUGE, OFFSET(memory_limit_bytes), "loopscope_memory_limit_bytes",
     "The value of --max-memory-mb.", NULL},
    {&memory, "slow_log_bytes", GAUGE, OFFSET(slow_log_bytes), "loopscope_memory_slow_log_bytes",
     "The part of the used memory that the slow log retains, which is evicted when jobs need it.", NULL},

    {&top_level, NULL, TIME_COUNTER, OFFSET(process.cpu_ns), "process_cpu_seconds_total",
     "User and system CPU time.", NULL},
    {&top_level, NULL, GAUGE, OFFSET(process.resident_bytes), "process_resident_memory_bytes",
     "Resident memory.", NULL},
    {&top_level, NULL, GAUGE, OFFSET(process.virtual_bytes), "process_virtual_memory_bytes",
     "Virtual memory.", NULL},
    {&top_level, NULL, GAUGE, OFFSET(process.open_fds), "process_open_fds",
     "Open file descriptors.", NULL},
    {&top_level, NULL, GAUGE, OFFSET(process.max_fds), "process_max_fds",
     "The limit on file descriptors.", NULL},
    {&top_level, NULL, TIME_GAUGE, OFFSET(process.start_time_ns), "process_start_time_seconds",
     "When the process started, since the Unix epoch.", NULL},
};
/* clang-format on */

const size_t metric_definition_count = COUNT_OF(metric_definitions);

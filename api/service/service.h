/* The state that all loops share, and the state of each loop's worker. */
#pragma once

#include "api/job/runner.h"
#include "api/metrics/collector.h"
#include "api/service/program_cache.h"
#include "api/service/saved_jobs.h"

struct service_options {
    struct policy policy;
    unsigned worker_count, pool_size; /* `pool_size` is the thread count of each worker's pool */
    size_t max_memory_bytes, slow_log_length;
    const char *token; /* the bearer token, or NULL */
    bool is_loopback;
    int admin_port;
};

enum service_stage { SERVING, UNREADY, REJECTING };

/* A loop that handles requests. The admin port has its own worker, which runs no jobs. */
struct worker {
    struct service *service;
    ls_loop *loop;
    struct buffer out; /* each response body is written here and sent immediately */
    bool is_admin;

    struct loop_counters *counters;

    /* True while a job may have passed the check of `service->stage` without having started. */
    atomic_bool is_admitting;

    struct program_cache program_cache;

    ls_link subscribers; /* the clients of GET /events */
    atomic_uint subscriber_count, pending_event_count;

    struct runner runner;
};

struct service {
    struct service_options options;
    ls_budget budget;
    _Atomic enum service_stage stage;
    struct metrics_collector *metrics;
    struct simulator_pool *simulators;
    struct slow_log *slow_log;
    struct saved_jobs saved_jobs;
    struct worker *admin;
    struct worker workers[]; /* the workers that run jobs, followed by `admin` */
};

/* Creates a service with one loop for each worker. The caller runs the loops. Returns NULL and sets
 * errno on failure. */
struct service *service_new(const struct service_options *options);

/* Requires that no job and no loop is running. */
void service_free(struct service *service);

/* Any thread may call these three functions. */
uint64_t service_count_running_jobs(struct service *service);
uint64_t service_count_unfetched_results(struct service *service);
void service_cancel_jobs(struct service *service);

/* Records which jobs have recently occupied one loop's thread pool, to attribute waits for the
 * pool. Only that loop's thread may use the log, except through pool_log_copy_waits. */
#pragma once

#include <uv.h>

#include "api/trace/retention.h"
#include "api/trace/trace.h"

enum { MAX_BUSY_PERIODS = 64 };

/* An interval in which a job continuously had work in the pool. */
struct pool_busy_period {
    uint64_t job_number, start_ns, end_ns;
    uint64_t busy_ns, longest_ns; /* the sum over all threads, and the longest work item */
    uint32_t label;               /* of the longest work item */
};

/* The log's record of one work item in the pool. */
struct logged_work {
    ls_link link;
    /* The owner sets the next five fields before pool_log_begin_work. */
    uint64_t job_number;
    struct trace *trace;
    void (*get_blocker)(const struct logged_work *logged, struct blocker *blocker);
    const ls_work *work;
    uint32_t label;
    uint64_t recorded_until_ns;     /* its busy time is recorded up to this time */
    struct attributed_wait blocked; /* the job that filled the pool during its wait */
};

/* A wait for the pool, and the job that caused it. */
struct pool_wait {
    uint64_t end_ns, longest_ns;
    struct blocker blocker;
};

struct pool_log {
    unsigned pool_size;
    uint64_t slow_ns;     /* shorter waits are not attributed */
    ls_link pending_work; /* in queue order, which is also start order */
    struct pool_busy_period periods[MAX_BUSY_PERIODS];
    struct blocker blockers[MAX_BUSY_PERIODS];
    uv_mutex_t lock;
    /* The waits, one for each job. The two arrays are parallel to the retention's keys. */
    struct retention wait_retention;
    uint64_t wait_job_numbers[RETENTION_CAPACITY];
    struct blocker wait_blockers[RETENTION_CAPACITY];
};

/* `log` must be zeroed. Returns false on failure. */
bool pool_log_init(struct pool_log *log, unsigned pool_size, uint64_t slow_ns);

/* Records that work waited from `start_ns` to `end_ns` behind the job `job_number`. */
void pool_log_record_wait(struct pool_log *log, uint64_t job_number, const struct blocker *blocker,
                          uint64_t start_ns, uint64_t end_ns);

/* Any thread: fills `copies` with the waits that are retained at `now_ns`, newest first, and
 * returns their count. */
size_t pool_log_copy_waits(struct pool_log *log, uint64_t now_ns,
                           struct pool_wait copies[RETENTION_CAPACITY]);

/* Starts tracking `logged`. Call it after the work is queued. */
void pool_log_begin_work(struct pool_log *log, struct logged_work *logged);

/* Stops tracking `logged` and sets `logged->blocked`. Call it from the work's completion
 * callback. */
void pool_log_end_work(struct pool_log *log, struct logged_work *logged);

/* Stops tracking `logged`, whose completion callback will not run because its scope has stopped.
 * Sets `logged->blocked` if `needs_attribution` is true. */
void pool_log_cancel_work(struct pool_log *log, struct logged_work *logged, uint64_t now_ns,
                          bool needs_attribution);

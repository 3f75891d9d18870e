/* The callbacks and drains that blocked one loop for longer than --slow-ms. Only that loop's thread
 * adds records. */
#pragma once

#include <uv.h>

#include "api/trace/retention.h"
#include "api/trace/trace.h"

struct stall {
    uint64_t serial; /* starts at 1; 0 for a stall that is in progress */
    uint64_t start_ns, end_ns;
    uint64_t job_ns, off_cpu_ns; /* the time in the blocker's job, and the time off the CPU */
    ls_phase phase;
    ls_queue queue; /* LS_QUEUE_COUNT if the callback was not from a queue */
    struct blocker blocker;
    char stack[STACK_SIZE]; /* the current stack if in progress, or else the hottest; or "" */
};

struct stall_log {
    uv_mutex_t lock;
    uint64_t count;             /* including overwritten records */
    struct retention retention; /* grouped by queue */
    struct stall records[RETENTION_CAPACITY];
    /* The candidates for attribution: each stall that is longer than all later ones, oldest and
     * therefore longest first. No other stall can be the longest since a given time. Only the
     * loop's thread uses it. */
    struct buffer candidates;
};

/* Makes `blocker` a candidate for stall_log_find_blocker. */
void stall_log_add_blocker(struct stall_log *log, const ls_slow_span *span,
                           const struct blocker *blocker);

/* Adds a record that the metrics list. */
void stall_log_add_record(struct stall_log *log, const ls_slow_span *span,
                          const struct blocker *blocker, const char *stack);

/* Returns the blocker of the longest single stall since `from_ns`, or NULL if there is none. Sets
 * `blocked_ns` to the part of that stall after `from_ns`. Call it on the loop's thread. */
const struct blocker *stall_log_find_blocker(const struct stall_log *log, uint64_t from_ns,
                                             uint64_t *blocked_ns);

/* Any thread may call the functions below. */

uint64_t stall_log_get_count(struct stall_log *log);

/* Copies the record `serial` to `copy`. Returns false if it has been overwritten. */
bool stall_log_copy(struct stall_log *log, uint64_t serial, struct stall *copy);

/* Fills `serials` with those of the retained records, newest first, and returns their count. */
size_t stall_log_list_serials(struct stall_log *log, uint64_t now_ns,
                              uint64_t serials[RETENTION_CAPACITY]);

/* Returns the serial of the longest record after `after_serial`, or 0 if there is none. */
uint64_t stall_log_find_longest(struct stall_log *log, uint64_t after_serial);

/* Returns whether a record that is retained at `now_ns` is attributed to the job `job_id`. */
bool stall_log_has_job(struct stall_log *log, const char *job_id, uint64_t now_ns);

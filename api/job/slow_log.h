/* Retains results from all loops for later diagnosis: the slowest jobs, the latest failed jobs, and
 * the jobs that the stall logs list. Any thread may call these functions. The caller owns a
 * reference to each job that they return, and `loop` is the calling thread's. */
#pragma once

#include "api/job/job.h"

struct slow_log;

/* Returns a log that retains `ranking_capacity` jobs for each minute and as many failed jobs, or
 * NULL on allocation failure. If `ranking_capacity` is 0, it retains nothing. */
struct slow_log *slow_log_new(size_t ranking_capacity, size_t loop_count, size_t max_bytes);
void slow_log_free(struct slow_log *log, ls_loop *loop);

/* These two functions require the job's `verdict` and `ended_ns`. slow_log_accepts takes no
 * lock. */
bool slow_log_accepts(const struct slow_log *log, const struct job *job);
void slow_log_add(struct slow_log *log, struct job *job, size_t loop_number, ls_loop *loop);

struct job *slow_log_find(struct slow_log *log, struct text id);

/* Fills `jobs`, which must have slow_log_get_capacity elements, and returns the count. A job may
 * occur more than once. */
size_t slow_log_list(struct slow_log *log, struct job **jobs);
size_t slow_log_get_capacity(const struct slow_log *log);

size_t slow_log_get_bytes(struct slow_log *log);

/* These three functions remove results. slow_log_evict_one returns false if the log is empty. */
void slow_log_remove(struct slow_log *log, const struct job *job, ls_loop *loop);
bool slow_log_evict_one(struct slow_log *log, ls_loop *loop);
void slow_log_evict_expired(struct slow_log *log, uint64_t now_ns, ls_loop *loop);

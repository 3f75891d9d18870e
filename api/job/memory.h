/* The memory policy: what is evicted or rejected as usage approaches --max-memory-mb. In addition,
 * the core limits each account, and therefore each job, to a quarter of the budget and to no more
 * than remains free. */
#pragma once

#include "api/job/runner.h"

/* Returns whether there is enough free memory to accept a job, after evicting results if necessary.
 * `runner` is the calling thread's. */
bool memory_admits_job(struct runner *runner);

/* Reserves the memory that the program's estimate predicts for `job`. Returns false if that much is
 * not free now. */
bool memory_reserve_job(struct job *job);

/* Grows the capacity of the job's trace. Returns false if memory is nearly exhausted, and on
 * allocation failure. */
bool memory_grow_trace(struct job *job, struct runner *runner);

/* Releases the unused reservation of a finished job. If `is_retained` is true, also shrinks its
 * trace and output buffers to fit. */
void memory_release_unused(struct job *job, bool is_retained);

/* Returns how many bytes each of `loop_count` loops may buffer for incomplete requests. When memory
 * is nearly exhausted, the same limit applies to unsent responses. */
size_t memory_get_buffer_limit(const ls_budget *budget, size_t loop_count,
                               size_t max_request_bytes);
bool memory_is_nearly_exhausted(struct runner *runner);

size_t memory_get_slow_log_limit(const ls_budget *budget);
size_t memory_get_saved_job_limit(const ls_budget *budget);

/* Returns whether the budget allows `bytes` more for a cache. */
bool memory_can_cache(const struct runner *runner, size_t bytes);

/* Returns how long an unsent response stays in memory while its client reads nothing. */
uint32_t memory_get_send_timeout_seconds(const ls_budget *budget);

/* Returns the maximum number of upstream connections of `runner`, if each uses `bytes`. */
unsigned memory_get_upstream_connection_limit(const struct runner *runner, size_t bytes);

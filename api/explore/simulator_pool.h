/* A thread pool for jobs on the virtual clock, so that they do not block a job loop. */
#pragma once

#include "api/job/runner.h"

/* Returns NULL on allocation failure. Each thread starts when it is first needed. */
struct simulator_pool *simulator_pool_new(unsigned max_threads);

/* Requires that no job is queued or running. `pool` may be NULL. */
void simulator_pool_free(struct simulator_pool *pool);

/* Replaces job_start for a simulated job. The time that `job` is queued counts against its
 * deadline. */
void simulator_pool_submit(struct simulator_pool *pool, struct job *job);

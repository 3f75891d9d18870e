/* Runs a job on the virtual clock, as a single run, a replay or an exploration. */
#pragma once

#include "api/explore/search.h"

/* Returns false and sets `error` if the schedule in the settings of `job` cannot be parsed. */
bool validate_schedule(const struct job *job, struct request_error *error);

/* Runs the accepted `job` on the calling thread until it has a verdict. The caller then calls
 * job_publish. `deadline_ns` is a uv_hrtime value, and `on_progress` may be NULL. */
void simulate_job(struct job *job, uint64_t deadline_ns, search_progress *on_progress);

/* Returns whether the finished `job` failed because its schedule does not match its program. */
bool has_schedule_mismatch(const struct job *job);

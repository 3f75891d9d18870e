/* Collects the outcomes of an exploration's runs. */
#pragma once

#include "api/explore/simulation_run.h"
#include "api/job/exploration_result.h"

/* Returns a hash that is equal for runs with the same outcome. */
uint64_t hash_outcome(const struct job *job);

/* Returns the outcome with `hash`, or NULL. */
struct outcome *find_outcome(struct exploration_result *exploration, uint64_t hash);

/* Replaces `outcome`, which may be zero-initialized, with the outcome of `job`, the job of the last
 * run. On allocation failure, returns false and leaves `outcome` unchanged. */
bool capture_outcome(struct outcome *outcome, const struct simulation_run *run,
                     const struct job *job);

/* Adds the outcome of `job`, the job of the last run, to `exploration`, or replaces an equal
 * outcome if this run has a simpler schedule. Returns the stored outcome in both cases, and
 * otherwise NULL. */
struct outcome *record_outcome(struct exploration_result *exploration,
                               const struct simulation_run *run, const struct job *job);

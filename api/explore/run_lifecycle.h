/* Creates, executes and frees a simulation run. */
#pragma once

#include "api/explore/simulation_run.h"

/* Returns NULL on allocation failure. `deadline_ns` is a uv_hrtime value. */
struct simulation_run *simulation_run_new(struct job *owner, uint64_t deadline_ns);
void simulation_run_free(struct simulation_run *run);

/* Runs `job` until it has a verdict. `job` is the owner, or a new job of the same program. */
void simulation_run_execute(struct simulation_run *run, struct job *job);

enum run_mode { RUN_AND_RECORD, RUN_RANDOM, RUN_AS_REPLAY };

/* Runs a new job of the owner's program. Returns the finished job, which the caller releases, or
 * NULL on interruption or allocation failure. */
struct job *simulation_run_execute_new_job(struct simulation_run *run, struct schedule schedule,
                                           enum run_mode mode);

/* Makes the nondeterministic choices of a simulation run, and records them. */
#pragma once

#include "api/explore/simulation_run.h"

/* Call these before and after each run. `run->job` must be set. `get_stop_kind` is preserved. */
void oracle_begin(struct simulation_run *run);
void oracle_end(struct simulation_run *run);

uint32_t oracle_pick_branch(struct execution *execution, uint32_t count, uint32_t label);
void oracle_block(struct execution *execution, const struct blocking_call *call);

/* Returns whether clock reading `number` is a LATE_READING. A random run makes it one only if
 * `starts_variable` is true, which means that the reading starts a time variable. */
bool oracle_choose_late_reading(struct simulation_run *run, uint32_t number, uint32_t label,
                                bool starts_variable);

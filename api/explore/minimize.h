/* Reduces the schedule of an outcome to the deviations that the outcome requires. */
#pragma once

#include "api/explore/simulation_run.h"

/* `outcome` must be that of the last run. It is replaced by each run that produces the same outcome
 * with fewer deviations. Stops early on interruption and on allocation failure. */
void minimize_schedule(struct simulation_run *run, struct outcome *outcome);

/* Finds the margin of a complete search: the shortest stall longer than the jitter that produces an
 * outcome which the search has not found. */
#pragma once

#include "api/explore/simulation_run.h"

/* Sets `margin` in the owner's exploration result. It executes about twice as many runs as the
 * search, which are not counted, and stops by `deadline_ns`, a uv_hrtime value. */
void find_margin(struct simulation_run *run, uint64_t deadline_ns);

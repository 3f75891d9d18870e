/* Runs a job under one schedule after another, until all are covered or the run limit is
 * reached. */
#pragma once

#include "api/explore/simulation_run.h"
#include "api/job/exploration_result.h"

/* Reports the progress so far. It is called before each counted run. */
typedef void search_progress(const struct exploration_result *exploration);

/* Fills the exploration result of `run->owner`. `on_progress` may be NULL. */
void search_schedules(struct simulation_run *run, search_progress *on_progress);

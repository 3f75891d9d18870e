/* Ops that read files, use the pool or make requests. */
#pragma once

#include "api/steps/plan.h"

step_runner run_read_sync;
step_scheduler schedule_work, schedule_read, schedule_request;
void abort_request(struct scheduled_step *scheduled);

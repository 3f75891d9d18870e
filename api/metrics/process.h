#pragma once

#include "api/metrics/metrics.h"

/* Reads the standard process_* metrics into `process`, except `start_time_ns`. A value that cannot
 * be read stays 0. */
void read_process_metrics(struct process_metrics *process);

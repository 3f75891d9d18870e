/* Runs a job on the virtual clock in the foreground of a command. */
#pragma once

#include "api/job/job.h"
#include "server/options.h"

/* Replaces job_start: runs `job` on the calling thread, and publishes its result. An exploration
 * prints its progress, and SIGINT ends it with the outcomes found so far. */
void simulate_in_foreground(struct job *job, const char *path, const struct options *options);

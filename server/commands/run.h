/* The command `run`: runs the job in one file, without a server. */
#pragma once

#include "server/options.h"

/* Returns the process's exit status. */
int run_job_file(struct options *options);

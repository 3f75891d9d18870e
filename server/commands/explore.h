/* The command `explore`: lists the outcomes of the job in each file, without a server. */
#pragma once

#include "server/options.h"

/* Returns the process's exit status. */
int explore_job_files(struct options *options);

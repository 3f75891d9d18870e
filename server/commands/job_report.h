/* Reports the result of a command's job, as output and as an exit status. */
#pragma once

#include "api/job/job.h"
#include "api/report/formats.h"

/* Prints the result of `job` to standard output in `format`. If `format` is NULL, prints only its
 * unsupported calls and its error, to standard error. Overwrites `out`. Prints an error and returns
 * false on allocation failure. */
bool print_job_report(const struct job *job, const struct format *format, struct buffer *out);

/* Returns the exit status for `job`. If `requires_same`, an exploration also fails when it has more
 * than one conclusive outcome. */
int get_job_exit_status(const struct job *job, bool requires_same);

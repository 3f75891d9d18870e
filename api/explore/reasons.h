/* Formats the deviations of a run as sentences. */
#pragma once

#include "api/explore/simulation_run.h"

/* Appends the reasons of the last run to `out`, in the format that `enum outcome_text`
 * documents. */
void write_reasons(struct buffer *out, const struct simulation_run *run,
                   const struct result *result);

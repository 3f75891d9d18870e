/* A job's settings in the query of POST /jobs. */
#pragma once

#include "api/job/source.h"

/* Applies the settings in `query` to `source`, and allocates their strings in `scratch`. Ignores
 * other keys. Returns false and sets `error` on failure. */
bool read_settings(struct text query, struct source *source, ls_arena *scratch,
                   const struct policy *policy, struct request_error *error);

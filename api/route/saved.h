#pragma once

#include "api/route/exchange.h"

/* Returns the saved job whose name follows `prefix` in `request->path`, with a new reference to its
 * program. Responds with 404 and returns NULL if there is no such job. */
const struct saved_job *find_saved_job(struct exchange *exchange, const struct request *request,
                                       const char *prefix);

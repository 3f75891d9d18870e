/* Dispatches a job to the loop that runs it, and its result to the loop that owns the
 * connection. */
#pragma once

#include "api/report/formats.h"
#include "api/route/exchange.h"

/* The form of the response that the client requested. */
struct response_options {
    const struct format *format;
    /* If true, the HTTP status reflects the job's status. Otherwise it is 200. */
    bool has_outcome_status;
};

/* Takes ownership of the caller's reference to `job`, starts the job, and responds to
 * `exchange`. */
void launch_job(struct exchange *exchange, struct job *job, struct response_options options);

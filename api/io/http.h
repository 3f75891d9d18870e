/* Performs a request with libcurl, for the implementations of backend.h. Both functions return
 * false on allocation failure. */
#pragma once

#include "api/io/io.h"

/* Starts the transfer on the execution's loop. */
bool http_start_transfer(struct http_request *request, const char *url, struct http_stream *stream);

/* Blocks until the whole response has arrived, or the execution must stop. */
bool http_perform_transfer(struct http_request *request, const char *url,
                           struct http_stream *stream);

/* The headers that an execution adds to a request, as "name:value" lines that each end in a line
 * feed. */
#pragma once

#include <curl/curl.h>

#include "api/job/request_error.h"

/* Rejects oversized and malformed `headers`, and any that could change a request's destination or
 * framing. */
bool check_headers(struct text headers, struct request_error *error);

/* Appends `headers`, which must have passed check_headers, to `*list`, and adds their number to
 * `*count`. Returns false on allocation failure. */
bool build_header_list(struct text headers, struct curl_slist **list, size_t *count);

/* Writes a response's status line and headers. */
#pragma once

#include <time.h>

#include "api/route/exchange.h"

enum { RESPONSE_HEAD_SIZE = 1024 };

/* Caches the Date header, which is formatted at most once per second. */
struct date_cache {
    time_t second;
    size_t length;
    char line[48];
};

/* Writes the head of `response` to `out`, and returns a pointer past its end. `connection` is the
 * value of the Connection header, or NULL to omit it. */
char *write_response_head(char out[RESPONSE_HEAD_SIZE], const struct response *response,
                          const char *connection, struct date_cache *date);

static inline bool status_has_body(int status)
{
    return status != 204 && status != 205 && status != 304;
}

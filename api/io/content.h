/* A buffer for the bytes of a file read or an HTTP response, until the execution consumes them. */
#pragma once

#include "api/job/execution.h"

/* Set `execution` and zero the other fields. Any thread may append, but only one at a time. The
 * capacity is charged to the execution immediately, because results can accumulate while the loop
 * is blocked. */
struct content {
    struct execution *execution;
    char *bytes;
    size_t length, capacity;
    /* If true, the content is incomplete, and its consumer must stop the execution. */
    bool allocation_failed;
};

/* Returns false on allocation failure. If `content` is NULL, the bytes are discarded. */
bool content_append(struct content *content, const char *bytes, size_t length);

static inline struct text content_get_text(const struct content *content)
{
    return (struct text){content->length ? content->bytes : "", content->length};
}

void content_free(struct content *content);

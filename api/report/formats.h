/* The values of `?format=` for a job. */
#pragma once

#include "api/report/result.h"

struct format {
    /* If `content_type` is NULL, the content type of the job's language applies. */
    const char *name, *content_type;
    void (*write)(struct buffer *out, const struct result *result, uint64_t now_ns);
    bool needs_result; /* if false, the job does not have to run */
};

static inline const char *format_get_content_type(const struct format *format,
                                                  const struct result *result)
{
    return format->content_type ? format->content_type : result->program->language->content_type;
}

/* The JSON format without the trace. */
extern const struct format brief_format;

/* Returns the format called `name`, the default format if `name.bytes` is NULL, or NULL if `name`
 * is unknown. */
const struct format *find_format(struct text name);

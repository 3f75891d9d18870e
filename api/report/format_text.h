/* Formatting functions that the text reports share. */
#pragma once

#include "api/trace/trace.h"

enum { MS_SIZE = MAX_UINT_DIGITS + 2 };

/* Formats `ns` as milliseconds, always with three decimal places so that columns align. */
struct text format_ms(char out[MS_SIZE], uint64_t ns);
void append_ms(struct buffer *out, const char *prefix, uint64_t ns);

/* Appends a space and `name` in parentheses, unless `name` is NULL. */
void append_job_name(struct buffer *out, const char *name);

/* Appends " by " and the source location and job of `attribution`, or the server if it has no
 * job. */
void append_attribution(struct buffer *out, const struct attribution *attribution);

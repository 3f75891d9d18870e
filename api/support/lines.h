/* Lines of text that are stored as JSON array elements, each followed by a comma. Nearly all output
 * is sent in this format, so a program quotes its lines once, and executions and responses only
 * copy them. */
#pragma once

#include "api/support/buffer.h"

struct lines {
    struct text quoted;
    uint32_t count;
    uint32_t text_bytes; /* the total length of the lines before quoting */
};

enum { LINE_END_BYTES = 2 }; /* the closing quote and the comma */

void append_quoted_line(struct buffer *out, struct text line);

/* Removes the first line from `quoted`, which must not be empty, and returns it with its quotes and
 * its comma. */
struct text lines_take_line(struct text *quoted);

/* Removes the next segment from `content`, which is initially a result of lines_strip_quotes.
 * Returns either a span without escapes, or one escaped character that it decodes into `decoded`.
 * Returns an absent text if `content` is empty. */
struct text lines_take_segment(struct text *content, char decoded[4]);

static inline struct text lines_strip_quotes(struct text line)
{
    return (struct text){line.bytes + 1, line.length - 1 - LINE_END_BYTES};
}

/* Appends the quoted `line` without its quotes, escaped for a terminal. */
void append_unquoted_line(struct buffer *out, struct text line);

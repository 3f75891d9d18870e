/* Finds source locations in the text of a JSON job, for error messages. */
#pragma once

#include "api/job/request_error.h"

struct text_position {
    uint32_t line, column; /* Both start at 1, and `column` counts characters. */
};

struct text_position get_text_position(struct text body, const char *cursor);

static inline const char *skip_whitespace(const char *cursor, const char *end)
{
    while (cursor < end &&
           (*cursor == ' ' || *cursor == '\n' || *cursor == '\r' || *cursor == '\t'))
        cursor++;
    return cursor;
}

/* Returns the closing quote of the string that starts at `quote`, or the end of the line if the
 * string is unterminated. */
const char *find_string_end(const char *quote, const char *end);

/* Sets the line and column of `error` to those of the value at its JSON Pointer, or of the nearest
 * enclosing value. `body` must be valid JSON. */
void locate_error(struct request_error *error, struct text body);

/* Writes JSON directly to a buffer, without building a tree. The functions insert the commas. */
#pragma once

#include "api/support/buffer.h"

enum { JS_NUMBER_SIZE = 32 };

/* Begins an array element: appends a comma unless it is the first one. */
static inline void json_begin_item(struct buffer *out)
{
    if (out->length && out->bytes[out->length - 1] != '{' && out->bytes[out->length - 1] != '[')
        append_string(out, ",");
}

/* Begins an object member. `key` is not escaped, so it must not need escaping. */
static inline void json_write_key(struct buffer *out, const char *key)
{
    json_begin_item(out);
    append_string(out, "\"");
    append_string(out, key);
    append_string(out, "\":");
}

static inline void json_write_uint(struct buffer *out, const char *key, uint64_t number)
{
    json_write_key(out, key);
    append_uint(out, number);
}

/* Appends `string`, which must be valid UTF-8, as a JSON string. Appends null if it is NULL. */
void append_json_string(struct buffer *out, const char *string);

static inline void json_write_string(struct buffer *out, const char *key, const char *string)
{
    json_write_key(out, key);
    append_json_string(out, string);
}

/* Writes the finite `number` to `out` as JavaScript formats it, followed by a NUL. */
void format_js_number(char out[JS_NUMBER_SIZE], double number);

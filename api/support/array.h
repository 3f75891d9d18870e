/* These macros use a struct buffer as a dynamic array of `type`. */
#pragma once

#include "api/support/buffer.h"

#define ARRAY_ITEMS(buffer, type) ((type *)(void *)(buffer).bytes)
#define ARRAY_COUNT(buffer, type) ((uint32_t)((buffer).length / sizeof(type)))

/* Appends one element. Does nothing if `buffer.failed` is set. */
#define ARRAY_PUSH(buffer, type, ...) \
    append_text(&(buffer), (struct text){(const char *)(type[]){__VA_ARGS__}, sizeof(type)})

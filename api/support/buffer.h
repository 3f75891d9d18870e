/* A growable byte buffer. An allocation failure sets `failed`, after which appends do nothing, so a
 * writer checks `failed` only once, at the end. */
#pragma once

#include <loopscope/memory.h>

#include "api/support/text.h"

enum { MAX_UINT_DIGITS = 20 };

/* Initialize it with `{.loop = loop}`. Its memory is charged to that loop's budget. */
struct buffer {
    ls_loop *loop;
    char *bytes;
    size_t length, capacity;
    bool failed;
    ls_account *account; /* is also charged for the memory; may be NULL */
};

/* Grows the capacity to more than `length + extra_bytes`. Returns false if `failed` is then set. */
[[gnu::cold]] bool buffer_grow(struct buffer *buffer, size_t extra_bytes);

/* Sets the capacity to `capacity`, which must exceed the length. On allocation failure, returns
 * false and leaves the buffer unchanged. */
bool buffer_resize(struct buffer *buffer, size_t capacity);
void buffer_free(struct buffer *buffer);

/* Empties the buffer and clears `failed`. Frees the memory only if the buffer had failed or its
 * capacity exceeds 256 KiB. */
void buffer_reset(struct buffer *buffer);

/* Returns a pointer at which up to `size` bytes can be written, or NULL if the buffer has failed.
 * Pass the end of the written bytes to buffer_commit. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    bool fits =
        (buffer->capacity - buffer->length > size && !buffer->failed) || buffer_grow(buffer, size);
    return fits ? buffer->bytes + buffer->length : NULL;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->bytes);
}

static inline struct text buffer_get_text(const struct buffer *buffer)
{
    return (struct text){buffer->bytes, buffer->length};
}

/* The write functions require enough capacity at `out`. They write no NUL, and return the end of
 * what they wrote. */
static inline char *write_text(char *out, struct text text)
{
    return (char *)memcpy(out, text.bytes, text.length) + text.length;
}

static inline char *write_string(char *out, const char *string)
{
    return write_text(out, text_from_string(string));
}

/* The slow path of write_uint. Requires `number` >= 10. */
char *write_digits(char *out, uint64_t number);

static inline char *write_uint(char *out, uint64_t number)
{
    if (number >= 10)
        return write_digits(out, number);
    *out = (char)('0' + number);
    return out + 1;
}

static inline void append_text(struct buffer *buffer, struct text text)
{
    char *out = text.length ? buffer_reserve(buffer, text.length) : NULL;
    if (out)
        buffer_commit(buffer, write_text(out, text));
}

static inline void append_string(struct buffer *buffer, const char *string)
{
    append_text(buffer, text_from_string(string));
}

void append_uint(struct buffer *buffer, uint64_t number);

/* Appends `number` / 10^`decimals` in decimal notation, without trailing zeros. */
void append_decimal(struct buffer *buffer, uint64_t number, unsigned decimals);

void append_spaces(struct buffer *buffer, size_t count);

[[gnu::format(printf, 2, 3)]] void append_format(struct buffer *buffer, const char *format, ...);

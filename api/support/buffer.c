#include "api/support/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MIN_CAPACITY = 512, MAX_RETAINED_CAPACITY = 256 * 1024 };

static char *reallocate(struct buffer *buffer, size_t capacity)
{
    if (!buffer->account)
        return ls_realloc(buffer->loop, buffer->bytes, capacity);
    size_t extra_bytes = capacity > buffer->capacity ? capacity - buffer->capacity : 0;
    if (!ls_account_charge(buffer->loop, buffer->account, extra_bytes))
        return NULL;
    char *bytes = realloc(buffer->bytes, capacity);
    ls_account_uncharge(buffer->loop, buffer->account,
                        bytes ? buffer->capacity + extra_bytes - capacity : extra_bytes);
    return bytes;
}

bool buffer_resize(struct buffer *buffer, size_t capacity)
{
    char *bytes = reallocate(buffer, capacity);
    if (bytes) {
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    return bytes != NULL;
}

bool buffer_grow(struct buffer *buffer, size_t extra_bytes)
{
    size_t capacity = buffer->capacity + buffer->capacity / 2 + MIN_CAPACITY;
    if (capacity <= buffer->length + extra_bytes)
        capacity = buffer->length + extra_bytes + 1;
    buffer->failed = buffer->failed || !buffer_resize(buffer, capacity);
    return !buffer->failed;
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->account) {
        ls_account_uncharge(buffer->loop, buffer->account, buffer->capacity);
        free(buffer->bytes);
    } else if (buffer->bytes) {
        ls_free(buffer->loop, buffer->bytes);
    }
    *buffer = (struct buffer){.loop = buffer->loop, .account = buffer->account};
}

void buffer_reset(struct buffer *buffer)
{
    if (buffer->failed || buffer->capacity > MAX_RETAINED_CAPACITY)
        buffer_free(buffer);
    buffer->length = 0;
}

static char *write_digit_pair(char *out, uint64_t number)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    return write_text(out, (struct text){&pairs[number * 2], 2});
}

char *write_digits(char *out, uint64_t number)
{
    if (number < 100)
        return write_digit_pair(out, number);
    uint64_t hundreds = number / 100;
    return write_digit_pair(write_uint(out, hundreds), number - hundreds * 100);
}

void append_uint(struct buffer *buffer, uint64_t number)
{
    char *out = buffer_reserve(buffer, MAX_UINT_DIGITS);
    if (out)
        buffer_commit(buffer, write_uint(out, number));
}

void append_decimal(struct buffer *buffer, uint64_t number, unsigned decimals)
{
    uint64_t unit = 1;
    for (unsigned i = 0; i < decimals; i++)
        unit *= 10;
    char *out = buffer_reserve(buffer, (size_t)2 * MAX_UINT_DIGITS);
    if (!out)
        return;
    out = write_uint(out, number / unit);
    if (number % unit) {
        char *point = out;
        /* Adding `unit` preserves leading zeros. The point then overwrites the extra digit. */
        out = write_uint(out, unit + number % unit);
        *point = '.';
        while (out[-1] == '0')
            out--;
    }
    buffer_commit(buffer, out);
}

void append_spaces(struct buffer *buffer, size_t count)
{
    char *out = buffer_reserve(buffer, count);
    if (out)
        buffer_commit(buffer, (char *)memset(out, ' ', count) + count);
}

void append_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t reserved_bytes = 128;;) {
        char *out = buffer_reserve(buffer, reserved_bytes);
        if (!out)
            return;
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(out, reserved_bytes + 1, format, arguments);
        va_end(arguments);
        if (length <= reserved_bytes) {
            buffer_commit(buffer, out + length);
            return;
        }
        reserved_bytes = length;
    }
}

/* Buffers the bytes of a connection that could not be processed on arrival. */
#pragma once

#include "api/support/buffer.h"

/* The bytes allocated by all input buffers of one loop, and their limit. */
struct input_quota {
    size_t used, limit;
};

/* The caller initializes `quota` and the `loop` of both buffers. */
struct input {
    struct buffer buffer;
    size_t start; /* the offset of the first unconsumed byte */
    struct input_quota *quota;
    struct buffer arrivals; /* the arrival time of each segment */
    size_t total_bytes;     /* the count of bytes ever appended */
};

static inline size_t input_get_length(const struct input *input)
{
    return input->buffer.length - input->start;
}

/* Requires that `input` is not empty. */
static inline char *input_get_bytes(const struct input *input)
{
    return input->buffer.bytes + input->start;
}

/* Appends `bytes`. Returns false if the quota is exceeded, or on allocation failure. */
bool input_append(struct input *input, struct text bytes, uint64_t arrived_ns);

/* Returns the time by which all but the last `remaining_bytes` had arrived. Discards the arrival
 * times of earlier segments. */
uint64_t input_take_arrival_ns(struct input *input, size_t remaining_bytes);

/* Shrinks `input` to `rest`, which must lie within it. */
void input_shrink_to(struct input *input, struct text rest);

void input_clear(struct input *input);

#include "server/input.h"

enum { QUOTA_EXEMPT_BYTES = 2 * 1024 }; /* what each connection may buffer despite the quota */

struct arrival {
    size_t end; /* the input's `total_bytes` after this segment */
    uint64_t time_ns;
};

static size_t get_allocated_bytes(const struct input *input)
{
    return input->buffer.capacity + input->arrivals.capacity;
}

bool input_append(struct input *input, struct text bytes, uint64_t arrived_ns)
{
    struct buffer *buffer = &input->buffer;
    struct input_quota *quota = input->quota;
    if (input->start) {
        memmove(buffer->bytes, input_get_bytes(input), input_get_length(input));
        buffer->length = input_get_length(input);
        input->start = 0;
    }
    size_t required_capacity = buffer->length + bytes.length;
    if (required_capacity > buffer->capacity && required_capacity > QUOTA_EXEMPT_BYTES &&
        quota->used > quota->limit)
        return false;
    struct arrival arrival = {input->total_bytes + bytes.length, arrived_ns};
    quota->used -= get_allocated_bytes(input);
    append_text(&input->arrivals, (struct text){(const char *)&arrival, sizeof arrival});
    if (!input->arrivals.failed)
        append_text(buffer, bytes);
    quota->used += get_allocated_bytes(input);
    input->total_bytes = arrival.end;
    return !buffer->failed && !input->arrivals.failed;
}

uint64_t input_take_arrival_ns(struct input *input, size_t remaining_bytes)
{
    struct buffer *arrivals = &input->arrivals;
    const struct arrival *first = (void *)arrivals->bytes;
    const struct arrival *last = (struct arrival *)(void *)(arrivals->bytes + arrivals->length) - 1;
    while (first < last && first->end < input->total_bytes - remaining_bytes)
        first++;
    uint64_t time_ns = first->time_ns;
    arrivals->length = (size_t)(last + 1 - first) * sizeof *first;
    memmove(arrivals->bytes, first, arrivals->length);
    return time_ns;
}

void input_shrink_to(struct input *input, struct text rest)
{
    input->start = (size_t)(rest.bytes - input->buffer.bytes);
    input->buffer.length = input->start + rest.length;
    if (!rest.length)
        input_clear(input);
}

void input_clear(struct input *input)
{
    input->quota->used -= get_allocated_bytes(input);
    input->start = 0;
    buffer_free(&input->buffer);
    buffer_free(&input->arrivals);
}

#include "api/trace/output.h"

#include <limits.h>
#include <unistr.h>

#include "api/support/escape.h"

static bool has_capacity(const struct output *output, size_t line_count, size_t text_bytes)
{
    return !output->dropped_line_count && output->line_count + line_count <= MAX_OUTPUT_LINES &&
           output->text_bytes + text_bytes <= MAX_OUTPUT_BYTES;
}

/* Counts what was appended after `previous_length`. On allocation failure, removes it instead and
 * returns false. */
static bool commit_lines(struct output *output, size_t previous_length, uint32_t line_count,
                         size_t text_bytes)
{
    if (output->lines.failed) {
        output->lines.length = previous_length;
        return false;
    }
    output->line_count += line_count;
    output->text_bytes += (uint32_t)text_bytes;
    return true;
}

static bool try_append_lines(struct output *output, const struct lines *lines)
{
    size_t length = output->lines.length;
    if (!has_capacity(output, lines->count, lines->text_bytes))
        return false;
    append_text(&output->lines, lines->quoted);
    return commit_lines(output, length, lines->count, lines->text_bytes);
}

/* Appends as many of `lines` as fit. */
[[gnu::cold]] static void append_lines_to_limit(struct output *output, const struct lines *lines)
{
    uint32_t remaining = lines->count;
    for (struct text rest = lines->quoted; remaining && !output->dropped_line_count; remaining--) {
        struct lines line = {lines_take_line(&rest), .count = 1};
        char decoded[4];
        for (struct text content = lines_strip_quotes(line.quoted); content.length;)
            line.text_bytes += (uint32_t)lines_take_segment(&content, decoded).length;
        output->dropped_line_count += !try_append_lines(output, &line);
    }
    output->dropped_line_count += remaining;
}

/* Hashes byte by byte, so that the hash does not depend on how the output is split into writes. */
[[gnu::cold]] static void update_hash(struct output *output, struct text text, int fd)
{
    for (size_t i = 0; i < text.length; i++)
        output->hash = mix_hash(output->hash, (uint8_t)text.bytes[i] | (uint64_t)fd << CHAR_BIT);
}

void output_hash_invalid_utf8(struct output *output, struct text bytes)
{
    if (output->is_hashed && u8_check((const uint8_t *)bytes.bytes, bytes.length))
        update_hash(output, bytes, 0);
}

void output_append_lines(struct output *output, const struct lines *lines)
{
    if (output->is_hashed)
        update_hash(output, lines->quoted, 1);
    if (!try_append_lines(output, lines))
        append_lines_to_limit(output, lines);
}

static bool start_line(struct output *output, struct text text)
{
    size_t length = output->lines.length;
    if (!has_capacity(output, 1, text.length))
        return false;
    append_quoted_line(&output->lines, text);
    return commit_lines(output, length, 1, text.length);
}

static bool extend_line(struct output *output, struct text text)
{
    struct buffer *lines = &output->lines;
    size_t length = lines->length;
    if (!has_capacity(output, 0, text.length))
        return false;
    lines->length -= LINE_END_BYTES;
    append_escaped(lines, text, ESCAPE_QUOTED);
    append_string(lines, "\",");
    if (lines->failed)
        write_string(lines->bytes + length - LINE_END_BYTES, "\",");
    return commit_lines(output, length, 0, text.length);
}

/* A line that a limit truncates also counts as dropped. */
static void append_segment(struct output *output, struct text segment, bool ends_line)
{
    bool is_stored =
        output->is_line_open ? extend_line(output, segment) : start_line(output, segment);
    output->dropped_line_count += !is_stored && !output->is_dropping_line;
    output->is_dropping_line = !is_stored && !ends_line;
    output->is_line_open = is_stored && !ends_line;
}

void output_write(struct output *output, struct text text, int fd)
{
    if (output->is_hashed)
        update_hash(output, text, fd);
    for (const char *start = text.bytes, *end = start + text.length; start < end;) {
        const char *line_feed = memchr(start, '\n', (size_t)(end - start));
        size_t length = (size_t)((line_feed ? line_feed : end) - start);
        append_segment(output, (struct text){start, length}, line_feed != NULL);
        start = line_feed ? line_feed + 1 : end;
    }
}

void output_add_stack(struct output *output, ls_arena *arena, const char *frames)
{
    size_t size = sizeof(struct output_stack) + strlen(frames) + 1;
    uint32_t line_count = output->line_count - (output->last_stack ? output->last_stack->end : 0);
    if (!line_count)
        return;
    /* A report repeats the stack for each line, so the limit counts it that often. */
    size_t total_bytes = output->stack_bytes + size * line_count;
    struct output_stack *stack =
        total_bytes <= MAX_OUTPUT_BYTES ? ls_arena_alloc(arena, size) : NULL;
    output->records_stacks = stack != NULL;
    if (!stack)
        return;
    *stack = (struct output_stack){.end = output->line_count};
    stpcpy(stack->frames, frames);
    *(output->last_stack ? &output->last_stack->next : &output->first_stack) = stack;
    output->last_stack = stack;
    output->stack_bytes = (uint32_t)total_bytes;
}

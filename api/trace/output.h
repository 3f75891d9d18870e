/* The lines that a job has printed, up to the output limits. */
#pragma once

#include <loopscope/arena.h>

#include "api/support/lines.h"

enum { MAX_OUTPUT_LINES = 10000, MAX_OUTPUT_BYTES = 1024 * 1024 };

/* The call stack that printed the lines from the previous record's `end` up to this one's. */
struct output_stack {
    struct output_stack *next;
    uint32_t end;
    char frames[];
};

struct output {
    struct buffer lines; /* in the format of api/support/lines.h */
    uint32_t line_count, text_bytes;
    uint64_t dropped_line_count; /* lines that exceeded a limit */
    uint64_t hash; /* of all that was written, dropped lines included, if `is_hashed` */
    struct output_stack *first_stack, *last_stack;
    uint32_t stack_bytes;
    bool is_hashed;
    bool records_stacks;   /* a language that has call stacks should call output_add_stack */
    bool is_line_open;     /* the last line has no line feed yet */
    bool is_dropping_line; /* a dropped line has no line feed yet */
};

/* The next two functions set `output->lines.failed` on allocation failure, and keep the lines that
 * were complete before it. */

/* Appends `lines`, or counts those that exceed a limit as dropped. */
void output_append_lines(struct output *output, const struct lines *lines);

/* Appends UTF-8 `text`, in which a line feed ends a line. `fd` is 1 or 2. */
void output_write(struct output *output, struct text text, int fd);

/* Call it with bytes that are about to be written as text. Decoding maps every invalid sequence to
 * U+FFFD, so this adds them to the hash, where they still distinguish two outputs. */
void output_hash_invalid_utf8(struct output *output, struct text bytes);

/* Records `frames` as the call stack of the lines that have started since the last call. Clears
 * `records_stacks` at the size limit, and on allocation failure in `arena`. */
void output_add_stack(struct output *output, ls_arena *arena, const char *frames);

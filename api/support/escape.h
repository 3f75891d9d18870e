#pragma once

#include "api/support/buffer.h"

enum escape_mode {
    ESCAPE_PLAIN,
    ESCAPE_QUOTED, /* for the inside of a double-quoted JSON or JavaScript string */
};

/* Appends `text`, which must be valid UTF-8. Escapes control characters, line and paragraph
 * separators and bidirectional controls, which could affect a terminal or reorder a line. */
void append_escaped(struct buffer *out, struct text text, enum escape_mode mode);

/* Appends a space and `word`, quoted as one word for a POSIX shell if necessary. */
void append_shell_word(struct buffer *out, const char *word);

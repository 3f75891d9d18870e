/* Request errors for invalid scripts. Each reject_ function sets `error` and returns false. */
#pragma once

#include "api/job/source.h"

/* A syntax error as the engine reports it. */
struct syntax_error {
    char message[256];
    uint32_t line, column;
};

bool reject_syntax_error(struct request_error *error, struct text text,
                         const struct syntax_error *syntax_error);

/* Rejects invalid UTF-8, a bare file name and a Markdown fence, which the engine would
 * misinterpret. Otherwise returns true. */
bool validate_script_text(const struct source *source, struct request_error *error);

/* Returns whether the client may have stripped the line breaks: the body is one line, and has the
 * content type of a form. */
bool may_have_stripped_line_breaks(const struct source *source);
bool reject_stripped_line_breaks(struct request_error *error);

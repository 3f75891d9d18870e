/* Diagnoses why a body is not valid JSON, and where. */
#pragma once

#include "api/job/request_error.h"

struct tokens {
    size_t open_bracket_count; /* The number of unclosed brackets at the end of the body. */
    bool is_ascii; /* True if all strings are ASCII, so UTF-8 validation is unnecessary. */
    bool has_nul;  /* True if some string contains \u0000. */
};

/* Returns whether `body` is the name of a job's file, sent instead of its content. */
bool is_json_file_name(struct text body);

/* Rejects what cJSON would accept or could not diagnose: invalid UTF-8, control characters, invalid
 * escapes, malformed numbers and unexpected text. cJSON checks the order of the tokens. */
bool check_tokens(struct text body, struct tokens *tokens, struct request_error *error);

/* Sets `error` for a `body` with valid tokens in which cJSON stopped at `cursor`. `has_value` is
 * true if it had parsed a complete value. Returns false. */
bool reject_structure(struct request_error *error, struct text body, const char *cursor,
                      bool has_value, const struct tokens *tokens);

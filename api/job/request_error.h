/* The error with which a job is rejected. */
#pragma once

#include "api/job/program.h"

enum {
    MAX_DETAIL_BYTES = 640,
    MAX_QUOTED_BYTES = 80, /* the limit for user input that a message quotes */
};

struct quoted_input {
    char text[MAX_QUOTED_BYTES];
};

/* Returns `input` in a form that is safe in any message: truncated, and in printable ASCII. */
struct quoted_input quote_input(struct text input);

struct request_error {
    int status;
    bool has_pointer;
    uint32_t line, column; /* of a syntax error; otherwise 0 */
    char detail[MAX_DETAIL_BYTES];
    char pointer[LOCATION_SIZE + 2 * MAX_QUOTED_BYTES];
};

/* The reject functions fill in `error` and return false, which the caller can return in turn. */
[[gnu::cold, gnu::format(printf, 3, 4)]] bool reject_request(struct request_error *error,
                                                             int status, const char *format, ...);
/* Rejects with status 400 and the message `PARAMETER must be EXPECTED, not "VALUE".` */
[[gnu::cold, gnu::format(printf, 4, 5)]] bool reject_value(struct request_error *error,
                                                           const char *parameter, struct text value,
                                                           const char *expected_format, ...);
bool reject_out_of_memory(struct request_error *error);

/* Appends a space and the sentence `hint` to `error->detail`. */
void append_error_hint(struct request_error *error, const char *hint);

/* Reports an allocation failure in `arena`: with 413 if the arena exceeded its quota, which is
 * permanent, and otherwise with 503. */
bool reject_arena_failure(struct request_error *error, const ls_arena *arena);

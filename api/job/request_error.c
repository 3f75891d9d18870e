#include "api/job/request_error.h"

#include <stdarg.h>
#include <stdio.h>

struct quoted_input quote_input(struct text input)
{
    struct quoted_input quoted;
    (void)snprintf(quoted.text, sizeof quoted.text, "%.*s", (int)input.length,
                   input.bytes ? input.bytes : "");
    mask_unprintable(quoted.text);
    return quoted;
}

bool reject_request(struct request_error *error, int status, const char *format, ...)
{
    error->status = status;
    error->has_pointer = false;
    error->line = error->column = 0;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool reject_value(struct request_error *error, const char *parameter, struct text value,
                  const char *expected_format, ...)
{
    char expected[sizeof error->detail / 2];
    va_list arguments;
    va_start(arguments, expected_format);
    (void)vsnprintf(expected, sizeof expected, expected_format, arguments);
    va_end(arguments);
    return reject_request(error, 400, "%s must be %s, not \"%s\".", parameter, expected,
                          quote_input(value).text);
}

void append_error_hint(struct request_error *error, const char *hint)
{
    size_t length = strlen(error->detail);
    (void)snprintf(error->detail + length, sizeof error->detail - length, " %s", hint);
}

bool reject_out_of_memory(struct request_error *error)
{
    return reject_request(error, 503,
                          "There is not enough memory to read this job (--max-memory-mb).");
}

bool reject_arena_failure(struct request_error *error, const ls_arena *arena)
{
    if (!arena->exceeded_quota)
        return reject_out_of_memory(error);
    return reject_request(
        error, 413,
        "This job is too large to read: one job may take a quarter of --max-memory-mb.");
}

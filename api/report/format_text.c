#include "api/report/format_text.h"

#include "api/support/escape.h"

struct text format_ms(char out[MS_SIZE], uint64_t ns)
{
    char *decimal_point = write_uint(out, ns / LS_NS_PER_MS);
    char *end = write_uint(decimal_point, 1000 + ns / LS_NS_PER_US % 1000);
    *decimal_point = '.';
    return (struct text){out, (size_t)(end - out)};
}

void append_ms(struct buffer *out, const char *prefix, uint64_t ns)
{
    char digits[MS_SIZE];
    append_string(out, prefix);
    append_text(out, format_ms(digits, ns));
    append_string(out, " ms");
}

void append_job_name(struct buffer *out, const char *name)
{
    if (!name)
        return;
    append_string(out, " (");
    append_escaped(out, text_from_string(name), ESCAPE_PLAIN);
    append_string(out, ")");
}

void append_attribution(struct buffer *out, const struct attribution *attribution)
{
    if (!attribution->job_id) {
        append_string(out, " by the server's own work");
        return;
    }
    append_format(out, " by %s of job %s", attribution->location, attribution->job_id);
    append_job_name(out, attribution->name);
}

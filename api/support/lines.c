#include "api/support/lines.h"

#include <stdlib.h>
#include <unistr.h>

#include "api/support/escape.h"

void append_quoted_line(struct buffer *out, struct text line)
{
    append_string(out, "\"");
    append_escaped(out, line, ESCAPE_QUOTED);
    append_string(out, "\",");
}

static bool is_escaped(const char *quote)
{
    const char *first = quote;
    while (first[-1] == '\\')
        first--;
    return (quote - first) % 2;
}

struct text lines_take_line(struct text *quoted)
{
    const char *quote = quoted->bytes;
    do {
        quote = rawmemchr(quote + 1, '"');
    } while (is_escaped(quote));
    struct text line = {quoted->bytes, (size_t)(quote - quoted->bytes) + LINE_END_BYTES};
    *quoted = (struct text){line.bytes + line.length, quoted->length - line.length};
    return line;
}

struct text lines_take_segment(struct text *content, char decoded[4])
{
    const char *start = content->bytes;
    if (!content->length)
        return (struct text){};
    const char *escape = memchr(start, '\\', content->length);
    struct text segment = {start, escape ? (size_t)(escape - start) : content->length};
    size_t consumed_bytes = segment.length;
    if (escape == start) {
        consumed_bytes = start[1] == 'u' ? 6 : 2;
        long c = start[1] == 'u'
                     ? strtol((char[]){start[2], start[3], start[4], start[5], '\0'}, NULL, 16)
                 : start[1] == 'n' ? '\n'
                 : start[1] == 'r' ? '\r'
                 : start[1] == 't' ? '\t'
                                   : start[1];
        segment = (struct text){decoded, (size_t)u8_uctomb((uint8_t *)decoded, (ucs4_t)c, 4)};
    }
    *content = (struct text){start + consumed_bytes, content->length - consumed_bytes};
    return segment;
}

/* A terminal needs the same escapes as JSON, except for those of the quote and the backslash. */
void append_unquoted_line(struct buffer *out, struct text line)
{
    struct text rest = lines_strip_quotes(line);
    for (const char *escape; (escape = memchr(rest.bytes, '\\', rest.length));) {
        size_t prefix_length = (size_t)(escape - rest.bytes);
        size_t skipped_bytes = escape[1] == '"' || escape[1] == '\\';
        append_text(out, (struct text){rest.bytes, prefix_length});
        append_text(out, (struct text){escape + skipped_bytes, 2 - skipped_bytes});
        rest = (struct text){escape + 2, rest.length - prefix_length - 2};
    }
    append_text(out, rest);
}

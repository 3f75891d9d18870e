#include "api/steps/locate.h"

#include <stdlib.h>

struct text_position get_text_position(struct text body, const char *cursor)
{
    struct text_position position = {1, 1};
    for (const char *c = body.bytes; c < cursor; c++) {
        bool ends_line = *c == '\n' || (*c == '\r' && (c + 1 == cursor || c[1] != '\n'));
        position.line += ends_line;
        position.column = ends_line ? 1 : position.column + ((*c & 0xc0) != 0x80);
    }
    return position;
}

const char *find_string_end(const char *quote, const char *end)
{
    const char *cursor = quote + 1;
    for (; cursor < end && *cursor != '"' && *cursor != '\n' && *cursor != '\r'; cursor++)
        cursor += *cursor == '\\' && cursor + 1 < end;
    return cursor;
}

/* Returns the member or element after the one at `cursor`, or NULL. */
static const char *find_next_sibling(const char *cursor, const char *end)
{
    for (int depth = 0; cursor < end && depth >= 0;
         cursor = *cursor == '"' ? find_string_end(cursor, end) + 1 : cursor + 1) {
        if (*cursor == ',' && depth == 0)
            return skip_whitespace(cursor + 1, end);
        depth += (*cursor == '{' || *cursor == '[') - (*cursor == '}' || *cursor == ']');
    }
    return NULL;
}

static bool has_key(const char *member, const char *end, struct text key)
{
    return *member == '"' && find_string_end(member, end) == member + 1 + key.length &&
           strncasecmp(member + 1, key.bytes, key.length) == 0;
}

/* Returns the member or element of `value` that `token` of a JSON Pointer selects, or NULL. */
static const char *find_child(const char *value, const char *end, struct text token)
{
    const char *child = *value == '{' || *value == '[' ? skip_whitespace(value + 1, end) : NULL;
    for (unsigned long remaining_count = strtoul(token.bytes, NULL, 10);
         child && (*value == '{' ? !has_key(child, end, token) : remaining_count-- > 0);)
        child = find_next_sibling(child, end);
    return child;
}

void locate_error(struct request_error *error, struct text body)
{
    text_skip_prefix(&body, "\ufeff");
    const char *end = body.bytes + body.length;
    const char *value = skip_whitespace(body.bytes, end);
    const char *found = value;
    struct text rest = text_from_string(error->pointer);
    text_split(&rest, '/');
    for (const char *child;
         rest.bytes && (child = find_child(value, end, text_split(&rest, '/')));) {
        found = child;
        value =
            *value == '{'
                ? skip_whitespace(skip_whitespace(find_string_end(child, end) + 1, end) + 1, end)
                : child;
    }
    struct text_position position = get_text_position(body, found);
    error->line = position.line;
    error->column = position.column;
}

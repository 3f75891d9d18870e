#include "api/support/text.h"

#include <ctype.h>

enum { MAX_COMPARED_LENGTH = 31 };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

uint64_t text_hash(struct text text, uint64_t hash)
{
    for (size_t offset = 0; offset < text.length; offset += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text.bytes + offset,
               text.length - offset < sizeof word ? text.length - offset : sizeof word);
        hash = mix_hash(hash, word);
    }
    return mix_hash(hash, text.length);
}

struct text text_trim(struct text text)
{
    while (text.length && is_blank(text.bytes[0]))
        text = (struct text){text.bytes + 1, text.length - 1};
    while (text.length && is_blank(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

struct text text_split(struct text *rest, char separator)
{
    struct text part = *rest;
    const char *match = part.bytes ? memchr(part.bytes, separator, part.length) : NULL;
    if (match)
        part.length = (size_t)(match - part.bytes);
    *rest = match ? (struct text){match + 1, rest->length - part.length - 1} : (struct text){};
    return text_trim(part);
}

struct text text_take_line(struct text *rest)
{
    const char *end = rest->bytes + rest->length;
    const char *cursor = rest->bytes;
    while (cursor < end && *cursor != '\n' && *cursor != '\r')
        cursor++;
    struct text line = {rest->bytes, (size_t)(cursor - rest->bytes)};
    const char *next =
        cursor < end ? cursor + 1 + (end - cursor > 1 && cursor[0] == '\r' && cursor[1] == '\n')
                     : NULL;
    *rest = (struct text){next, next ? (size_t)(end - next) : 0};
    return line;
}

bool text_list_contains(struct text list, const char *name)
{
    while (list.bytes) {
        struct text item = text_split(&list, ',');
        bool has_same_initial = item.length && (*item.bytes | 0x20) == (*name | 0x20);
        if (has_same_initial && text_equals_ignoring_case(text_split(&item, ';'), name))
            return true;
    }
    return false;
}

bool text_parse_boolean(struct text text, bool *value)
{
    *value =
        text_equals_ignoring_case(text, "true") || text_equals_string(text, "1") || !text.length;
    return *value || text_equals_ignoring_case(text, "false") || text_equals_string(text, "0");
}

size_t get_edit_distance(struct text word, struct text name)
{
    size_t row[MAX_COMPARED_LENGTH + 1];
    size_t length = name.length < MAX_COMPARED_LENGTH ? name.length : MAX_COMPARED_LENGTH;
    for (size_t j = 0; j <= MAX_COMPARED_LENGTH; j++)
        row[j] = j;
    for (size_t i = 0; i < word.length && i < MAX_COMPARED_LENGTH; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differs = tolower((unsigned char)word.bytes[i]) != tolower(name.bytes[j - 1]);
            size_t indel_cost = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            /* A substitution counts as a deletion and an insertion. */
            size_t substitution_cost = diagonal + 2 * (size_t)differs;
            diagonal = row[j];
            row[j] = substitution_cost < indel_cost ? substitution_cost : indel_cost;
        }
    }
    return row[length];
}

void mask_unprintable(char *string)
{
    for (char *c = string; *c; c++)
        *c = (char)(*c >= ' ' && *c <= '~' ? *c : '?');
}

int text_get_truncated_length(const char *string, size_t limit)
{
    size_t length = strnlen(string, limit);
    while (length && (string[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

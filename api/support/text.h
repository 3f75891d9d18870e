/* A string view: a pointer and a length that do not own the bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Initializes a struct text with a string literal. */
/* clang-format off */
#define LITERAL(string) {string, sizeof(string) - 1}
/* clang-format on */

/* Returns a view of the bytes of the lvalue `value`. */
#define AS_BYTES(value) ((struct text){(const char *)&(value), sizeof(value)})

struct text {
    const char *bytes; /* NULL if absent */
    size_t length;
};

static inline struct text text_from_string(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equals_string(struct text text, const char *string)
{
    return text.bytes && text.length == strlen(string) &&
           memcmp(text.bytes, string, text.length) == 0;
}

static inline bool text_equals(struct text a, struct text b)
{
    return a.length == b.length && (!a.length || memcmp(a.bytes, b.bytes, a.length) == 0);
}

/* Returns the hash of `text`. `hash` is an earlier hash to combine it with, or 0. */
uint64_t text_hash(struct text text, uint64_t hash);

static inline uint64_t mix_hash(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

static inline bool text_equals_ignoring_case(struct text text, const char *string)
{
    return text.bytes && text.length == strlen(string) &&
           strncasecmp(text.bytes, string, text.length) == 0;
}

/* Removes `prefix`, compared case-insensitively, from the start of `text`. Returns false if `text`
 * does not start with it. */
static inline bool text_skip_prefix(struct text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (!text->bytes || text->length < length || strncasecmp(text->bytes, prefix, length) != 0)
        return false;
    *text = (struct text){text->bytes + length, text->length - length};
    return true;
}

/* Returns `text` without leading and trailing spaces and tabs. */
struct text text_trim(struct text text);

/* Removes the part up to the first `separator` from `rest`, and returns it trimmed. After the last
 * part, `rest` is absent. */
struct text text_split(struct text *rest, char separator);

/* Removes the first line from `rest`, and returns it untrimmed. A line ends at LF, CR or CRLF.
 * After the last line, `rest` is absent. */
struct text text_take_line(struct text *rest);

/* Returns whether the comma-separated `list` contains `name`, compared case-insensitively.
 * Parameters after a semicolon are ignored. */
bool text_list_contains(struct text list, const char *name);

/* Parses "true", "false", "1" or "0" into `value`. An empty `text` means true. Returns false for
 * any other text. */
bool text_parse_boolean(struct text text, bool *value);

/* Returns the number of insertions and deletions that transform `word` into `name`, ignoring case.
 * Only the first 31 bytes of each are compared. */
size_t get_edit_distance(struct text word, struct text name);

/* Replaces each byte of `string` that is not printable ASCII with "?". `string` need not be valid
 * UTF-8. */
void mask_unprintable(char *string);

/* Returns the length of the longest prefix of the UTF-8 `string` that has at most `limit` bytes and
 * ends at a character boundary. It is an int, for printf's "%.*s". */
int text_get_truncated_length(const char *string, size_t limit);

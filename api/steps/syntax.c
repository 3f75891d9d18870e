#include "api/steps/syntax.h"

#include "api/steps/locate.h"

#include <cJSON.h>
#include <ctype.h>
#include <stdlib.h>
#include <unistr.h>

/* If the token is valid, `message` is NULL and `cursor` points after it. Otherwise `cursor` points
 * at the error. */
struct scan_result {
    const char *cursor, *message;
};

/* A string without its closing quote extends to the next string's opening quote, so a different
 * error is detected later. Returns the start of such a string at or before `limit`, or NULL. */
static const char *find_unterminated_string(struct text body, const char *limit)
{
    const char *end = body.bytes + body.length;
    const char *candidate = NULL;
    for (const char *cursor = body.bytes; cursor < end && (candidate || cursor <= limit);
         cursor++) {
        if (*cursor == '\n' || *cursor == '\r')
            candidate = NULL; /* The quotes on its line are balanced. */
        if (*cursor != '"')
            continue;
        const char *quote = cursor;
        cursor = find_string_end(quote, end);
        if (cursor == end || *cursor != '"')
            return candidate;
        struct text content = text_trim((struct text){quote, (size_t)(cursor - quote)});
        const char *next = skip_whitespace(cursor + 1, end);
        if (!candidate && strchr(",:[{", content.bytes[content.length - 1]) && next < end &&
            !strchr(",:]}", *next))
            candidate = quote;
    }
    return NULL;
}

static bool reject_syntax_error(struct request_error *error, struct text body,
                                struct scan_result scan)
{
    const char *unterminated = find_unterminated_string(body, scan.cursor);
    if (unterminated)
        scan =
            (struct scan_result){unterminated, "a missing closing quote in the string that begins"};
    struct text_position position = get_text_position(body, scan.cursor);
    reject_request(error, 400, "The body is not JSON: %s at line %u, column %u.", scan.message,
                   position.line, position.column);
    error->line = position.line;
    error->column = position.column;
    return false;
}

/* Returns the code unit of the \u escape at `cursor`, or -1 if there is none. */
static long read_code_unit(const char *cursor, const char *end)
{
    char digits[5] = "";
    if (end - cursor < 6 || cursor[0] != '\\' || cursor[1] != 'u')
        return -1;
    memcpy(digits, cursor + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/* Returns the length of the escape at `cursor`, or 0 if it is invalid or a lone surrogate. */
static size_t get_escape_length(const char *cursor, const char *end, struct tokens *tokens)
{
    enum { HIGH_SURROGATE = 0xd800 >> 10, LOW_SURROGATE = 0xdc00 >> 10 };
    if (end - cursor > 1 && cursor[1] && strchr("\"\\/bfnrt", cursor[1]))
        return 2;
    long code_unit = read_code_unit(cursor, end);
    tokens->has_nul |= code_unit == 0;
    if (code_unit / 1024 == HIGH_SURROGATE)
        return read_code_unit(cursor + 6, end) / 1024 == LOW_SURROGATE ? 12 : 0;
    return code_unit < 0 || code_unit / 1024 == LOW_SURROGATE ? 0 : 6;
}

static struct scan_result describe_invalid_character(const char *quote, const char *cursor)
{
    if (*cursor == '\n' || *cursor == '\r')
        return (struct scan_result){quote, "a missing closing quote, or a line break that is not "
                                           "written \\n, in the string that begins"};
    return (struct scan_result){
        cursor, *cursor == '\\' ? "a bad escape or a lone surrogate (a backslash is written \\\\)"
                                : "a raw tab or control character in a string"};
}

static struct scan_result check_string(const char *quote, const char *end, struct tokens *tokens)
{
    const char *cursor = quote + 1;
    for (;;) {
        while (cursor < end && *cursor != '"' && *cursor != '\\' && (signed char)*cursor >= ' ')
            cursor++;
        if (cursor == end)
            return (struct scan_result){quote, "a missing closing quote: a string that never ends"};
        if (*cursor == '"')
            return (struct scan_result){cursor + 1, NULL};
        tokens->is_ascii &= (signed char)*cursor >= 0;
        size_t length =
            *cursor == '\\' ? get_escape_length(cursor, end, tokens) : (signed char)*cursor < 0;
        if (!length)
            return describe_invalid_character(quote, cursor);
        cursor += length;
    }
}

static const char *skip_digits(const char *cursor, const char *end)
{
    const char *start = cursor;
    while (cursor < end && *cursor >= '0' && *cursor <= '9')
        cursor++;
    return cursor > start ? cursor : NULL;
}

static struct scan_result check_number(const char *start, const char *end)
{
    const char *digits = start + (*start == '-');
    const char *cursor = skip_digits(digits, end);
    if (cursor && *digits == '0' && cursor > digits + 1)
        return (struct scan_result){start, "a number with a leading zero"};
    if (cursor && cursor < end && *cursor == '.')
        cursor = skip_digits(cursor + 1, end);
    if (cursor && cursor < end && (*cursor == 'e' || *cursor == 'E'))
        cursor = skip_digits(
            cursor + 1 + (cursor + 1 < end && (cursor[1] == '+' || cursor[1] == '-')), end);
    return cursor ? (struct scan_result){cursor, NULL}
                  : (struct scan_result){start, "a malformed number"};
}

static struct scan_result check_literal(const char *cursor, const char *end)
{
    static const struct {
        const char *start, *message;
    } literals[] = {
        {"null", NULL},
        {"true", NULL},
        {"false", NULL},
        {"//", "a comment"},
        {"/*", "a comment"},
        {"#", "a comment"},
        {"'", "single quotes in place of double quotes"},
        {"\u201c", "curly quotes in place of straight ones"},
        {"\u201d", "curly quotes in place of straight ones"},
        {"\u2018", "curly single quotes in place of straight double quotes"},
        {"\u00a0", "a no-break space"},
        {"\ufeff", "a byte order mark in the middle"},
        {"```", "a Markdown code fence"},
        {".", "a malformed number"},
        {"+", "a malformed number"},
    };
    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        size_t length = strlen(literals[i].start);
        if ((size_t)(end - cursor) >= length && memcmp(cursor, literals[i].start, length) == 0)
            return (struct scan_result){literals[i].message ? cursor : cursor + length,
                                        literals[i].message};
    }
    return (struct scan_result){cursor, isalpha((unsigned char)*cursor)
                                            ? "a word without double quotes"
                                            : "an unexpected character"};
}

static struct scan_result find_token_error(const char *cursor, const char *end,
                                           struct tokens *tokens)
{
    struct scan_result scan = {cursor, NULL};
    size_t depth = 0;
    while (!scan.message && scan.cursor < end) {
        cursor = scan.cursor++;
        if (*cursor == '"')
            scan = check_string(cursor, end, tokens);
        else if (*cursor == ',' || *cursor == ':')
            continue;
        else if (*cursor == '{' || *cursor == '[')
            scan = ++depth > CJSON_NESTING_LIMIT
                       ? (struct scan_result){cursor, "nesting that is too deep"}
                       : scan;
        else if (*cursor == '}' || *cursor == ']')
            depth -= depth > 0;
        else if (skip_whitespace(cursor, cursor + 1) == cursor)
            scan = *cursor == '-' || isdigit((unsigned char)*cursor) ? check_number(cursor, end)
                                                                     : check_literal(cursor, end);
    }
    tokens->open_bracket_count = depth;
    return scan;
}

bool is_json_file_name(struct text body)
{
    struct text extension = text_from_string(".json");
    return body.length > extension.length && !memchr(body.bytes, '\n', body.length) &&
           !memchr(body.bytes, '(', body.length) &&
           memcmp(body.bytes + body.length - extension.length, extension.bytes, extension.length) ==
               0;
}

bool check_tokens(struct text body, struct tokens *tokens, struct request_error *error)
{
    const char *end = body.bytes + body.length;
    struct scan_result scan = {skip_whitespace(body.bytes, end), NULL};
    *tokens = (struct tokens){.is_ascii = true};
    if (scan.cursor == end)
        return reject_request(error, 400,
                              "The body is empty. Send a job, such as {\"steps\": [\"hi\"]}.");
    if (is_json_file_name(body))
        return reject_request(
            error, 400,
            "The body is not JSON but a file's name. With curl, put @ before the name.");
    scan = find_token_error(scan.cursor, end, tokens);
    if (!scan.message && tokens->is_ascii)
        return true;
    const char *invalid_byte = (const char *)u8_check((const uint8_t *)body.bytes, body.length);
    if (invalid_byte && invalid_byte <= scan.cursor)
        scan = (struct scan_result){invalid_byte,
                                    "a byte that is not valid UTF-8 (save the file as UTF-8)"};
    return !scan.message || reject_syntax_error(error, body, scan);
}

static const char *find_trailing_comma(const char *cursor, const char *end)
{
    for (; cursor < end; cursor = *cursor == '"' ? find_string_end(cursor, end) + 1 : cursor + 1) {
        const char *next = *cursor == ',' ? skip_whitespace(cursor + 1, end) : end;
        if (next < end && (*next == ']' || *next == '}'))
            return cursor;
    }
    return NULL;
}

bool reject_structure(struct request_error *error, struct text body, const char *cursor,
                      bool has_value, const struct tokens *tokens)
{
    const char *end = body.bytes + body.length;
    const char *comma = find_trailing_comma(body.bytes, end);
    struct scan_result scan = {cursor, "a missing or misplaced comma, colon or bracket"};
    if (has_value)
        scan.message = "more text after the job";
    else if (comma)
        scan = (struct scan_result){comma, "a trailing comma"};
    else if (tokens->open_bracket_count && skip_whitespace(cursor + 1, end) >= end)
        scan = (struct scan_result){end, "it ends with a bracket still open"};
    return reject_syntax_error(error, body, scan);
}

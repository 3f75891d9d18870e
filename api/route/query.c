#include "api/route/query.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>

struct text query_get_value(const struct request *request, const char *name)
{
    for (struct text rest = request->query; rest.bytes;) {
        struct text value = text_split(&rest, '&');
        if (text_equals_ignoring_case(text_split(&value, '='), name))
            return value.bytes ? value : text_from_string("");
    }
    return (struct text){};
}

bool decode_url_component(struct text text, char plus_replacement, char *out)
{
    char *end = out;
    for (size_t i = 0; i < text.length; i++) {
        const char *input = text.bytes + i;
        if (*input == '%' && i + 2 < text.length && isxdigit((unsigned char)input[1]) &&
            isxdigit((unsigned char)input[2])) {
            *end++ = (char)strtol((char[]){input[1], input[2], '\0'}, NULL, 16);
            i += 2;
        } else {
            *end++ = (char)(*input == '+' ? plus_replacement : *input);
        }
    }
    *end = '\0';
    return out + strlen(out) == end && !u8_check((uint8_t *)out, (size_t)(end - out));
}

char *query_decode_component(struct text text, ls_arena *scratch, struct request_error *error)
{
    char *decoded = ls_arena_alloc(scratch, text.length + 1);
    if (decoded && decode_url_component(text, ' ', decoded))
        return decoded;
    if (decoded)
        reject_request(error, 400, "The query has a NUL, or a byte that is not valid UTF-8.");
    else
        reject_out_of_memory(error);
    return NULL;
}

static bool reject_key(struct exchange *exchange, struct text key, const char *allowed_keys,
                       bool is_duplicate)
{
    if (is_duplicate)
        exchange_reject_formatted(exchange, 400, "?%s= is given twice, with different values.",
                                  quote_input(key).text);
    else
        exchange_reject_formatted(exchange, 400, "Unknown query key \"%s\": this request takes %s.",
                                  quote_input(key).text, *allowed_keys ? allowed_keys : "none");
    return false;
}

void query_reject_value(struct exchange *exchange, const struct request *request, const char *name,
                        const char *expected)
{
    char parameter[MAX_QUOTED_BYTES];
    struct request_error error;
    (void)snprintf(parameter, sizeof parameter, "?%s=", name);
    reject_value(&error, parameter, query_get_value(request, name), "%s", expected);
    exchange_reject_with_error(exchange, &error);
}

bool query_validate_keys(struct exchange *exchange, const struct request *request,
                         const char *allowed_keys)
{
    for (struct text rest = request->query; rest.bytes;) {
        struct text value = text_split(&rest, '&');
        struct text key = text_split(&value, '=');
        char name[24] = "";
        if ((!key.length && !value.length) || text_equals_string(key, "_"))
            continue;
        if (text_skip_prefix(&(struct text){key.bytes, key.length}, "env.") &&
            strstr(allowed_keys, "env.KEY"))
            continue;
        if (key.bytes && key.length < sizeof name)
            write_text(name, key);
        if (!*name || !text_list_contains(text_from_string(allowed_keys), name))
            return reject_key(exchange, key, allowed_keys, false);
        if (text_equals_ignoring_case(key, "ignore_unsupported")) /* This key may be repeated. */
            continue;
        struct text first_value = query_get_value(request, name);
        if (first_value.length != value.length ||
            (value.length && strncasecmp(first_value.bytes, value.bytes, value.length) != 0))
            return reject_key(exchange, key, allowed_keys, true);
    }
    return true;
}

bool query_read_boolean(struct exchange *exchange, const struct request *request, const char *name,
                        bool *boolean)
{
    struct text value = query_get_value(request, name);
    if (!value.bytes || text_parse_boolean(value, boolean))
        return true;
    query_reject_value(exchange, request, name, "true or false");
    return false;
}

const struct format *query_read_format(struct exchange *exchange, const struct request *request)
{
    const struct format *format = find_format(query_get_value(request, "format"));
    if (!format)
        query_reject_value(exchange, request, "format", "json, text, chrome, node or source");
    return format;
}

/* Returns the `q` value in `parameters`, in thousandths. The default is 1000. */
static unsigned parse_quality(struct text parameters)
{
    while (parameters.bytes) {
        struct text q = text_split(&parameters, ';');
        if (!text_skip_prefix(&q, "q=") || text_skip_prefix(&q, "1"))
            continue;
        text_skip_prefix(&q, "0");
        text_skip_prefix(&q, ".");
        unsigned quality = 0;
        for (size_t i = 0; i < 3; i++) {
            bool has_digit = i < q.length && isdigit((unsigned char)q.bytes[i]);
            quality = quality * 10 + (has_digit ? (unsigned)(q.bytes[i] - '0') : 0);
        }
        return quality;
    }
    return 1000;
}

enum match_precision { NO_MATCH, ANY_TYPE, ANY_SUBTYPE, EXACT, MATCH_PRECISION_COUNT };

static enum match_precision match_media_range(struct text range, const char *type)
{
    size_t prefix_length = strcspn(type, "/") + 1;
    if (text_equals_ignoring_case(range, type))
        return EXACT;
    if (range.length == prefix_length + 1 && range.bytes[prefix_length] == '*' &&
        strncasecmp(range.bytes, type, prefix_length) == 0)
        return ANY_SUBTYPE;
    return text_equals_string(range, "*/*") ? ANY_TYPE : NO_MATCH;
}

unsigned get_accept_rank(struct text accept, const char *type)
{
    enum match_precision best_precision = NO_MATCH;
    unsigned best_quality = 0;
    while (accept.bytes) {
        struct text parameters = text_split(&accept, ',');
        enum match_precision precision = match_media_range(text_split(&parameters, ';'), type);
        unsigned quality = parse_quality(parameters);
        if (precision > best_precision ||
            (precision && precision == best_precision && quality > best_quality)) {
            best_precision = precision;
            best_quality = quality;
        }
    }
    return best_quality ? best_quality * MATCH_PRECISION_COUNT + best_precision : 0;
}

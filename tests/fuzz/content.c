#include "tests/fuzz/content.h"

#include <unistr.h>

#include "tests/server/fixture.h"

#define DIGITS "0123456789"

static bool consume_char(struct text *rest, const char *char_set)
{
    if (!rest->length || !*rest->bytes || !strchr(char_set, *rest->bytes))
        return false;
    *rest = (struct text){rest->bytes + 1, rest->length - 1};
    return true;
}

static bool consume_chars(struct text *rest, const char *char_set)
{
    size_t initial_length = rest->length;
    while (consume_char(rest, char_set))
        continue;
    return rest->length < initial_length;
}

static bool consume_token(struct text *rest, const char *token)
{
    consume_chars(rest, " \t\r\n");
    return text_skip_prefix(rest, token);
}

static void consume_string_tail(struct text *rest)
{
    while (!consume_char(rest, "\"")) {
        REQUIRE(rest->length && (unsigned char)*rest->bytes >= ' ');
        if (!consume_char(rest, "\\")) {
            *rest = (struct text){rest->bytes + 1, rest->length - 1};
        } else if (consume_char(rest, "u")) {
            for (int i = 0; i < 4; i++)
                REQUIRE(consume_char(rest, DIGITS "abcdefABCDEF"));
        } else {
            REQUIRE(consume_char(rest, "\"\\/bfnrt"));
        }
    }
}

static void consume_number(struct text *rest)
{
    consume_char(rest, "-");
    REQUIRE(consume_char(rest, "0") || consume_chars(rest, DIGITS));
    REQUIRE(!consume_char(rest, ".") || consume_chars(rest, DIGITS));
    if (consume_char(rest, "eE")) {
        consume_char(rest, "+-");
        REQUIRE(consume_chars(rest, DIGITS));
    }
}

static void consume_value(struct text *rest);

static void consume_member(struct text *rest)
{
    REQUIRE(consume_token(rest, "\""));
    consume_string_tail(rest);
    REQUIRE(consume_token(rest, ":"));
    consume_value(rest);
}

static void consume_list_tail(struct text *rest, void (*consume_item)(struct text *),
                              const char *closing_bracket)
{
    if (consume_token(rest, closing_bracket))
        return;
    do
        consume_item(rest);
    while (consume_token(rest, ","));
    REQUIRE(consume_token(rest, closing_bracket));
}

static void consume_value(struct text *rest)
{
    if (consume_token(rest, "\""))
        consume_string_tail(rest);
    else if (consume_char(rest, "{"))
        consume_list_tail(rest, consume_member, "}");
    else if (consume_char(rest, "["))
        consume_list_tail(rest, consume_value, "]");
    else if (!text_skip_prefix(rest, "null") && !text_skip_prefix(rest, "true") &&
             !text_skip_prefix(rest, "false"))
        consume_number(rest);
}

void require_valid_body(struct text body, bool is_json)
{
    REQUIRE(!u8_check((const uint8_t *)body.bytes, body.length));
    if (is_json) {
        consume_value(&body);
        REQUIRE(text_equals_string(body, "\n") || !body.length);
    }
    for (size_t i = 0; i < body.length; i++)
        REQUIRE((unsigned char)body.bytes[i] >= ' ' || body.bytes[i] == '\n');
}

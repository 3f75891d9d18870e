#include "api/support/escape.h"

#include <unictype.h>
#include <unistr.h>

static bool is_unsafe(uint32_t c)
{
    return c < ' ' || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029 ||
           (c > 0xff && uc_is_property_bidi_control(c));
}

/* Every unsafe character outside ASCII has one of three UTF-8 lead bytes. */
static bool may_need_escape(unsigned char byte)
{
    static const bool is_candidate[256] = {['"'] = true,  ['\\'] = true, [0x7f] = true,
                                           [0xc2] = true, [0xd8] = true, [0xe2] = true};
    return byte < ' ' || is_candidate[byte];
}

void append_escaped(struct buffer *out, struct text text, enum escape_mode mode)
{
    const char *end = text.bytes + text.length;
    const char *pending = text.bytes;
    for (const char *cursor = pending, *next; cursor < end; cursor = next) {
        next = cursor + 1;
        if (!may_need_escape((unsigned char)*cursor))
            continue;
        uint32_t c;
        next = cursor + u8_mbtouc(&c, (const uint8_t *)cursor, (size_t)(end - cursor));
        bool is_quote_syntax = (c == '"' || c == '\\') && mode == ESCAPE_QUOTED;
        if (!is_quote_syntax && !is_unsafe(c))
            continue;
        append_text(out, (struct text){pending, (size_t)(cursor - pending)});
        pending = next;
        int letter = is_quote_syntax ? *cursor
                     : c == '\n'     ? 'n'
                     : c == '\r'     ? 'r'
                     : c == '\t'     ? 't'
                                     : 0;
        if (letter)
            append_text(out, (struct text){(char[]){'\\', (char)letter}, 2});
        else
            append_format(out, "\\u%04x", c);
    }
    append_text(out, (struct text){pending, (size_t)(end - pending)});
}

void append_shell_word(struct buffer *out, const char *word)
{
    static const char safe_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:=,+@-";
    bool is_safe = *word && !word[strspn(word, safe_characters)];
    append_string(out, is_safe ? " " : " '");
    for (const char *quote; *word; word = quote + (*quote != '\0')) {
        quote = strchrnul(word, '\'');
        append_escaped(out, (struct text){word, (size_t)(quote - word)}, ESCAPE_PLAIN);
        append_string(out, *quote ? "'\\''" : "");
    }
    append_string(out, is_safe ? "" : "'");
}

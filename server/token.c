#include "server/token.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/support/buffer.h"
#include "server/print_error.h"

static bool parse_token(struct text text, const char *source, char token[TOKEN_SIZE])
{
    if (text.length >= TOKEN_SIZE)
        return print_error("the token in %s is over %d bytes", source, TOKEN_SIZE - 1);
    text_skip_prefix(&text, "\ufeff");
    while (text.length && isspace((unsigned char)text.bytes[text.length - 1]))
        text.length--;
    text = text_trim(text);
    if (!text.length)
        return print_error("%s holds no token", source);
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] < ' ' || text.bytes[i] > '~')
            return print_error("the token in %s must be one line of ASCII", source);
    }
    *write_text(token, text) = '\0';
    return true;
}

bool read_token(const char *path, char token[TOKEN_SIZE])
{
    static const char variable_name[] = "LOOPSCOPE_TOKEN";
    *token = '\0';
    if (!path) {
        const char *value = getenv(variable_name);
        return !value || !*value || parse_token(text_from_string(value), variable_name, token);
    }
    char content[TOKEN_SIZE];
    FILE *stream = fopen(path, "rbe");
    size_t length = stream ? fread(content, 1, sizeof content, stream) : 0;
    int error = !stream || ferror(stream) ? errno : 0;
    if (stream)
        (void)fclose(stream);
    if (error)
        return print_error("cannot read --token-file %s: %s", path, strerror(error));
    return parse_token((struct text){content, length}, path, token);
}

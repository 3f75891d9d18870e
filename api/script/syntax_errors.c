#include "api/script/syntax_errors.h"

#include <ctype.h>
#include <regex.h>
#include <unistr.h>

static uint32_t count_lines(struct text text)
{
    uint32_t count = 0;
    for (; text.bytes; count++)
        text_take_line(&text);
    return count;
}

static struct text get_line(struct text text, uint32_t number)
{
    struct text line = text_from_string("");
    for (uint32_t i = 0; i < number && text.bytes; i++)
        line = text_take_line(&text);
    return line;
}

/* This heuristic is valid only for a line with a JavaScript syntax error. */
static bool looks_like_typescript(struct text line)
{
    static const char pattern[] =
        "^(export +)?(declare +|abstract +)?(interface|enum|namespace|type) +[A-Za-z_$]"
        "|^(import|export) +type "
        "|(let|const|var) +[A-Za-z_$][A-Za-z0-9_$]* *:"
        "|[(,] *[A-Za-z_$][A-Za-z0-9_$]*\\?? *: *([A-Z]|(string|number|boolean|any|unknown)\\b)"
        "|\\) *: *[A-Za-z][^;?]*(\\{|=>)"
        "|^(private|public|protected|readonly) +[A-Za-z_$]"
        "| as +(const|any|string|number|unknown|[A-Z])"
        "|[A-Za-z]<(void|string|number|boolean|any|[A-Z][A-Za-z]*)(\\[\\])?>\\(";
    char copy[512];
    *write_text(copy, (struct text){line.bytes,
                                    line.length < sizeof copy ? line.length : sizeof copy - 1}) =
        '\0';
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB))
        return false;
    bool matches = regexec(&compiled, copy, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

static bool set_error_location(struct request_error *error, uint32_t line, uint32_t column)
{
    error->line = line;
    error->column = column;
    return false;
}

bool reject_syntax_error(struct request_error *error, struct text text,
                         const struct syntax_error *syntax_error)
{
    uint32_t line_count = count_lines(text);
    if (syntax_error->line > line_count) { /* the error is in the end of the CommonJS wrapper */
        reject_request(error, 400,
                       "The script is not valid JavaScript: it ends too soon, at line %u. Is a "
                       "bracket or a quote left open?",
                       line_count);
        return set_error_location(error, line_count,
                                  (uint32_t)get_line(text, line_count).length + 1);
    }
    bool is_typescript = looks_like_typescript(text_trim(get_line(text, syntax_error->line)));
    reject_request(error, 400, "The script is not valid JavaScript: %s at line %u, column %u.%s",
                   syntax_error->message, syntax_error->line, syntax_error->column,
                   is_typescript ? " It looks like TypeScript: remove the types first." : "");
    return set_error_location(error, syntax_error->line, syntax_error->column);
}

static bool is_file_name(struct text text)
{
    static const char *const extensions[] = {".js", ".cjs", ".mjs"};
    for (size_t i = 0; i < text.length; i++) {
        if (!isalnum((unsigned char)text.bytes[i]) && !strchr("./_-~", text.bytes[i]))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        size_t length = strlen(extensions[i]);
        if (text.length > length &&
            text_equals_string((struct text){text.bytes + text.length - length, length},
                               extensions[i]))
            return true;
    }
    return false;
}

bool validate_script_text(const struct source *source, struct request_error *error)
{
    struct text text = source->body;
    const char *invalid_byte = (const char *)u8_check((const uint8_t *)text.bytes, text.length);
    if (invalid_byte) {
        uint32_t line = count_lines((struct text){text.bytes, (size_t)(invalid_byte - text.bytes)});
        reject_request(error, 400,
                       "Line %u has a byte that is not valid UTF-8. Save the file as UTF-8.", line);
        return set_error_location(error, line, 1);
    }
    if (is_file_name(text))
        return reject_request(
            error, 400,
            "The body is not a script but a file's name. With curl, put @ before the name.");
    /* The engine would parse a fence as template literals, and report no syntax error. */
    text_skip_prefix(&text, "\ufeff");
    struct text rest = text;
    while (rest.length && isspace((unsigned char)*rest.bytes))
        rest = (struct text){rest.bytes + 1, rest.length - 1};
    uint32_t line = count_lines((struct text){text.bytes, text.length - rest.length});
    if (!text_skip_prefix(&rest, "```") && !text_skip_prefix(&rest, "~~~js") &&
        !text_skip_prefix(&rest, "~~~javascript"))
        return true;
    reject_request(error, 400,
                   "The script is inside a Markdown fence. Remove its first and last lines.");
    return set_error_location(error, line, 1);
}

bool may_have_stripped_line_breaks(const struct source *source)
{
    struct text type = source->content_type;
    return text_skip_prefix(&type, "application/x-www-form-urlencoded") &&
           count_lines(source->body) == 1;
}

bool reject_stripped_line_breaks(struct request_error *error)
{
    return reject_request(
        error, 400,
        "The script is one line that ends inside a // comment. curl -d @FILE drops line "
        "breaks: use --data-binary @FILE.");
}

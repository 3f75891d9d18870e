#include "api/service/languages.h"

#include "api/script/language.h"
#include "api/steps/parse.h"
#include "api/steps/steps.h"

void languages_setup(void)
{
    steps_setup();
}

static bool is_utf16(struct text body)
{
    return body.length >= 2 &&
           (!body.bytes[0] || !body.bytes[1] || text_skip_prefix(&body, "\xff\xfe") ||
            text_skip_prefix(&body, "\xfe\xff"));
}

static struct text skip_whitespace(struct text text)
{
    while (text_skip_prefix(&text, "\ufeff") || text_skip_prefix(&text, " ") ||
           text_skip_prefix(&text, "\t") || text_skip_prefix(&text, "\r") ||
           text_skip_prefix(&text, "\n"))
        continue;
    return text;
}

/* A JSON job starts with { or [. A `body` that was clearly intended as JSON also matches, so that
 * the JSON parser reports the cause: an empty body, a file name, or a job after comments or inside
 * the single quotes that a Windows shell does not strip. */
static bool is_probably_json(struct text body)
{
    struct text rest = skip_whitespace(body);
    if (!rest.length || *rest.bytes == '{' || *rest.bytes == '[' || is_json_file_name(body))
        return true;
    while (text_skip_prefix(&rest, "//") || text_skip_prefix(&rest, "#")) {
        text_take_line(&rest);
        rest = skip_whitespace(rest);
    }
    text_skip_prefix(&rest, "'");
    if (!text_skip_prefix(&rest, "{"))
        return false;
    rest = skip_whitespace(rest);
    return text_skip_prefix(&rest, "\"") || text_skip_prefix(&rest, "steps:");
}

bool is_script(const struct source *source)
{
    struct text type = source->content_type;
    if (source->is_json && !source->type)
        return false;
    type = text_split(&type, ';');
    bool is_text = text_skip_prefix(&type, "text/") || text_skip_prefix(&type, "application/");
    text_skip_prefix(&type, "x-");
    return source->type ||
           (is_text && (text_equals_ignoring_case(type, "javascript") ||
                        text_equals_ignoring_case(type, "ecmascript"))) ||
           !is_probably_json(source->body);
}

bool read_package_type(ls_loop *loop, struct text package_json, struct source *source,
                       struct request_error *error)
{
    ls_arena arena = {.loop = loop};
    bool has_nul = false;
    const cJSON *fields = parse_json(&arena, package_json, &has_nul, error);
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(fields, "type"));
    if (type && strcmp(type, "module") == 0)
        source->type = TYPE_MODULE;
    else if (type && strcmp(type, "commonjs") == 0)
        source->type = TYPE_COMMONJS;
    ls_arena_free(&arena);
    return fields != NULL;
}

struct program *compile_program(ls_loop *loop, const struct source *source,
                                const struct policy *policy, struct request_error *error)
{
    if (is_utf16(source->body)) {
        reject_request(error, 400, "The body is UTF-16 or UTF-32. Save the file as UTF-8.");
    } else if (!is_script(source)) {
        struct program *program =
            steps_compile(loop, source->body, policy, !source->is_for_export, error);
        if (!program && error->status == 400 && policy->allows_scripts && !source->is_json &&
            strstr(error->detail, "not JSON:"))
            append_error_hint(error,
                              "If it is JavaScript, send it with ?type=commonjs or ?type=module.");
        return program;
    } else if (policy->allows_scripts || source->is_trusted) {
        return scripts_compile(loop, source, policy, error);
    } else {
        reject_request(
            error, 403,
            "The body is not a JSON job, which begins with {, so it is taken for JavaScript. This "
            "server runs no scripts. Start it with --scripts.");
    }
    return NULL;
}

void write_job_schemas(struct buffer *out)
{
    steps_write_schemas(out);
}

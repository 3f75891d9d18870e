#include "api/steps/parse.h"

#include "api/steps/locate.h"
#include "api/steps/syntax.h"

/* cJSON's hooks carry no context. */
static thread_local ls_arena *parsing_arena;

static void *allocate_in_arena(size_t size)
{
    return ls_arena_alloc(parsing_arena, size);
}

static void ignore_free(void *)
{
}

void install_json_allocator(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate_in_arena, ignore_free});
}

/* Returns a copy of `body` with NUL_PLACEHOLDER for each \u0000. Its `bytes` is NULL on allocation
 * failure. */
static struct text replace_nul_escapes(ls_arena *arena, struct text body)
{
    char *copy = ls_arena_alloc(arena, body.length);
    char *out = copy;
    while (copy && body.length) {
        if (*body.bytes == '\\' && text_skip_prefix(&body, "\\u0000")) {
            *out++ = NUL_PLACEHOLDER;
            continue;
        }
        size_t length = *body.bytes == '\\' && body.length > 1 ? 2 : 1;
        out = write_text(out, (struct text){body.bytes, length});
        body = (struct text){body.bytes + length, body.length - length};
    }
    return (struct text){copy, (size_t)(out - copy)};
}

/* Returns NULL unless `json` is exactly one value. Sets `*cursor` to where cJSON stopped. */
static const cJSON *parse_document(struct text json, const char **cursor, bool *has_value)
{
    const char *end = json.bytes + json.length;
    const cJSON *root = cJSON_ParseWithLengthOpts(json.bytes, json.length, cursor, false);
    *has_value = root != NULL;
    if (root)
        *cursor = skip_whitespace(*cursor, end);
    return *cursor == end ? root : NULL;
}

const cJSON *parse_json(ls_arena *arena, struct text body, bool *has_nul,
                        struct request_error *error)
{
    struct tokens tokens;
    text_skip_prefix(&body, "\ufeff");
    if (!check_tokens(body, &tokens, error))
        return NULL;
    parsing_arena = arena;
    *has_nul = tokens.has_nul;
    const char *cursor = NULL;
    bool has_value = false;
    const cJSON *root = parse_document(body, &cursor, &has_value);
    /* Errors come from the first parse, so that their positions refer to the original `body`. */
    if (root && tokens.has_nul) {
        struct text replaced = replace_nul_escapes(arena, body);
        root = replaced.bytes ? parse_document(replaced, &cursor, &has_value) : NULL;
    }
    if (arena->allocation_failed)
        reject_arena_failure(error, arena);
    else if (!root)
        reject_structure(error, body, cursor, has_value, &tokens);
    return arena->allocation_failed ? NULL : root;
}

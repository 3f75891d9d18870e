#include "api/route/settings.h"

#include "api/route/query.h"

/* Decodes `value` and appends it to `list`, whose items are allocated in `scratch` on first use.
 * Returns the decoded value. Returns NULL and sets `error` on failure. */
static const char *append_value(struct string_list *list, struct text value, struct text query,
                                ls_arena *scratch, struct request_error *error)
{
    /* No repeatable key is shorter than "env.". */
    if (!list->items)
        list->items = ls_arena_alloc(scratch, query.length / strlen("env.") * sizeof(char *));
    if (!list->items) {
        reject_out_of_memory(error);
        return NULL;
    }
    return list->items[list->count++] = query_decode_component(value, scratch, error);
}

/* Returns false and sets `error` if `assignment` is not KEY=VALUE, or if an item of `env` assigns a
 * different value to KEY. */
static bool validate_env_variable(struct string_list env, const char *assignment,
                                  struct request_error *error)
{
    size_t key_length = strcspn(assignment, "=");
    if (!key_length || !assignment[key_length])
        return reject_request(error, 400, "A variable is given as ?env.KEY=VALUE, not as ?env.%s.",
                              quote_input(text_from_string(assignment)).text);
    for (size_t i = 0; i < env.count; i++) {
        if (strncmp(env.items[i], assignment, key_length + 1) == 0 &&
            strcmp(env.items[i], assignment) != 0)
            return reject_request(
                error, 400, "?env.%.*s is given twice, with different values.",
                text_get_truncated_length(
                    assignment, key_length < MAX_QUOTED_BYTES ? key_length + 1 : MAX_QUOTED_BYTES),
                assignment);
    }
    return true;
}

bool read_settings(struct text query, struct source *source, ls_arena *scratch,
                   const struct policy *policy, struct request_error *error)
{
    struct settings *overrides = &source->overrides;
    for (struct text rest = query; rest.bytes;) {
        struct text value = text_split(&rest, '&');
        if (text_skip_prefix(&value, "env.")) {
            const char *assignment = append_value(&overrides->env, value, query, scratch, error);
            if (!assignment || !validate_env_variable(overrides->env, assignment, error))
                return false;
            continue;
        }
        struct text key = text_split(&value, '=');
        if (text_equals_ignoring_case(key, "ignore_unsupported")) {
            if (!value.length)
                return reject_request(error, 400,
                                      "?ignore_unsupported= needs an API, a path or a host.");
            if (!append_value(&overrides->ignored_unsupported, value, query, scratch, error))
                return false;
            continue;
        }
        char display_key[24];
        char *name = display_key + 1;
        if (!key.length || key.length + 3 > sizeof display_key)
            continue;
        *write_text(write_string(display_key, "?"), key) = '\0';
        if (!text_list_contains(text_from_string(SETTING_KEYS), name))
            continue;
        *write_string(name + key.length, "=") = '\0';
        const char *decoded =
            query_decode_component(value.bytes ? value : text_from_string(""), scratch, error);
        if (!decoded || !source_set_override(source, key, decoded, display_key, policy, error))
            return false;
    }
    return true;
}

#include "api/steps/compiler.h"
#include "api/steps/ops.h"

/* Ignores letter case. Most names match exactly, so the faster exact comparison comes first. */
static bool matches_name(const char *input, const char *name)
{
    return (*input | ' ') == *name && (strcmp(input, name) == 0 || strcasecmp(input, name) == 0);
}

static int find_key(const char *input)
{
    for (int key = 0; key < KEY_COUNT; key++) {
        if (matches_name(input, key_names[key].bytes))
            return key;
    }
    return -1;
}

bool collect_members(struct compiler *compiler, struct step *step, const cJSON *object,
                     struct members *members)
{
    members->declared = members->present = 0;
    members->unknown = NULL;
    for (const cJSON *value = object->child; value; value = value->next) {
        int key = find_key(value->string);
        if (key < 0) {
            if (!check_no_nul(compiler, value->string))
                return set_error_pointer(compiler, step, NULL, -1);
            members->unknown = members->unknown ? members->unknown : value->string;
            continue;
        }
        if (members->declared & 1U << key)
            return reject_member(compiler, &(struct member){step, (enum key)key, value},
                                 "is repeated: a key may appear only once");
        members->declared |= 1U << key;
        members->present |= (uint32_t)(value->type != cJSON_NULL) << key;
        members->values[key] = value;
    }
    return true;
}

/* Returns the op name with the least relative edit distance from `input`, or NULL if none is
 * similar. For example, "process.nextTick" has a match, and "sleep" has none. */
static const char *find_nearest_op(struct text input)
{
    const char *nearest = NULL;
    double min_ratio = 0.35;
    for (const struct op *op = ops; op < ops + op_count; op++) {
        struct text name = op->kind.name;
        double ratio =
            (double)get_edit_distance(input, name) / (double)(input.length + name.length);
        if (ratio < min_ratio && input.length <= 2 * name.length) {
            min_ratio = ratio;
            nearest = name.bytes;
        }
    }
    return nearest;
}

static void reject_unknown_op(struct compiler *compiler, const char *input)
{
    char list[256];
    char *end = list;
    for (const struct op *op = ops; op < ops + op_count; op++)
        end = write_text(write_string(end, op == ops ? "" : ", "), op->kind.name);
    *end = '\0';
    const char *nearest = find_nearest_op(text_from_string(input));
    reject_request(compiler->error, 422,
                   nearest ? "Unknown op \"%.*s\". The nearest is \"%s\"."
                           : "Unknown op \"%.*s\". The ops are %s.",
                   text_get_truncated_length(input, MAX_QUOTED_BYTES), input,
                   nearest ? nearest : list);
}

const struct op *find_op(struct compiler *compiler, struct step *step,
                         const struct members *members)
{
    if (!(members->present & KEY(OP))) {
        reject_request(compiler->error, 422,
                       "A step that is an object needs an \"op\", such as setTimeout.");
        set_error_pointer(compiler, step, NULL, -1);
        return NULL;
    }
    const struct member *member = &(struct member){step, KEY_OP, members->values[KEY_OP]};
    const char *name = member->value->type == cJSON_String ? member->value->valuestring : "";
    for (const struct op *op = ops; op < ops + op_count; op++) {
        if (matches_name(name, op->kind.name.bytes))
            return op;
    }
    const char *input = read_string(compiler, member);
    if (!input)
        return NULL;
    reject_unknown_op(compiler, input);
    set_error_pointer(compiler, step, "op", -1);
    return NULL;
}

static bool reject_unknown_key(struct compiler *compiler, struct step *step, const char *input,
                               uint32_t allowed, const char *owner)
{
    char list[256];
    char *end = list;
    for (int key = 0; key < KEY_COUNT; key++) {
        if (allowed & 1U << key)
            end = write_text(write_string(end, end == list ? "" : ", "), key_names[key]);
    }
    reject_request(compiler->error, 422, "Unknown key \"%.*s\": %s takes %.*s.",
                   text_get_truncated_length(input, MAX_QUOTED_BYTES), input, owner,
                   (int)(end - list), list);
    return set_error_pointer(compiler, step, input, -1);
}

bool reject_members(struct compiler *compiler, struct step *step, const struct members *members,
                    const char *owner)
{
    uint32_t allowed = step->op->keys;
    uint32_t disallowed = members->declared & ~allowed;
    uint32_t missing = step->op->required & ~members->present;
    if (members->unknown || disallowed)
        return reject_unknown_key(compiler, step,
                                  members->unknown ? members->unknown
                                                   : key_names[__builtin_ctz(disallowed)].bytes,
                                  allowed, owner);
    const char *key = key_names[__builtin_ctz(missing)].bytes;
    reject_request(compiler->error, 422, "\"%s\" is missing: %s needs it.", key, owner);
    return set_error_pointer(compiler, step, step->parent ? NULL : key, -1);
}

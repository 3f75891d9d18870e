/* Validates a JSON tree as a job, completely, and compiles it to a plan. */
#include <math.h>
#include <stdlib.h>

#include "api/steps/compiler.h"
#include "api/steps/ops.h"
#include "api/support/json.h"

/* Reads one value of a member. `index` is its index in the member's list, or -1. Returns NULL on
 * failure. */
typedef struct step *item_reader(struct compiler *compiler, const struct member *item, int index);

static struct step *reject_item(struct compiler *compiler, const struct member *item, int index,
                                const char *detail)
{
    reject_request(compiler->error, 422, "%s", detail);
    set_error_pointer(compiler, item->step, key_names[item->key].bytes, index);
    return NULL;
}

static struct step *create_step(struct compiler *compiler, const struct member *item, int index,
                                struct members *members)
{
    struct plan *plan = compiler->plan;
    struct step *step = compiler_alloc(compiler, sizeof *step);
    if (!step)
        return NULL;
    *step = (struct step){
        .parent = item->step, .label = plan->step_count, .index = index, .key = (uint8_t)item->key};
    plan->steps[plan->step_count++] = step;
    return collect_members(compiler, step, item->value, members) ? step : NULL;
}

/* Checks the keys that depend on each other. */
static bool check_key_combinations(struct compiler *compiler, struct step *step, uint32_t present)
{
    if ((present & KEY(REJECT)) && (present & KEY(OF)))
        return reject_member(compiler, &(struct member){step, KEY_REJECT, NULL},
                             "cannot stand beside \"of\": a promise starts in one way");
    if ((present & KEY(MODE)) && !step->has_input_list)
        return reject_member(compiler, &(struct member){step, KEY_MODE, NULL},
                             "needs \"of\" to be a list");
    if (step->has_input_list && step->mode == LS_ANY)
        return set_step_error(compiler, step, "All promises were rejected");
    return step->error || !(step->op->traits & OP_THROWS) || set_step_error(compiler, step, "");
}

static struct step *read_members(struct compiler *compiler, struct step *step, const struct op *op,
                                 const struct members *members, const char *owner)
{
    step->op = op;
    if (!are_members_valid(members, op->keys, op->required)) {
        reject_members(compiler, step, members, owner);
        return NULL;
    }
    if (op->keys & KEY(TIMES))
        step->times = op->traits & OP_REPEATS ? INFINITE_TIMES : 1;
    if (op->keys & KEY(STATUS))
        step->status = 200;
    if (op->keys & KEY(WEIGHT))
        step->weight = 1;

    unsigned outer_loop_count = compiler->loop_count;
    struct step *outer_function = compiler->async_function;
    if (!(op->traits & OP_INLINE)) {
        compiler->loop_count = 0;
        compiler->async_function = op->traits & OP_ASYNC ? step : NULL;
    } else if (op->traits & OP_LOOP) {
        step->counter_index = (uint8_t)compiler->loop_count++;
        if (outer_function && outer_function->loop_depth < compiler->loop_count)
            outer_function->loop_depth = (uint8_t)compiler->loop_count;
    }
    for (uint32_t remaining_keys = members->present & ~(KEY(OP) | KEY(SCHEMA)); remaining_keys;
         remaining_keys &= remaining_keys - 1) {
        enum key key = (enum key)__builtin_ctz(remaining_keys);
        if (!key_rules[key].read(compiler, &(struct member){step, key, members->values[key]}))
            return NULL;
    }
    compiler->loop_count = outer_loop_count;
    compiler->async_function = outer_function;
    return check_key_combinations(compiler, step, members->present) ? step : NULL;
}

static bool is_line(const cJSON *value)
{
    return value && (value->type == cJSON_String || value->type == cJSON_Number);
}

/* Returns the text of the string or number `value`. A number is formatted into `number_buffer`. */
static struct text get_line_text(const struct compiler *compiler, const cJSON *value,
                                 char number_buffer[JS_NUMBER_SIZE])
{
    if (value->type == cJSON_Number) {
        format_js_number(number_buffer, value->valuedouble);
        return text_from_string(number_buffer);
    }
    struct text line = text_from_string(value->valuestring);
    for (char *placeholder = value->valuestring;
         compiler->has_nul && (placeholder = strchr(placeholder, NUL_PLACEHOLDER));)
        *placeholder++ = '\0';
    return line;
}

/* Stores in `step` the consecutive lines that start at `item`, and advances `item` and `index` past
 * them. */
static bool read_lines(struct compiler *compiler, struct step *step, struct member *item,
                       int *index)
{
    struct buffer *quoted = &compiler->quoted;
    for (quoted->length = 0; is_line(item->value); item->value = item->value->next, ++*index) {
        if (!isfinite(item->value->valuedouble))
            return reject_item(compiler, item, *index, "This number is too large to log.");
        char number_buffer[JS_NUMBER_SIZE];
        struct text line = get_line_text(compiler, item->value, number_buffer);
        append_quoted_line(quoted, line);
        step->lines.count++;
        step->lines.text_bytes += (uint32_t)line.length;
    }
    if (quoted->failed)
        return reject_out_of_memory(compiler->error);
    char *copy = compiler_alloc(compiler, quoted->length);
    if (copy)
        step->lines.quoted =
            (struct text){memcpy(copy, quoted->bytes, quoted->length), quoted->length};
    return copy != NULL;
}

static struct step *read_op(struct compiler *compiler, const struct member *item, int index,
                            bool as_promise)
{
    if (compiler->depth == MAX_DEPTH)
        return reject_item(compiler, item, index, "Steps are nested too deep: the limit is 64.");
    struct members members;
    struct step *step = create_step(compiler, item, index, &members);
    const struct op *op = step ? find_op(compiler, step, &members) : NULL;
    if (!op)
        return NULL;
    if (as_promise && !op->promise)
        return reject_item(compiler, item, index,
                           "This op runs at once, so there is nothing to wait for. Use a promise, "
                           "an async, or a step that runs later.");
    if ((op->traits & OP_AWAITS) && !compiler->async_function)
        return reject_item(compiler, item, index,
                           "await must be in the \"do\" of an async, not in another callback.");
    compiler->depth++;
    step = read_members(compiler, step, op, &members, op->kind.name.bytes);
    compiler->depth--;
    return step;
}

static struct step *read_promise(struct compiler *compiler, const struct member *item, int index)
{
    if (item->value->type == cJSON_Object)
        return read_op(compiler, item, index, true);
    return reject_item(compiler, item, index,
                       "This must be one step to wait for: a promise, an async, or a step that "
                       "runs later.");
}

static struct step *read_link(struct compiler *compiler, const struct member *item, int index)
{
    static const char shape_message[] =
        "A link is an object with exactly one of then, catch and finally.";
    if (item->value->type != cJSON_Object)
        return reject_item(compiler, item, index, shape_message);
    struct members members;
    struct step *step = create_step(compiler, item, index, &members);
    if (!step)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(link_ops); i++) {
        /* An unknown key may be a misspelled handler, so it is reported before a missing one. */
        if ((members.present & ~KEY(RETURN)) == link_ops[i].required ||
            !are_members_valid(&members, link_ops[i].keys, 0))
            return read_members(compiler, step, &link_ops[i], &members, "a link");
    }
    return reject_item(compiler, item, index, shape_message);
}

static struct step *read_branch(struct compiler *compiler, const struct member *item, int index)
{
    if (item->value->type != cJSON_Object)
        return reject_item(compiler, item, index, "A branch is an object with weight and do.");
    struct members members;
    struct step *step = create_step(compiler, item, index, &members);
    return step ? read_members(compiler, step, &branch_op, &members, "a branch") : NULL;
}

static bool check_list(struct compiler *compiler, const struct member *member)
{
    return member->value->type == cJSON_Array ||
           reject_member(compiler, member, "must be a list, in square brackets, not %s",
                         describe_value(member).text);
}

static bool read_list(struct compiler *compiler, const struct member *member,
                      item_reader *read_item, struct step **first)
{
    if (!check_list(compiler, member))
        return false;
    struct member item = {member->step, member->key, member->value->child};
    for (int index = 0; item.value; item.value = item.value->next, first = &(*first)->next) {
        *first = read_item(compiler, &item, index++);
        if (!*first)
            return false;
    }
    return true;
}

/* Reads the step at `item`, and advances `item` and `index` past it. */
static struct step *read_step(struct compiler *compiler, struct member *item, int *index)
{
    if (item->value->type == cJSON_Object) {
        struct step *step = read_op(compiler, item, (*index)++, false);
        item->value = item->value->next;
        return step;
    }
    if (!is_line(item->value))
        return reject_item(compiler, item, *index,
                           "A step is a string or a number to log, or an object with an \"op\".");
    struct step *step = compiler_alloc(compiler, sizeof *step);
    if (step)
        *step = (struct step){.op = &log_op, .parent = item->step};
    return step && read_lines(compiler, step, item, index) ? step : NULL;
}

static bool read_body(struct compiler *compiler, const struct member *member)
{
    if (!check_list(compiler, member))
        return false;
    struct step *owner = member->step;
    struct member item = {owner, member->key, member->value->child};
    int index = 0;
    bool is_callback = !(owner->op->traits & (OP_INLINE | OP_ASYNC));
    if (is_callback && is_line(item.value) && !read_lines(compiler, owner, &item, &index))
        return false;
    for (struct step **next = &owner->body; item.value; next = &(*next)->next) {
        *next = read_step(compiler, &item, &index);
        if (!*next)
            return false;
    }
    return true;
}

static bool read_chain(struct compiler *compiler, const struct member *member)
{
    return read_list(compiler, member, read_link, &member->step->chain);
}

static bool read_return(struct compiler *compiler, const struct member *member)
{
    member->step->result = read_promise(compiler, member, -1);
    return member->step->result != NULL;
}

static bool read_of_member(struct compiler *compiler, const struct member *member)
{
    struct step *step = member->step;
    step->has_input_list = member->value->type == cJSON_Array && (step->op->traits & OP_COMBINES);
    if (step->has_input_list) {
        step->input_count = (uint32_t)cJSON_GetArraySize(member->value);
        return read_list(compiler, member, read_promise, &step->of);
    }
    step->of = read_promise(compiler, member, -1);
    return step->of != NULL;
}

static bool read_from_member(struct compiler *compiler, const struct member *member)
{
    struct step *step = member->step;
    if (!read_list(compiler, member, read_branch, &step->chain))
        return false;
    for (const struct step *branch = step->chain; branch; branch = branch->next)
        step->weight += branch->weight;
    return (step->weight > 0 && isfinite(step->weight)) ||
           reject_member(compiler, member,
                         "needs a branch with a weight above 0, and a finite sum");
}

#define REF(name) "{\"$ref\":\"#/components/schemas/" name "\"}"
#define LIST_OF(name) "{\"type\":\"array\",\"items\":" REF(name) "}"
#define STRING "{\"type\":[\"string\",\"number\"]}"

const struct key_rule key_rules[KEY_COUNT] = {
    [KEY_DO] = {read_body, LIST_OF("Step")},
    [KEY_MS] = {read_ms, "{\"type\":\"number\"}"},
    [KEY_THEN] = {read_body, LIST_OF("Step")},
    [KEY_CHAIN] = {read_chain, LIST_OF("Link")},
    [KEY_TIMES] = {read_times, "{\"type\":\"integer\",\"minimum\":1}"},
    [KEY_STEPS] = {read_body, LIST_OF("Step")},
    [KEY_PATH] = {read_path, "{\"type\":\"string\",\"minLength\":1}"},
    [KEY_OF] = {read_of_member, "{\"oneOf\":[" REF("Awaitable") "," LIST_OF("Awaitable") "]}"},
    [KEY_ID] = {read_id, STRING},
    [KEY_CATCH] = {read_body, LIST_OF("Step")},
    [KEY_FINALLY] = {read_body, LIST_OF("Step")},
    [KEY_RETURN] = {read_return, REF("Awaitable")},
    [KEY_MODE] = {read_mode, "{\"enum\":[\"all\",\"race\",\"any\",\"allSettled\"]}"},
    [KEY_REJECT] = {read_message, STRING},
    [KEY_MESSAGE] = {read_message, STRING},
    [KEY_URL] = {read_url, "{\"type\":\"string\",\"pattern\":\"^https?://\"}"},
    [KEY_FROM] = {read_from_member,
                  "{\"type\":\"array\",\"minItems\":1,\"items\":" REF("Branch") "}"},
    [KEY_WEIGHT] = {read_weight, "{\"type\":\"number\",\"minimum\":0,\"default\":1}"},
    [KEY_STATUS] = {read_status, "{\"type\":\"integer\",\"minimum\":200,\"maximum\":599}"},
    [KEY_NAME] = {read_name, "{\"type\":[\"string\",\"number\"],\"maxLength\":256}"},
    [KEY_START] = {read_start, "{\"enum\":[\"request\",\"script\"],\"default\":\"request\"}"},
    [KEY_DEADLINE_MS] = {read_deadline, "{\"type\":\"number\",\"minimum\":1,\"default\":30000}"},
    [KEY_SEED] = {read_seed, "{\"type\":\"integer\"}"},
    [KEY_SCHEMA] = {NULL, "{\"type\":\"string\"}"},
};

/* Orders steps by id, with the `clear` steps last among equal ids. */
static int compare_ids(const void *left, const void *right)
{
    const struct step *a = *(struct step *const *)left;
    const struct step *b = *(struct step *const *)right;
    int order = strcmp(a->id, b->id);
    return order ? order : (int)(a->op->traits & OP_CLEARS) - (int)(b->op->traits & OP_CLEARS);
}

static bool group_by_id(struct compiler *compiler)
{
    struct plan *plan = compiler->plan;
    struct step **steps_with_id = NULL;
    size_t count = 0;
    for (uint32_t label = 0; label < plan->step_count; label++) {
        if (!plan->steps[label]->id)
            continue;
        if (!steps_with_id)
            steps_with_id = ls_arena_alloc(compiler->scratch, plan->step_count * sizeof(void *));
        if (!steps_with_id)
            return reject_arena_failure(compiler->error, compiler->scratch);
        steps_with_id[count++] = plan->steps[label];
    }
    if (steps_with_id)
        qsort(steps_with_id, count, sizeof(void *), compare_ids);
    for (size_t i = 0; i < count; i++) {
        struct step *step = steps_with_id[i];
        if (i > 0 && strcmp(step->id, steps_with_id[i - 1]->id) == 0) {
            step->group = steps_with_id[i - 1]->group;
            continue;
        }
        if (step->op->traits & OP_CLEARS)
            return reject_member(compiler, &(struct member){step, KEY_ID, NULL},
                                 "is \"%.*s\", but no step to clear has that id",
                                 text_get_truncated_length(step->id, MAX_QUOTED_BYTES), step->id);
        step->group = plan->group_count++;
    }
    return true;
}

static size_t count_objects(const cJSON *value)
{
    size_t count = 0;
    for (; value; value = value->next)
        count += (value->type == cJSON_Object) + (value->child ? count_objects(value->child) : 0);
    return count;
}

bool compile_plan(struct compiler *compiler, const cJSON *root, struct text body)
{
    if (root->type != cJSON_Object) {
        reject_request(compiler->error, 422, "A job is an object, such as {\"steps\": [\"hi\"]}.");
        return set_error_pointer(compiler, NULL, NULL, -1);
    }
    /* Each object becomes a step. Reserving capacity for all of them avoids many small blocks. */
    size_t count = count_objects(root);
    size_t size = sizeof(struct plan) + count * sizeof(struct step *);
    if (!ls_arena_reserve(&compiler->arena,
                          size + count * sizeof(struct step) + body.length + sizeof(uint64_t)))
        return reject_arena_failure(compiler->error, &compiler->arena);
    struct plan *plan = compiler->plan = compiler_alloc(compiler, size);
    *plan = (struct plan){.program.defaults.deadline_ms =
                              policy_get_default_deadline_ms(compiler->policy)};
    plan->program.text = (struct text){arena_copy_text(&compiler->arena, body), body.length};
    struct members members;
    struct step *main_step =
        create_step(compiler, &(struct member){NULL, KEY_STEPS, root}, -1, &members);
    return main_step && read_members(compiler, main_step, &main_op, &members, "a job") &&
           group_by_id(compiler);
}

#include "api/steps/plan.h"

const struct text key_names[KEY_COUNT] = {
    [KEY_OP] = LITERAL("op"),
    [KEY_DO] = LITERAL("do"),
    [KEY_MS] = LITERAL("ms"),
    [KEY_THEN] = LITERAL("then"),
    [KEY_CHAIN] = LITERAL("chain"),
    [KEY_TIMES] = LITERAL("times"),
    [KEY_STEPS] = LITERAL("steps"),
    [KEY_PATH] = LITERAL("path"),
    [KEY_OF] = LITERAL("of"),
    [KEY_ID] = LITERAL("id"),
    [KEY_CATCH] = LITERAL("catch"),
    [KEY_FINALLY] = LITERAL("finally"),
    [KEY_RETURN] = LITERAL("return"),
    [KEY_MODE] = LITERAL("mode"),
    [KEY_REJECT] = LITERAL("reject"),
    [KEY_MESSAGE] = LITERAL("message"),
    [KEY_URL] = LITERAL("url"),
    [KEY_FROM] = LITERAL("from"),
    [KEY_WEIGHT] = LITERAL("weight"),
    [KEY_STATUS] = LITERAL("status"),
    [KEY_NAME] = LITERAL("name"),
    [KEY_START] = LITERAL("start"),
    [KEY_DEADLINE_MS] = LITERAL("deadline_ms"),
    [KEY_SEED] = LITERAL("seed"),
    [KEY_SCHEMA] = LITERAL("$schema"),
};

const char *const mode_names[] = {
    [LS_ALL] = "all", [LS_RACE] = "race", [LS_ANY] = "any", [LS_ALL_SETTLED] = "allSettled"};

char *write_json_pointer(char *out, const struct step *step)
{
    if (step->key != KEY_STEPS) /* The top-level code and its steps have this key. */
        out = write_json_pointer(out, step->parent);
    out = write_text(write_string(out, "/"), key_names[step->key]);
    return step->index < 0 ? out : write_uint(write_string(out, "/"), (uint64_t)step->index);
}

char *write_label_pointer(char *out, const struct source_locations *locations, uint32_t label)
{
    const struct plan *plan = program_get_plan(locations->program);
    return write_json_pointer(out, plan->steps[label < plan->step_count ? label : MAIN_LABEL]);
}

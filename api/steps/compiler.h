/* The interface between the parts of the compiler. compile.c builds the tree of steps, keys.c
 * collects an object's members, and values.c reads scalar values. A function that fails has set
 * `compiler->error`. */
#pragma once

#include "api/job/policy.h"
#include "api/steps/parse.h"
#include "api/steps/plan.h"

struct compiler {
    const struct policy *policy;
    bool will_run;
    bool has_nul; /* True if some string in the tree contains NUL_PLACEHOLDER. */
    struct request_error *error;
    ls_arena *scratch;    /* It is freed with the JSON tree. */
    ls_arena arena;       /* The program takes ownership of it. */
    struct buffer quoted; /* It buffers log lines until their total size is known. */
    struct plan *plan;
    /* These describe the context that encloses the current step. */
    unsigned depth, loop_count;
    struct step *async_function;
};

/* One member of an object. */
struct member {
    struct step *step;
    enum key key;
    const cJSON *value;
};

/* All the members of an object. */
struct members {
    uint32_t declared; /* It has a KEY() bit for each member. */
    uint32_t present;  /* The same bits, excluding members whose value is null. */
    const cJSON *values[KEY_COUNT];
    const char *unknown; /* The first key that no op defines, or NULL. */
};

typedef bool member_reader(struct compiler *compiler, const struct member *member);

/* How each key is read, and how the JSON Schema describes it. */
extern const struct key_rule {
    member_reader *read;
    const char *schema;
} key_rules[KEY_COUNT];

bool compile_plan(struct compiler *compiler, const cJSON *root, struct text body);

/* Fills `members` from `object`. Rejects a duplicate key. */
bool collect_members(struct compiler *compiler, struct step *step, const cJSON *object,
                     struct members *members);

/* Returns the op that the "op" member names, or NULL on failure. */
const struct op *find_op(struct compiler *compiler, struct step *step,
                         const struct members *members);

static inline bool are_members_valid(const struct members *members, uint32_t allowed,
                                     uint32_t required)
{
    return !members->unknown && !(members->declared & ~allowed) && !(required & ~members->present);
}

/* Rejects `members` that are not valid for the op of `step`. `owner` names the object in the
 * message. Returns false. */
bool reject_members(struct compiler *compiler, struct step *step, const struct members *members,
                    const char *owner);

/* Sets the error's JSON Pointer to the object of `step`, followed by `key` unless that is NULL, and
 * then by `index` unless that is negative. A NULL `step` means the job itself. Returns false. */
bool set_error_pointer(struct compiler *compiler, const struct step *step, const char *key,
                       int index);

/* Sets an error whose message is the key of `member` followed by `format`, and whose JSON Pointer
 * is that of `member`. Returns false. */
[[gnu::cold, gnu::format(printf, 3, 4)]] bool
reject_member(struct compiler *compiler, const struct member *member, const char *format, ...);

/* Returns the value of `member` for an error message: a scalar as JSON, or else its type. */
struct quoted_input describe_value(const struct member *member);

/* Rejects a `string` that contains \u0000. The caller sets the error's JSON Pointer. */
bool check_no_nul(struct compiler *compiler, const char *string);

/* Both return memory that lives as long as the program, or NULL on failure. read_string converts a
 * number to a string. */
void *compiler_alloc(struct compiler *compiler, size_t size);
const char *read_string(struct compiler *compiler, const struct member *member);

/* Sets the error that `step` throws or rejects with. */
bool set_step_error(struct compiler *compiler, struct step *step, const char *message);

/* Each stores a scalar value in the step or the program. */
member_reader read_ms, read_times, read_weight, read_status, read_id, read_path, read_url,
    read_message, read_mode, read_name, read_start, read_deadline, read_seed;

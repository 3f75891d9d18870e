/* A program of the JSON language is a tree of steps, each of which points to its `struct op`. */
#pragma once

#include "api/job/execution.h"

enum { MAX_DEPTH = 64 }; /* This keeps the JSON Pointer of any step within LOCATION_SIZE. */

/* A repetition count that no execution can reach before its deadline. */
static constexpr uint64_t INFINITE_TIMES = UINT64_MAX;

/* The keys that an object in a job can have. The search is linear, so the most common come
 * first. */
enum key {
    KEY_OP,
    KEY_DO,
    KEY_MS,
    KEY_THEN,
    KEY_CHAIN,
    KEY_TIMES,
    KEY_STEPS,
    KEY_PATH,
    KEY_OF,
    KEY_ID,
    KEY_CATCH,
    KEY_FINALLY,
    KEY_RETURN,
    KEY_MODE,
    KEY_REJECT,
    KEY_MESSAGE,
    KEY_URL,
    KEY_FROM,
    KEY_WEIGHT,
    KEY_STATUS,
    KEY_NAME,
    KEY_START,
    KEY_DEADLINE_MS,
    KEY_SEED,
    KEY_SCHEMA,
    KEY_COUNT,
};

#define KEY(name) (1U << KEY_##name)

struct frame;
struct scheduled_step;
struct step;

enum op_trait {
    OP_INLINE = 1 << 0,  /* Its steps are part of the enclosing callback. */
    OP_LOOP = 1 << 1,    /* Its `do` runs `times` times consecutively. */
    OP_ASYNC = 1 << 2,   /* Its `do` may await. */
    OP_AWAITS = 1 << 3,  /* It is allowed only in the `do` of an OP_ASYNC op. */
    OP_REPEATS = 1 << 4, /* The loop reschedules it, and `times` defaults to INFINITE_TIMES. */
    OP_CLEARS = 1 << 5,  /* Its `id` refers to other steps. */
    OP_THROWS = 1 << 6,
    OP_COMBINES = 1 << 7, /* Its `of` may be a list. */
};

/* Runs `step`. Returns the next step, or NULL to end the callback. */
typedef const struct step *step_runner(struct frame *frame, const struct step *step);

/* Starts `step`, and returns a promise that settles when it completes. */
typedef ls_promise *promise_factory(struct execution *execution, const struct step *step);

/* Queues the next callback of `scheduled`. Returns false on allocation failure. */
typedef bool step_scheduler(struct scheduled_step *scheduled);

struct op {
    struct callback_kind kind;
    const char *summary;
    uint32_t keys, required;
    unsigned traits;
    step_runner *run;
    promise_factory *promise;                        /* Set if it can be awaited. */
    step_scheduler *schedule;                        /* Set if it is deferred. */
    void (*abort)(struct scheduled_step *scheduled); /* Set if ls_cancel is not sufficient. */
    size_t size;                                     /* Set if it extends scheduled_step. */
    ls_promise *(*attach)(ls_promise *promise, ls_handler handler, void *data); /* Set for links. */
    /* These define the export as Node.js code: a template (see export_node.c), the function that
     * cancels the op, and the helper that it requires. */
    const char *script, *script_cancel, *script_helper;
};

/* Consecutive strings and numbers in a list form one step, which logs them all. Those at the start
 * of a callback are stored in the callback's own step, because most callbacks contain nothing
 * else. */
struct step {
    const struct op *op;
    struct step *next, *parent;
    struct step *body, *of, *chain, *result; /* `do`, `of`, the links or branches, and `return`. */
    struct lines lines;
    const char *target; /* A path or a URL. */
    const char *id;
    const struct job_error *error; /* The error that it throws or rejects with. */
    uint64_t times;
    double ms;
    double weight;        /* A branch's weight, or the sum of the weights for a choose. */
    uint32_t input_count; /* The number of steps in `of`. */
    uint32_t label;       /* The index in `plan.steps`. Log steps have none. */
    uint32_t group;       /* It is equal for all steps with the same `id`. */
    int32_t index;        /* The index in the parent's list, or -1 if it is not in a list. */
    uint16_t status;
    uint8_t key;           /* The key of the parent's member that contains it. */
    uint8_t counter_index; /* For a loop, its index in `frame.counters`. */
    uint8_t loop_depth;    /* For an async function, the number of loop counters. */
    uint8_t mode;
    bool has_input_list; /* True if `of` is a list. */
};

struct plan {
    struct program program;
    uint32_t step_count, group_count;
    struct step *steps[]; /* Indexed by label. */
};

extern const struct text key_names[KEY_COUNT];
extern const char *const mode_names[LS_ALL_SETTLED + 1];

static inline const struct plan *program_get_plan(const struct program *program)
{
    return LS_OWNER(program, const struct plan, program);
}

/* Returns whether a promise, an await or a return waits for `step`. */
static inline bool is_awaited(const struct step *step)
{
    return step->key == KEY_OF || step->key == KEY_RETURN;
}

/* The cast is safe, because a promise never writes to its rejection reason. */
static inline ls_outcome make_rejection(const struct job_error *error)
{
    return ls_throw((void *)error);
}

/* Returns `step->ms` in nanoseconds, clamped to a value that exceeds any deadline. */
static inline uint64_t step_get_duration_ns(const struct step *step)
{
    return (uint64_t)((step->ms < UINT32_MAX ? step->ms : UINT32_MAX) * (double)LS_NS_PER_MS);
}

/* Writes the JSON Pointer of `step` to `out`, without a NUL, and returns its end. `out` must have
 * LOCATION_SIZE bytes. */
char *write_json_pointer(char *out, const struct step *step);

/* Sets `plan->program.estimate`. */
void estimate_resources(struct plan *plan);

/* These implement `write_location` and `export_node` of `struct language`. */
char *write_label_pointer(char *out, const struct source_locations *locations, uint32_t label);
void export_node(struct buffer *out, const struct program *program, const struct settings *settings,
                 int64_t seed);

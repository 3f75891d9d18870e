/* The result of exploring a job's schedules. It is allocated in that job's memory. */
#pragma once

#include "api/job/unsupported.h"
#include "api/trace/output.h"

enum { MAX_OUTCOMES = 100, MAX_MARGIN_MS = 1000, MAX_REPORTED_OPERATIONS = 3 };

/* A distinct combination of output, exit code and error. */
struct outcome {
    uint64_t hash;
    unsigned exit_code;
    struct output output;
    size_t deviation_count; /* in its schedule */
    bool has_other_seed;    /* it occurred only with a seed other than the job's */
    bool is_inconclusive;   /* an unsupported call ended the execution */

    /* Consecutive NUL-terminated strings, in the order of `enum outcome_text`. */
    struct buffer texts;
};

/* The reasons start at OUTCOME_REASONS. Each is a sentence, followed by one string for each of its
 * source locations. Such a string consists of a tab, the location, another tab and the source
 * line. */
enum outcome_text {
    OUTCOME_SCHEDULE,
    OUTCOME_ERROR_CODE,
    OUTCOME_ERROR_MESSAGE,
    OUTCOME_ERROR_LOCATION,
    OUTCOME_ERROR_STACK,
    OUTCOME_REASONS
};

static inline const char *skip_string(const char *text)
{
    return text + strlen(text) + 1;
}

static inline const char *outcome_get_text(const struct outcome *outcome, enum outcome_text index)
{
    const char *text = outcome->texts.bytes;
    for (unsigned i = 0; i < index; i++)
        text = skip_string(text);
    return text;
}

/* Returns whether `outcome` differs from the first outcome only through its seed, not its
 * timing. */
static inline bool outcome_is_random(const struct outcome *outcome)
{
    return outcome->has_other_seed && !outcome->deviation_count;
}

static inline bool outcome_is_failure(const struct outcome *outcome)
{
    return outcome->exit_code && !outcome->is_inconclusive;
}

/* The reason why a search may have missed an outcome. */
enum incomplete_reason {
    SEARCH_COMPLETE,
    INCOMPLETE_RUN_LIMIT,
    INCOMPLETE_DEADLINE,
    INCOMPLETE_MEMORY_LIMIT,
    INCOMPLETE_CANCELLED,
    INCOMPLETE_SIZE_LIMIT,
    INCOMPLETE_NONDETERMINISTIC,
    INCOMPLETE_UNSUPPORTED
};

/* A number for each operation, which is identified by its name and source location. */
struct operation_table {
    size_t count;
    struct operation_row {
        const char *name, *location;
        uint64_t value;
    } rows[64];
};

/* The shortest stall longer than the jitter that was found to produce another outcome. */
struct margin {
    uint32_t searched_ms; /* no shorter or equal stall was found; 0 if there was no search */
    uint32_t stall_ms;    /* 0 if no such stall was found */
    const char *location; /* of the longest part of the stall */
    struct outcome outcome;
};

struct exploration_result {
    uint64_t run_count;
    uint32_t other_seed_count;
    enum incomplete_reason incomplete_reason;
    bool has_more_outcomes; /* more were found than `outcomes` holds */
    const char *file;       /* as given on the command line; NULL for a request */
    /* The parts of the replay command before and after the schedule. NULL for a request. */
    const char *command, *command_end;
    struct unsupported_call *unsupported;
    struct operation_table branch_counts; /* schedules that deviate at each operation, descending */
    struct operation_table widened_ms; /* each operation's longest duration, if above the bounds */
    struct margin margin;
    size_t outcome_count;
    struct outcome outcomes[MAX_OUTCOMES];
};

/* Returns whether a limit or a cancellation ended the search before it had run every schedule. */
static inline bool exploration_exceeded_budget(const struct exploration_result *exploration)
{
    return exploration->incomplete_reason &&
           exploration->incomplete_reason != INCOMPLETE_NONDETERMINISTIC &&
           exploration->incomplete_reason != INCOMPLETE_UNSUPPORTED;
}

/* `loop` is the calling thread's. */
void outcome_free(struct outcome *outcome, ls_loop *loop);
void exploration_result_free(struct exploration_result *exploration, ls_loop *loop);

struct outcome_counts {
    size_t failed, inconclusive;
    size_t random; /* among those that are not inconclusive */
};

struct outcome_counts count_outcomes(const struct exploration_result *exploration);

/* Returns the row of an operation, and adds one with the value 0 if there is none. `name` must be
 * static. Returns NULL if the table is full, and on allocation failure. */
struct operation_row *operation_table_get_row(struct operation_table *table, ls_arena *arena,
                                              const char *name, const char *location);

/* Sorts the rows by descending value. */
void operation_table_sort(struct operation_table *table);

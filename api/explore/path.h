/* The path of one simulation run: each choice point at which a delay could have been injected, and
 * each decision. Two runs with the same decisions run the same callbacks in the same order. */
#pragma once

#include "api/support/array.h"
#include "core/oracle.h"

/* Identifies the timer, work or other code that a decision applies to. */
struct subject {
    const char *name;
    uint32_t label;
};

enum step_kind {
    TIME_STEP,
    COMPARISON_STEP,
    RANKING_STEP,
    READING_STEP,
    POLL_STEP,
    BRANCH_STEP,
    QUIESCENT_STEP
};

struct path_step {
    enum step_kind kind;
    bool is_within_spread; /* True if another timing within the bounds might change the decision. */
    bool is_race;          /* True if the program might observe that change. */
    uint32_t choice_index; /* The index of the choice point in a schedule. */
    uint64_t hash;         /* The hash of all earlier decisions. */
    struct subject subject;
    union {
        struct {
            ls_instant from;
            ls_choice_point choice_point;
            uint32_t max_delay_ms; /* Set only for LS_IN_BLOCKING_CALL. */
        } time;
        ls_order comparison;
        uint32_t reading_index;
        struct {
            uint32_t first, count, selected; /* A range of candidates, options or branches. */
            uint32_t choice;
        } alternatives;
    };
};

struct time_variable {
    int64_t ms;
    struct subject subject;
};

enum : uint32_t { NO_STEP = UINT32_MAX };

/* The clock readings that share one time variable. The first determines the others. */
struct path_reading {
    ls_instant instant;
    uint32_t number; /* Its index among all of the run's readings. */
    uint32_t label, taint;
    uint32_t step_index; /* The READING_STEP of its first use, or NO_STEP. */
    bool is_late;        /* See LATE_READING. */
};

struct path {
    struct buffer steps, variables, readings, candidates, choices, options;
    uint32_t step_count; /* Includes the steps that were not stored. */
    uint64_t hash;
    bool is_truncated; /* True if the path was too long to store completely. */
    bool is_partial;   /* True if some alternative decision is missing from the path. */
};

/* Returns the number of time variables, which is also the index of the next one. */
static inline uint32_t path_get_variable_count(const struct path *path)
{
    return ARRAY_COUNT(path->variables, struct time_variable);
}

static inline const struct time_variable *path_get_variable(const struct path *path,
                                                            uint32_t time_variable)
{
    return &ARRAY_ITEMS(path->variables, struct time_variable)[time_variable];
}

/* Returns the offset of `instant` from its time variable. */
static inline int64_t path_get_offset_ms(const struct path *path, ls_instant instant)
{
    return instant.ms - path_get_variable(path, instant.time_variable)->ms;
}

/* Returns the decision value of a READING_STEP. */
static inline uint64_t encode_reading(int64_t ms, bool is_late)
{
    return 2 * (uint64_t)ms + is_late;
}

/* Each of the path's buffers becomes a copy of `empty`. */
void path_init(struct path *path, struct buffer empty);
void path_free(struct path *path);
void path_reset(struct path *path, ls_instant start);

/* Returns whether an allocation has failed since the last path_reset. */
bool path_has_failed(const struct path *path);

/* Appends `step`. `decision` distinguishes the selected alternative from the others. Returns false
 * if the path is truncated. */
bool path_add_step(struct path *path, struct path_step step, uint64_t decision);

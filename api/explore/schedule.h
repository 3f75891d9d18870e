/* A schedule lists the deviations of one run from the default run.
 *
 * Users store schedules as text, so the meaning of that text must never change. It consists of the
 * version, 1, followed by parts that each start with a dash:
 *   iN      work may take N ms longer than its minimum duration; omitted if N is the default
 *   sN      the seed, in two's complement, for a run that draws random numbers
 *   KI.N    a deviation of kind K and value N, at that kind's choice point with index I, from 0
 */
#pragma once

#include "api/job/request_error.h"
#include "core/oracle.h"

/* The first kinds are the values of ls_choice_point. For those, N is the injected delay. */
enum deviation_kind {
    /* The index counts the choices of poll phases. N is twice the work's number, plus 1 if the work
     * had already finished. */
    OTHER_RESULT = LS_CHOICE_POINT_COUNT,
    LATER_RESULT, /* The index is as for OTHER_RESULT, and N is the delay in milliseconds. */
    OTHER_BRANCH, /* N is an index among the branches with a positive weight. */
    /* The index counts all clock readings, and N is 1. The reading occurs at the very end of a
     * millisecond of the timers' clock, when Date has already ticked. It counts as 1 ms of injected
     * delay. */
    LATE_READING,
    WIDER_BOUND, /* The index counts work from 0. N is the maximum delay, and overrides iN. */
    DEVIATION_KIND_COUNT
};

struct deviation {
    uint32_t kind, index, value;
};

struct schedule {
    const struct deviation *deviations; /* Those of one kind are in ascending order of index. */
    uint32_t count, io_ms;
    int64_t seed;
};

/* Returns how much of the jitter `deviation` uses. */
static inline uint32_t get_injected_ms(const struct deviation *deviation)
{
    bool is_injected_delay =
        deviation->kind < LS_IN_BLOCKING_CALL || deviation->kind == LATE_READING;
    return is_injected_delay ? deviation->value : 0;
}

static inline uint32_t encode_option(const ls_poll_option *option)
{
    return 2 * option->work_number + option->was_finished;
}

/* Parses `text` into `schedule`, and allocates the deviations in `arena`. Keeps `schedule->seed` if
 * `text` has no seed. Returns false and sets `error` on failure. */
bool read_schedule(const char *text, struct schedule *schedule, ls_arena *arena,
                   struct request_error *error);

void write_schedule(struct buffer *out, const struct schedule *schedule, bool has_seed);

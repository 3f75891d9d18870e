/* The state of one run of a job on a simulated loop: its oracle, its schedule and what it
 * records. */
#pragma once

#include "api/explore/path.h"
#include "api/explore/schedule.h"
#include "api/io/simulated.h"
#include "api/job/exploration_result.h"

/* Describes a deviation that a run has applied. Subjects are numbered from 1, and 0 means none. */
struct deviation_detail {
    uint32_t subject, default_subject; /* For a result: the delivered work, and the default. */
    uint32_t label; /* The label of the first timer, the running callback or the choose op. */
    uint32_t tick, ms;
    uint8_t poll_state;
    bool is_interval;
    bool defers_all_work; /* True if the poll ended with several results undelivered. */
    bool ties_with_timer; /* True if the result arrived exactly when the first timer expired. */
};

enum { TAINT_BITS = 32 };

/* Zero-initialize this before each run. */
struct reading_state {
    uint32_t count;
    uint32_t label;               /* The label of the reading in progress. */
    ls_instant now;               /* The time of the latest reading. */
    int64_t late_ms;              /* The millisecond of the latest LATE_READING. */
    uint32_t dropped_taint;       /* The taints of the readings that the path did not store. */
    uint32_t cursors[TAINT_BITS]; /* For each bit, the first reading that may be unused. */
};

struct simulation_run {
    ls_oracle oracle;
    struct simulated_io io;
    struct runner runner;
    struct job *owner; /* The submitted job, whose limits and cancellation apply to every run. */
    uint64_t deadline_ns;

    /* These configure the next run. If `is_random` is true, it generates its own deviations. */
    struct schedule schedule;
    bool is_random, records_path;
    bool widens_bounds; /* True if a measured duration may widen the bound of its work. */
    uint32_t jitter_ms;

    /* These describe the last run. */
    struct path path;
    struct buffer deviations, details; /* Each deviation has one struct deviation_detail. */
    struct buffer work_subjects, timer_subjects; /* Both are arrays of struct subject. */
    uint32_t choice_counts[DEVIATION_KIND_COUNT];
    bool is_timed; /* True if it had a timer, a clock reading or work of 1 ms or more. */

    /* These hold the state of the run in progress. */
    const struct job *job;
    uint32_t cursors[DEVIATION_KIND_COUNT];
    struct reading_state readings;
    struct subject blocking_call; /* The call in progress. */
    uint32_t max_blocking_delay_ms;
    int64_t start_ms, injected_ms, uncertainty_ms;
    uint64_t first_tick, current_tick, tick_start_ns;
    struct {
        uint64_t state; /* Seed this before a random run. */
        double reorder_probability, delay_probability;
    } random;
    ls_map timer_starts;
    ls_arena arena;
};

static inline struct simulation_run *get_simulation_run(const struct execution *execution)
{
    return LS_OWNER(execution->runner, struct simulation_run, runner);
}

/* Returns an empty buffer that is charged to the owner. */
struct buffer simulation_run_new_buffer(const struct simulation_run *run);

/* Adds `value` to the row of `subject`, or with `keeps_maximum` raises the row to `value`. The job
 * of the last run must not have been released. */
void simulation_run_add_to_table(const struct simulation_run *run, struct operation_table *table,
                                 struct subject subject, uint64_t value, bool keeps_maximum);

/* Returns LS_STOP_CANCELLED if the owner was cancelled, LS_STOP_DEADLINE if `deadline_ns` has
 * passed, and otherwise LS_STOP_NONE. */
ls_stop_kind simulation_run_get_interruption(const struct simulation_run *run);

/* Implements `ls_oracle.get_stop_kind` for the `oracle` of a simulation run. */
ls_stop_kind simulation_run_get_stop_kind(ls_oracle *oracle);

/* Returns the schedule that the last run applied. Its deviations are valid until the next run. */
struct schedule simulation_run_get_schedule(const struct simulation_run *run);

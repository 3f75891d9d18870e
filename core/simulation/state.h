/* This state is shared by the simulation's files. */
#pragma once

#include "core/oracle.h"
#include "core/state.h"

typedef struct ls_simulation {
    _Atomic uint64_t now_ns;
    uint32_t time_variable;
    struct {
        uint64_t steps, ns;        /* These accumulate since the loop last slept. */
        unsigned clock_read_count; /* This is reset in each tick. */
    } drift;

    struct {
        ls_instant pass;            /* The time that the running pass uses as the current time. */
        ls_instant last_clock_read; /* The last clock read by a timer's start or by the pass. */
        ls_instant earliest_pass;   /* No pass begins before this time. */
        ls_instant due;             /* The time at which the next pass may begin. */
        uint64_t first_sequence;    /* The first sequence number of a timer list in this run. */
        /* The state of the timer lists when `due` was computed. */
        uint64_t ranked_sequence, ranked_count;
        bool is_due_known;
        /* The time variable at which the loop last found that no pass was due. */
        uint32_t checked_time_variable;
    } timers;

    struct {
        ls_link running, remote, waiting; /* Each list is in submission order. */
        /* All work that finished before this time has been delivered. */
        ls_instant delivered_until;
        uint32_t last_number;
        size_t timed_count; /* The number of items with a minimum duration of 1 ms or more. */
    } work;

    uint64_t wake_ns; /* The end time of the next sleep. */
} ls_simulation;

static inline ls_instant ls_simulation_get_time(const ls_loop *loop)
{
    return (ls_instant){(int64_t)(loop->simulation->now_ns / LS_NS_PER_MS),
                        loop->simulation->time_variable};
}

/* clock.c */

/* Sets the clock's whole milliseconds to `instant`, and preserves the fractional part. */
void ls_simulation_set_time(ls_loop *loop, ls_instant instant);
void ls_simulation_apply_drift(ls_loop *loop, uint64_t min_ns);

/* Returns whether `late` is not before `early`, and reports the comparison to the oracle. */
bool ls_simulation_compare_times(ls_loop *loop, ls_instant early, ls_instant late,
                                 bool is_contested);

/* timers.c */

uint64_t ls_simulation_start_timer(ls_loop *loop, const ls_task *task, bool repeats);
uint64_t ls_simulation_get_timers_due_ns(ls_loop *loop, ls_phase phase);

/* Returns the time at which the next timers pass may begin. `loop` must have a timer. */
ls_instant ls_simulation_get_next_pass(ls_loop *loop);

static inline const ls_task *ls_loop_get_first_timer(const ls_loop *loop)
{
    return ls_list_get_first_task(&loop->timers.heap[0]->tasks);
}

/* work.c */

int ls_simulation_submit_work(ls_loop *loop, ls_work *work);
bool ls_simulation_cancel_work(ls_loop *loop, ls_work *work);

/* Runs the callbacks of the work that finishes in this poll phase. `wake` is the time at which the
 * sleep ends if no work finishes, or NULL if the loop does not sleep. Returns false if no work
 * finished. */
bool ls_simulation_deliver_work(ls_loop *loop, const ls_instant *wake);

static inline int64_t ls_simulation_get_spread_ms(const ls_loop *loop)
{
    return loop->oracle ? loop->oracle->spread_ms : 0;
}

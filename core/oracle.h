/* An oracle controls the nondeterministic choices of a simulated loop.
 *
 * The simulation uses Node's clock, which counts whole milliseconds. By default, code takes no time
 * and each result arrives as early as possible. An oracle may inject delays, and may delay and
 * reorder results. It is also notified of every time comparison that affects the callback order, so
 * it can derive the other possible orders. */
#pragma once

#include <loopscope.h>

/* A time, with the time variable that it is relative to. The oracle numbers the variables, and 0 is
 * the start of the run. Increasing the variable would increase `ms` by the same amount. */
typedef struct {
    int64_t ms;
    uint32_t time_variable;
} ls_instant;

/* The constraint that `late` is not before `early`. */
typedef struct {
    ls_instant early, late;
} ls_order;

static inline ls_instant ls_instant_add_ms(ls_instant instant, int64_t ms)
{
    return (ls_instant){instant.ms + ms, instant.time_variable};
}

static inline ls_order ls_order_negate(ls_order order)
{
    return (ls_order){ls_instant_add_ms(order.late, 1), order.early};
}

/* The points at which an injected delay can affect the callback order. */
typedef enum {
    LS_BEFORE_TIMER_START,
    LS_BEFORE_TIMERS_PHASE,
    LS_BEFORE_POLL,
    LS_BEFORE_WORK_START,
    LS_BEFORE_CLOCK_READ,
    /* This delay is part of the call's duration, and is not counted as jitter. */
    LS_IN_BLOCKING_CALL,
    LS_CHOICE_POINT_COUNT
} ls_choice_point;

/* Work on a simulated loop. Its `run` function may set the first four fields. */
typedef struct ls_simulated_work {
    const char *name;         /* For example, "read". */
    uint64_t min_duration_ns; /* The minimum simulated duration. */
    uint64_t measured_ns;     /* The duration measured on the real clock. */
    bool is_remote;           /* True if it needs no pool thread. */

    /* The oracle sets this to the most by which it may exceed `min_duration_ns`. */
    int64_t max_delay_ms;
    uint32_t number, label; /* Its submission number, from 1, and its task's label. */
    ls_work *work;
    ls_link link;
    ls_instant queued, ready;
} ls_simulated_work;

/* One possible next step of a poll phase. It bounds the time at which the next work finishes. */
typedef struct {
    uint32_t work_number; /* The number of the work that finishes, or 0 if the poll ends first. */
    bool was_finished;    /* True if it finished before the loop could wait for it. */
    bool is_marginal;     /* True if another option is equivalent, unless one of `margins` holds. */
    uint8_t lower_bound_count, upper_bound_count;
    ls_instant rank; /* The feasible option with the lowest rank is the default. */
    ls_instant lower_bounds[3], upper_bounds[1];
} ls_poll_option;

enum { LS_MAX_OPTIONS = 130, LS_MAX_DEADLINES = 8, LS_MAX_CANDIDATES = 32 };

/* The choice of which result is delivered next. */
typedef struct {
    ls_poll_option *options;
    ls_instant deadlines[LS_MAX_DEADLINES]; /* The next work finishes by all of these. */
    ls_order margins[LS_MAX_DEADLINES + 1];
    size_t option_count, deadline_count, margin_count;
    enum { LS_POLL_BLOCKING, LS_POLL_NONBLOCKING, LS_POLL_HAS_DELIVERED } poll_state;
    const ls_task *first_timer; /* NULL if there are no timers. */
    bool is_timed;              /* True if the feasible options may depend on earlier timing. */
    bool is_partial;            /* True if `options` was truncated to LS_MAX_OPTIONS. */
} ls_poll_choice;

/* The interval in which the work may finish under an option. The option is infeasible if `first_ms`
 * exceeds `last_ms`. */
typedef struct {
    int64_t first_ms, last_ms;
} ls_window;

ls_window ls_poll_get_window(const ls_poll_choice *choice, const ls_poll_option *option);
const ls_poll_option *ls_poll_get_default_option(const ls_poll_choice *choice);

/* A timer list that could be the first to expire under another timing. */
typedef struct {
    ls_instant expiry;
    uint64_t sequence;
} ls_timer_candidate;

typedef struct ls_oracle ls_oracle;

struct ls_oracle {
    int64_t min_io_ms, max_io_ms; /* The range of `max_delay_ms` over all work so far. */
    /* The oracle maintains this bound: under any other timing with the same order so far, the
     * difference between two times changes by at most this much. */
    int64_t spread_ms;

    /* Returns a time with a new time variable, at `now` or later. `task` is the work's task, the
     * timer being started, the first timer to expire, or NULL. */
    ls_instant (*inject_delay)(ls_oracle *oracle, ls_instant now, ls_choice_point choice_point,
                               const ls_task *task);
    /* Returns the time variable that `inject_delay` last returned for the start of `timer`. */
    uint32_t (*get_time_variable)(ls_oracle *oracle, const ls_task *timer);
    /* Reports that the constraint `holds` is true. `is_contested` is false if the same callback
     * would run next even if it were false. */
    void (*on_comparison)(ls_oracle *oracle, ls_order holds, bool is_contested);
    /* Reports that `candidates[0]` expires first. The others are within `spread_ms` of it. */
    void (*on_ranking)(ls_oracle *oracle, const ls_timer_candidate *candidates, size_t count,
                       bool is_partial);
    /* Reports that the program has read the clock. */
    void (*on_clock_read)(ls_oracle *oracle, ls_instant now);
    void (*on_work)(ls_oracle *oracle, ls_simulated_work *work);
    /* Returns a feasible option, and stores in `finish` a new time variable within its window. */
    const ls_poll_option *(*choose_option)(ls_oracle *oracle, const ls_poll_choice *choice,
                                           ls_instant *finish);
    /* Reports that no timer or work is pending, so earlier timing can have no further effect. */
    void (*on_quiescent)(ls_oracle *oracle);
    /* Replaces a scope's time limits, which would count virtual time. See ls_scope_must_stop. */
    ls_stop_kind (*get_stop_kind)(ls_oracle *oracle);
};

/* Resets the clock of an idle simulated `loop`, and starts a run with `oracle`, which may be NULL.
 * The loop then behaves exactly like a new one. Returns the start time. */
ls_instant ls_simulation_restart(ls_loop *loop, ls_oracle *oracle);

/* Lets the oracle advance the clock of a simulated `loop`. Returns the resulting time. */
ls_instant ls_simulation_inject_delay(ls_loop *loop, ls_choice_point choice_point,
                                      const ls_task *task);

/* Returns the simulated state of `work`, or NULL unless the loop is simulated. Call it in `run`. */
ls_simulated_work *ls_work_get_simulated(const ls_work *work);

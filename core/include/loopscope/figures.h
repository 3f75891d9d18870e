/* These functions read a loop's metrics. They are thread-safe, even while the loop is blocked.
 * Counters and histograms are cumulative, so subtract two snapshots to get an interval's values. */
#pragma once

#include <loopscope/histogram.h>
#include <loopscope/types.h>

typedef struct {
    uint64_t callbacks; /* This excludes the nextTicks and microtasks that follow the callbacks. */
    uint64_t time_ns;
    ls_histogram tick; /* The phase's duration in each tick in which it had work. */
} ls_phase_metrics;

typedef struct {
    uint64_t depth;
    uint64_t peak;  /* The maximum depth since ls_loop_reset_peaks. */
    uint64_t total; /* The number of tasks that have started. */
    uint64_t run_ns;
    /* The time from ready to start. It is sampled for nextTicks and microtasks. */
    ls_histogram delay;
} ls_queue_metrics;

typedef struct {
    uint64_t ticks;
    uint64_t active_ns, idle_ns; /* These include the callback or sleep in progress. */
    uint64_t pool_size, pool_busy;
    /* The intervals between polls, including one in progress of 1 ms or more. */
    ls_histogram spans;
    ls_phase_metrics phases[LS_PHASE_COUNT];
    ls_queue_metrics queues[LS_QUEUE_COUNT];
    uint64_t pool_full_ns; /* The total time so far during which every pool thread was busy. */
} ls_figures;

/* A snapshot of what the loop is currently running. */
typedef struct {
    uint64_t polled_ns;     /* The time of the last poll. */
    uint64_t since_poll_ns; /* The time since `polled_ns`, or 0 while the loop sleeps. */
    uint64_t active_ns, idle_ns;
    ls_phase phase;
    uint64_t tag; /* The tag of the running scope, or 0 for the loop's own scope. */
    uint32_t label;
    ls_queue queue;      /* The running callback's queue, or LS_QUEUE_COUNT if it had none. */
    uint64_t scope_ns;   /* The part of `since_poll_ns` that the running scope has used. */
    uint64_t off_cpu_ns; /* The part of `since_poll_ns` that the thread spent off the CPU. */
} ls_activity;

LS_API void ls_loop_figures(ls_loop *loop, ls_figures *figures);
LS_API ls_activity ls_loop_activity(ls_loop *loop);

/* Stores each queue's peak in `peaks`, and resets the peak to the current depth. */
LS_API void ls_loop_reset_peaks(ls_loop *loop, uint64_t peaks[LS_QUEUE_COUNT]);

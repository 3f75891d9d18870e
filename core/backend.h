/* A back end provides a loop's operating system services: the clock, polling and pool threads. One
 * implementation uses the real system, and the other is simulated. */
#pragma once

#include <loopscope/task.h>
#include <time.h>

typedef struct {
    uint64_t (*read_clock)(const ls_loop *loop, clockid_t id);
    /* Returns the start time of a timer. For an interval, it is called again before each
     * callback. */
    uint64_t (*start_timer)(ls_loop *loop, const ls_task *task, bool repeats);
    /* Returns the earliest time at which the timers phase may run. It is called in that phase, and
     * again before a sleep. */
    uint64_t (*get_timers_due_ns)(ls_loop *loop, ls_phase phase);
    /* Ensures that the next sleep ends by `wake_ns`. Returns false if the loop must not sleep. */
    bool (*prepare_sleep)(ls_loop *loop, uint64_t wake_ns);
    /* Polls for events and finished work. Blocks until there is one if `sleeps` is true. */
    void (*poll)(ls_loop *loop, bool sleeps);
    int (*submit_work)(ls_loop *loop, ls_work *work);
    /* Returns true if `work` was dequeued. Otherwise requests its cancellation, and its result is
     * delivered as usual. */
    bool (*cancel_work)(ls_loop *loop, ls_work *work);
} ls_backend;

extern const ls_backend ls_system_backend;

/* These functions run work on the loop's thread pool. */
#pragma once

#include <loopscope/list.h>
#include <loopscope/types.h>

/* The caller owns this struct, and must not move or free it until the task's callback runs or its
 * scope ends. */
struct ls_work {
    union {
        ls_link link;                        /* private */
        struct ls_simulated_work *simulated; /* private */
    };
    ls_task *task;              /* private */
    void (*run)(ls_work *work); /* private */
    /* Before the task's callback, only `queued_ns` may be read, and `started_ns` with an acquire
     * load. */
    uint64_t queued_ns, started_ns, finished_ns;
    unsigned thread_index; /* The zero-based index of the pool thread that ran it. */
    bool cancelled;        /* private */
};

/* Calls `run` on a pool thread, in FIFO order, and then runs `task` in a later poll phase. Fails
 * only if the pool's threads cannot be started, or on allocation failure. */
LS_API int ls_queue_work(ls_task *task, ls_work *work, void (*run)(ls_work *work));

/* Returns whether cancellation of `work` was requested. This function is thread-safe. */
LS_API bool ls_work_is_cancelled(const ls_work *work);

/* Sleeps for `ns`, or until `work` is cancelled. Call it only in `run`. On a simulated loop, `run`
 * is called synchronously, and this only adds `ns` to the work's duration. */
LS_API void ls_work_sleep(ls_work *work, uint64_t ns);

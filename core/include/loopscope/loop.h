/* These functions manage a loop's lifecycle and clock, and report what it is running. */
#pragma once

#include <loopscope/memory.h>
#include <loopscope/types.h>

/* A custom clock replaces the monotonic clock, so that tests need not sleep. `now` must return a
 * value above zero. The loop calls `advance` instead of sleeping, but only while the pool has no
 * work. */
typedef struct {
    uint64_t (*now)(void *data);
    void (*advance)(void *data, uint64_t to_ns);
    void *data;
} ls_clock;

/* Describes a callback, or consecutive nextTicks and microtasks, that blocked the loop for longer
 * than `slow_ns`. With several tasks, `scope`, `label` and `queue` are those of the longest. */
typedef struct {
    ls_scope *scope;
    uint32_t label;
    ls_phase phase;
    uint64_t start_ns, end_ns;
    /* True if this report continues the previous span and replaces its report. */
    bool extends_last;
    ls_queue queue; /* LS_QUEUE_COUNT if the callback had no queue, like a stream's callback. */
    uint64_t off_cpu_ns; /* The part of the span that the thread spent off the CPU. */
} ls_slow_span;

/* Zero is a valid default for every field. */
typedef struct {
    unsigned pool_size; /* The thread count; 0 means 4. The threads start with the first work. */
    uint64_t slow_ns;   /* The threshold for `on_slow` and `on_slow_drain`; 0 means 10 ms. */
    void (*on_slow)(void *data, const ls_slow_span *slow);
    void *data;
    ls_budget *budget;      /* NULL means no memory limit. */
    bool allows_overcommit; /* If true, ls_alloc is charged to the budget but may exceed it. */
    ls_clock clock;
    /* This is called once at the end of a slow drain, with the whole drain. `on_slow` is called
     * immediately for each slow part of it. */
    void (*on_slow_drain)(void *data, const ls_slow_span *slow);
    /* This is called before the budget rejects an allocation. Returns true if it freed memory. */
    bool (*on_memory_pressure)(void *data);
    /* If true, time is virtual and jumps to the next timer or result. The pool has no threads. */
    bool is_simulated;
} ls_loop_options;

/* `options` may be NULL. Returns NULL and sets errno on failure. */
LS_API ls_loop *ls_loop_new(const ls_loop_options *options);

/* Close every stream, watch and scope first. Tasks that are still scheduled never run, but
 * `on_close` is called for a stream that is still closing. */
LS_API void ls_loop_free(ls_loop *loop);

/* Runs ticks until nothing keeps the loop alive. Returns false if it ended early because the loop's
 * own scope was stopped, for example by an unhandled rejection. The loop then cannot run again. */
LS_API bool ls_loop_run(ls_loop *loop);

/* Runs the six phases once. The poll phase blocks only if `may_sleep` is true. */
LS_API void ls_loop_tick(ls_loop *loop, bool may_sleep);

/* Each reference keeps ls_loop_run from returning until the matching ls_loop_unref, for example
 * while the loop waits for ls_send. */
LS_API void ls_loop_ref(ls_loop *loop);
LS_API void ls_loop_unref(ls_loop *loop);

/* Returns the loop's own scope, for tasks that need no separate one. It lives as long as `loop`. */
LS_API ls_scope *ls_loop_scope(ls_loop *loop);

LS_API ls_phase ls_loop_phase(const ls_loop *loop);
LS_API uint64_t ls_loop_get_tick_count(const ls_loop *loop);

/* Returns the task whose callback or promise handler is running. */
LS_API const ls_task *ls_loop_get_task(const ls_loop *loop);

/* Sets the `cause` of every task that the running callback schedules after this call. Tasks
 * scheduled before it inherit the callback's own `cause`. */
LS_API void ls_loop_set_cause(ls_loop *loop, uint16_t cause);

/* Returns the cached clock time in nanoseconds. On entry to a callback, that is its start time. */
LS_API uint64_t ls_now(const ls_loop *loop);

/* Reads the clock, updates the cached time and returns it. */
LS_API uint64_t ls_read_clock(ls_loop *loop);

/* Like ls_read_clock, for a time that affects the program's behaviour. It advances a simulated
 * clock slightly, so that a busy-wait on the clock terminates. */
LS_API uint64_t ls_observe_clock(ls_loop *loop);

/* Advances a simulated clock by `ns`, as if the callback took that long. Returns false if `loop` is
 * not simulated. */
LS_API bool ls_simulate_time(ls_loop *loop, uint64_t ns);

/* Returns the CPU time of the calling thread, which costs a system call. If the loop has a custom
 * clock, returns that clock's time instead. */
LS_API uint64_t ls_read_cpu_clock(const ls_loop *loop);

/* Reads the clock, and lets the loop reuse the result as the callback's end time. A callback that
 * times itself calls this last. */
LS_API uint64_t ls_finish_timing(ls_loop *loop);

/* Lets the loop time the running nextTick or microtask together with the next one of the same scope
 * and queue. Call it in a task that costs less than a clock read. It has no effect in any other
 * callback, or in one that reads the clock. */
LS_API void ls_skip_timing(ls_loop *loop);

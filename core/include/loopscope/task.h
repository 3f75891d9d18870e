/* These functions schedule tasks in the loop's queues.
 *
 * The caller owns a task's memory, and must not move or free it while it is scheduled. A task is in
 * one queue at a time: scheduling it again moves it, unless a pool thread has started its work. Its
 * callback may schedule it again or free it. */
#pragma once

#include <loopscope/list.h>
#include <loopscope/types.h>

#define LS_MAX_DELAY_MS INT32_MAX

typedef void (*ls_callback)(ls_task *task);

struct ls_task {
    union {
        ls_link link;  /* private */
        ls_work *work; /* private */
    };
    ls_link scope_link; /* private */
    ls_callback callback;
    ls_scope *scope;
    uint64_t ready_ns; /* The time at which it became runnable; for a timer, its due time. */
    uint32_t label; /* The caller sets this to identify the task in ls_slow_span and ls_activity. */
    uint16_t cause; /* See ls_loop_set_cause. */
    uint8_t queue_id; /* private */
    bool repeats;     /* private */
};

LS_API void ls_task_init(ls_task *task, ls_scope *scope, ls_callback callback);
LS_API bool ls_task_is_scheduled(const ls_task *task);

/* After the running callback, all nextTicks run, then all microtasks, until both queues are
 * empty. */
LS_API void ls_next_tick(ls_task *task);
LS_API void ls_queue_microtask(ls_task *task);

/* Runs `task` once both queues are empty, which is when Node.js reports unhandled rejections. All
 * such tasks run as one batch, before any nextTick or microtask that they queue. */
LS_API void ls_after_drain(ls_task *task);

/* Like ls_after_drain, but puts `task` first. If a batch is running, `task` joins it and runs
 * next. */
LS_API void ls_after_drain_first(ls_task *task);

/* Returns the effective delay for `ms`: truncated to whole milliseconds, or 1 if out of range. */
LS_API uint32_t ls_timer_normalize_delay(double ms);

/* These run `task` in the timers phase, never before `ms` has elapsed. They fail only on allocation
 * failure. An interval repeats until it is cancelled, so its callback must cancel `task` before
 * freeing it. */
LS_API int ls_set_timeout(ls_task *task, double ms);
LS_API int ls_set_interval(ls_task *task, double ms);

/* Sets a timeout for maintenance tasks. It runs in the idle_prepare phase, counts `ms` from the
 * running callback's start, is excluded from the timer metrics, and does not keep the loop
 * alive. */
LS_API int ls_set_alarm(ls_task *task, double ms);

/* Runs `task` in the check phase. */
LS_API void ls_set_immediate(ls_task *task);

/* Runs `task` in the pending phase. Use it for a result that is known without polling. */
LS_API void ls_queue_pending(ls_task *task);

/* Runs `task` in the close phase, in LIFO order. */
LS_API void ls_queue_close(ls_task *task);

/* Runs `task` just before the next timers phase, like a main script. If the queued scripts take
 * over 250 µs in total, the later ones may start in later ticks. */
LS_API void ls_queue_script(ls_task *task);

/* Runs `task` in the poll phase, like a request handler: directly after the running callback if
 * that belongs to a stream or a watch, and otherwise in the next poll phase. */
LS_API void ls_post(ls_task *task);

/* Runs `task` in the next poll phase of its loop. Its scope must be that loop's own scope, and it
 * cannot be cancelled. This function is thread-safe. */
LS_API void ls_send(ls_task *task);

/* These support I/O that another library performs. ls_hold keeps the scope and loop of `task`
 * alive, and ls_complete then moves `task` to the io queue. */
LS_API void ls_hold(ls_task *task);
LS_API void ls_complete(ls_task *task);

/* Unschedules `task`, if it is scheduled. Returns false only for pool work that has started: its
 * cancellation is requested, and the callback still runs. */
LS_API bool ls_cancel(ls_task *task);

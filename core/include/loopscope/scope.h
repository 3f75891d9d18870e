/* A scope owns tasks, promises, memory and cleanups, so that limits, cancellation and time
 * attribution apply to them as a unit. */
#pragma once

#include <loopscope/list.h>
#include <loopscope/memory.h>

typedef enum {
    LS_STOP_NONE, /* The scope is running, or it ended because it had no tasks left. */
    LS_STOP_FAILED,
    LS_STOP_UNHANDLED_REJECTION,
    LS_STOP_CANCELLED,
    LS_STOP_DEADLINE,
    LS_STOP_BLOCKED,
    LS_STOP_MEMORY,
    LS_STOP_EXITED, /* Its owner ended it early, without an error. */
} ls_stop_kind;

typedef struct {
    ls_stop_kind kind;
    void *reason;   /* The `reason` passed to ls_scope_stop, or the rejection's reason. */
    uint32_t label; /* The label of the scope's task that ran last. */
    uint64_t at_ns; /* The loop's cached time at the stop. */
    /* Describes the task that was ready or due first, among those that waited for a phase. */
    struct {
        uint64_t ready_ns; /* 0 if there was no such task. */
        uint32_t label;
        ls_queue queue; /* LS_QUEUE_COUNT if the task was in no queue. */
    } next;
} ls_stop;

typedef struct {
    /* This is called once, after a drain, when the scope has no scheduled tasks and no running
     * work. */
    void (*on_end)(ls_scope *scope);
    void *data;
    uint64_t tag;         /* Identifies the scope in ls_activity. */
    uint32_t deadline_ms; /* 0 means no deadline. */
    /* The longest time that the scope may block the loop within one tick; 0 means no limit. */
    uint32_t max_block_ms;
    /* The scope's memory is charged to this account, which must stay valid until the scope closes.
     * Charge the other memory of its tasks to it too. If NULL, the scope has its own quota. */
    ls_account *account;
} ls_scope_options;

/* The caller owns this struct, and must not move or free it until it has run or is withdrawn. */
typedef struct ls_cleanup {
    ls_link link;                            /* private */
    void (*run)(struct ls_cleanup *cleanup); /* private */
} ls_cleanup;

/* `options` must not be NULL. Returns NULL on allocation failure. Schedule a task in the scope
 * before the running callback returns, or the scope ends. */
LS_API ls_scope *ls_scope_open(ls_loop *loop, const ls_scope_options *options);

/* Frees the scope, its promises and its memory. Call it in `on_end` or later. */
LS_API void ls_scope_close(ls_scope *scope);

LS_API ls_loop *ls_scope_loop(const ls_scope *scope);
LS_API void *ls_scope_get_data(const ls_scope *scope);
LS_API const ls_stop *ls_scope_stopped(const ls_scope *scope);

/* Returns the total run time of the scope's callbacks, excluding the one that is running. */
LS_API uint64_t ls_scope_busy_ns(const ls_scope *scope);

/* Cancels all current and future tasks of `scope`. Only the first call has an effect. */
LS_API void ls_scope_stop(ls_scope *scope, ls_stop_kind kind, void *reason) __attribute__((cold));

/* Stops `scope` with LS_STOP_CANCELLED the next time that its loop checks. This function is
 * thread-safe while the scope is open. */
LS_API void ls_scope_cancel(ls_scope *scope);

/* Reads the clock, and enforces cancellation, `deadline_ms` and `max_block_ms`. Long callbacks call
 * it periodically. Returns false if the scope is stopped, and the callback should then return. */
LS_API bool ls_scope_may_go_on(ls_scope *scope);

/* Returns whether ls_scope_may_go_on would return false. It has no side effects, so a signal
 * handler on the loop's thread may call it, if the signal interrupted a callback outside this
 * library. */
LS_API bool ls_scope_must_stop(const ls_scope *scope);

/* Registers `cleanup` to release what a cancelled task would leak. `run` is called once: in the
 * drain after the scope stops, or else just before it ends or closes. Cleanups run in LIFO
 * order. */
LS_API void ls_scope_add_cleanup(ls_scope *scope, ls_cleanup *cleanup,
                                 void (*run)(ls_cleanup *cleanup));

/* Unregisters `cleanup`. This is safe even if it has run or is running. */
LS_API void ls_cleanup_withdraw(ls_cleanup *cleanup);

/* Allocates `size` bytes that stay valid until `scope` closes. On allocation failure, stops the
 * scope and returns NULL. */
LS_API void *ls_scope_alloc(ls_scope *scope, size_t size);

/* Returns `memory` to the scope for reuse, which is optional. `size` must be the size that was
 * passed to ls_scope_alloc. */
LS_API void ls_scope_recycle(ls_scope *scope, void *memory, size_t size);

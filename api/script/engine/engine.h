/* One instance of the JavaScript engine, which can be terminated at any instruction.
 *
 * Termination is a siglongjmp out of the engine, after which its heap can only be freed. C code
 * that calls the engine must therefore own nothing outside that heap, unless another owner frees
 * it. An allocation failure also terminates the engine, so callers never handle one. */
#pragma once

#include <setjmp.h>

#include "api/script/engine/heap.h"
#include "api/script/engine/internals.h"

/* The first block that is allocated in a heap. */
struct roots {
    JSContext *context;
    JSValue modules; /* the loaded built-in modules, by name */
    JSValue host, hooks;
    JSValue main; /* the compiled main script */
};

struct engine;

/* The callbacks through which an engine notifies its owner. */
struct engine_callbacks {
    /* Called every few milliseconds of execution. Returns true to terminate the engine. `ticks`
     * counts the CPU timer's signals since the last call, and may be 0. It may be called in a
     * signal handler, but not in one that has interrupted a critical section. */
    bool (*should_stop)(struct engine *engine, unsigned ticks);
    /* Called when the engine is terminated for any reason, while its call stack still exists. */
    void (*on_stop)(struct engine *engine);
    void (*on_job)(JSContext *context);
    JSValue (*read_date)(void);           /* NULL for the system clock */
    void (*on_taint_use)(uint32_t taint); /* NULL if no value is tainted */
};

enum engine_status { ENGINE_ALIVE, ENGINE_STOPPED, ENGINE_OUT_OF_MEMORY };

struct engine {
    struct heap heap;
    struct roots *roots;
    const struct engine_callbacks *callbacks;
    void *data; /* for `callbacks` */
    enum engine_status status;
    volatile sig_atomic_t ticks;
    sigjmp_buf jump_buffer;
};

typedef void engine_function(JSContext *context, void *data);

/* Builds the heap snapshot from which engines start. `set_up` creates the globals and fills in the
 * roots. It is called twice, and must be deterministic. Returns NULL if it is terminated, if the
 * two heaps differ in anything but pointers, or on allocation failure. */
struct heap_snapshot *engine_build_snapshot(engine_function *set_up, void *data);

/* Returns an engine whose heap is a copy of `snapshot`, or NULL on allocation failure. Set its
 * `callbacks` before running it. */
struct engine *engine_new(const struct heap_snapshot *snapshot, ls_loop *loop, ls_account *account);

/* Like engine_new, but calls `set_up` in an empty heap, which is faster than building a snapshot
 * for one copy. The next engine_run reports an allocation failure in `set_up`. */
struct engine *engine_build(engine_function *set_up, ls_loop *loop, ls_account *account);
void engine_free(struct engine *engine);

/* Calls `function` in `engine`. After any status but ENGINE_ALIVE, the engine can only be freed. */
enum engine_status engine_run(struct engine *engine, engine_function *function, void *data);

/* Call the remaining functions only inside engine_run. */
struct engine *get_current_engine(void);
[[noreturn]] void engine_stop(enum engine_status status);

/* Samples the stack and enforces the limits, which may terminate the engine. A long-running host
 * function calls it periodically. */
void engine_poll_interrupt(void);

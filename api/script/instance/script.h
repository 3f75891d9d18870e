/* A running script: its engine, its references to the loop, and the entry point for its
 * callbacks. */
#pragma once

#include "api/job/source.h"
#include "api/job/tracer.h"
#include "api/script/engine/engine.h"
#include "api/script/instance/source_locations.h"
#include "core/map.h"

/* The names of built-in modules. */
struct module_list {
    size_t count;
    const char *names[64];
};

struct script_program {
    struct program program;
    struct source_file file; /* named as in source locations */
    const char *path;        /* absolute, as the script sees it */
    const char *name;        /* the full display name; `file.name` may be truncated */
    bool is_relocated;       /* see struct source */
    bool is_module;
    bool has_declared_type; /* by a setting, the file name or package.json, not by syntax */
    /* For a program that runs once: the engine that validated the text, and holds its code. */
    struct engine *cached_engine;
    ls_account cached_engine_account;
    /* For a reused program: its bytecode and, after enough executions, a snapshot that includes the
     * bytecode and the built-in modules that it loads. Loading those dominates a short
     * execution. */
    struct text bytecode;
    struct heap_snapshot *_Atomic snapshot;
    atomic_uint load_cost; /* the total that a snapshot would have saved */
    atomic_bool has_attempted_snapshot;
};

/* Memory or a handle outside the engine's heap, which must be freed however the script ends. */
struct resource {
    ls_link link;
    void (*release)(struct resource *resource);
};

/* A script's rejected promises that are still to be reported: see rejections.h. */
struct rejections {
    ls_task batch;
    ls_map unreported; /* by promise; initialized on the first rejection */
    ls_link handled_late, unhandled;
    ls_link due; /* the unhandled rejections of the current batch */
    bool has_collected;
};

struct script {
    struct execution *execution;
    struct engine *engine;
    struct location_resolver resolver;
    ls_link resources;
    char *error_stack; /* preallocated in the result, since allocation may fail when it is needed */

    uint64_t host_call_count;          /* of calls that depend on this execution */
    struct module_list loaded_modules; /* that made no such call while loading */

    /* These describe the running callback. */
    uint32_t label;
    uint64_t callback_ns, drain_ns;
    bool is_draining;

    /* The number of waiting tasks, and how many of those keep the script alive. */
    size_t waiting_count, ref_count;
    enum { STARTING, LOOPING, IDLE, BEFORE_EXIT, EXITING } stage;
    ls_task drained, idle; /* see shutdown.c */
    uint64_t first_tick;   /* of the main script, or of the last beforeExit */

    struct rejections rejections;
};

/* Call it only inside engine_run. Returns NULL while a snapshot is being built. */
static inline struct script *get_current_script(void)
{
    return get_current_engine()->data;
}

static inline const struct script_program *script_get_program(const struct script *script)
{
    return (const struct script_program *)script->execution->instance->program;
}

static inline bool script_is_alive(const struct script *script)
{
    return script->ref_count && script->stage != EXITING;
}

/* Returns a value, or JS_EXCEPTION, which is handled as an uncaught exception. */
typedef JSValue script_function(JSContext *context, void *data);

/* Runs `function` as the current task's callback. Records no trace entry if `kind` is NULL. */
void script_call(struct script *script, const struct callback_kind *kind,
                 const struct callback_wait *wait, script_function *function, void *data);

/* These two are for the script's `struct engine_callbacks`. */
bool script_should_stop(struct engine *engine, unsigned ticks);
void script_on_stop(struct engine *engine);

/* Call this function and the next two only inside engine_run. It calls the export `name` of
 * main.cjs. */
JSValue call_hook(JSContext *context, const char *name, int count, JSValueConst *arguments);

/* Returns the label of the innermost frame in user code, or of the running callback if there is
 * none. Requires the critical section. */
uint32_t get_caller_label(JSContext *context);

/* Allocates `size` bytes in the execution's scope. Requires the critical section. Terminates the
 * script on failure. */
void *script_alloc(struct script *script, size_t size);

/* `release` is called once: by resource_release, or else when the script has ended and no pool
 * thread is running its work. It must not use the engine. */
void resource_register(struct resource *resource, void (*release)(struct resource *resource));
void resource_release(struct resource *resource);

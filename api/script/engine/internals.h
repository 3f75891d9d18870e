/* Operations that the engine's public API does not offer. Only internals.c accesses the private
 * structs of quickjs-ng. */
#pragma once

#include <quickjs.h>

#include "api/script/engine/thread_state.h"
#include "api/support/text.h"

/* Makes the engine call its interrupt handler at its next jump, call or return. Returns false if
 * the previous request is still pending. It is async-signal-safe. */
bool request_interrupt(JSContext *context);

/* Resets the hash seed and the random state, so that all new contexts are byte-identical. */
void reset_context_seeds(JSContext *context);

/* Retains the shapes of plain objects, functions and promises, which makes them cheaper to create.
 * Requires the context's intrinsics. */
void retain_common_shapes(JSContext *context);

/* Returns a new object of `class`, with the prototype of `template_object` and a copy of its
 * properties. It shares the shape, which avoids one shape transition per property. Throws if a
 * property is an accessor. */
JSValue new_object_from_template(JSContext *context, JSValueConst template_object, JSClassID class);

/* These two compile without evaluating. compile_function returns code that evaluates to a function
 * whose body is `body`. */
JSValue compile_function(JSContext *context, const char *parameters, struct text body,
                         const char *filename);
JSValue compile_module(JSContext *context, struct text body, const char *filename);

enum module_state {
    MODULE_NEW, /* its imports have not been bound, so it has no namespace */
    MODULE_LINKED,
    MODULE_EVALUATING, /* it, or one of its dependencies, is running its body */
    MODULE_EVALUATED,  /* also if it still waits for a top-level await */
    MODULE_FAILED,
};

enum module_state module_get_state(const JSModuleDef *module);
JSValueConst module_get_error(const JSModuleDef *module); /* undefined unless it has failed */
bool module_has_top_level_await(const JSModuleDef *module);

/* A position in user code, as opposed to a built-in module. It is valid while `function` lives. */
struct code_position {
    JSObject *function; /* NULL if there is no position */
    const uint8_t *pc;  /* NULL for the function's start */
};

enum { FILE_NAME_SIZE = 256, FUNCTION_NAME_SIZE = 96 };

struct source_location {
    char file[FILE_NAME_SIZE], function[FUNCTION_NAME_SIZE];
    uint32_t line, column;
};

/* Replaces unsafe characters in `name` with `?`, as code_position_resolve does. */
void sanitize_name(char name[FILE_NAME_SIZE]);

struct code_position get_function_position(JSValueConst function);

/* Returns the position of the innermost frame in user code. */
struct code_position get_caller_position(JSContext *context);

/* Returns a key that is equal for all closures of a function. After code_position_pin, the key is
 * never reused for another position. */
const void *code_position_get_key(struct code_position position);
void code_position_pin(struct code_position position);

/* This function and the next allocate nothing and run no JavaScript, so a signal handler may call
 * them. */
void code_position_resolve(JSContext *context, struct code_position position,
                           struct source_location *location);

/* Writes the innermost frames of user code to `out`, one per line. Returns an identifier of the
 * first frame's function, or NULL if there is no frame. */
const void *write_call_stack(JSContext *context, char *out, size_t size);

enum microtask_kind {
    MICROTASK_THEN,
    MICROTASK_CATCH,
    MICROTASK_FINALLY,
    MICROTASK_AWAIT,
    MICROTASK_QUEUED,
    MICROTASK_PASS_THROUGH,
    MICROTASK_THENABLE,
    MICROTASK_RESOLVE,
    MICROTASK_COMBINATOR,
    MICROTASK_AFTER_FINALLY,
    MICROTASK_IMPORT,
    MICROTASK_OTHER,
    MICROTASK_KIND_COUNT
};

/* Returns the kind of the most recently queued microtask, and sets `position` to its handler's. */
enum microtask_kind classify_last_job(JSContext *context, struct code_position *position);

/* Returns an array of the remaining items of a Map or Set iterator, or undefined for any other
 * value. */
JSValue preview_iterator(JSContext *context, JSValueConst iterator, bool *are_entries);

/* Returns the own keys of `object` that are not indices. It does not visit the elements of a dense
 * array. */
JSValue list_named_keys(JSContext *context, JSValueConst object);

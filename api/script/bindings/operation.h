/* The state and lifecycle that a script's file reads, pool work and HTTP requests share. */
#pragma once

#include "api/io/io.h"
#include "api/script/bindings/tasks.h"

/* The first member of a larger struct in the engine's heap. No JavaScript value points into it, so
 * only operation_end or the script's end frees it, and a pool thread may use it until then. */
struct operation {
    struct resource resource;
    struct script_task *task; /* NULL if it is synchronous */
    struct content content;
    struct io_result result;
};

/* Allocates `size` zeroed bytes, and initializes a `struct operation` at their start. */
void *operation_new(JSContext *context, size_t size);

/* Makes `task` wait for `operation`, which the caller then starts. If the script is exiting or
 * `task` is already waiting, ends the operation and returns false. */
bool operation_begin(JSContext *context, struct operation *operation, JSValueConst task,
                     ls_callback callback);

/* Returns the operation of `task`. Call it in the callback that was passed to operation_begin. */
void *task_get_operation(ls_task *task);

/* Runs the task with the value that `get_value` returns for `operation`. The operation ends, unless
 * `get_value` has made the task wait again. */
void operation_deliver(struct operation *operation, struct io_result result,
                       script_function *get_value);

void operation_end(JSContext *context, struct operation *operation);

/* Returns the text of `content`. Terminates the script if an allocation failure has truncated
 * it. */
struct text require_complete_content(const struct content *content);

JSValue new_byte_array(JSContext *context, struct text bytes);

/* Returns an IoFailure: see runtime/io.d.ts. `error` is an errno value, or 0 if the system reported
 * none. */
JSValue new_io_failure(JSContext *context, int error, const char *message);

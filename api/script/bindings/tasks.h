/* A script's timers, immediates, nextTicks and I/O, as tasks of the core. */
#pragma once

#include "api/script/bindings/host.h"

/* The opaque data of a JavaScript object, in the engine's heap. */
struct script_task {
    ls_task task;
    const struct callback_kind *kind;
    JSValue self, run;
    struct operation *operation; /* the I/O that it waits for, or NULL */
    uint32_t delay_ms, scheduled_at;
    bool has_own_location; /* otherwise its label is the scheduling call's */
    bool is_waiting;       /* it then holds a reference to `self` */
    bool is_exposed;       /* to the script, as a Timeout or an Immediate */
    bool is_ref;
};

/* Registers the task class and defines `host.ops`. Call it once for each heap that is set up. */
void tasks_set_up(JSContext *context, JSValueConst host);

/* Returns NULL if `value` is not a task. */
struct script_task *unwrap_task(JSValueConst value);

/* Marks `task` as waiting. Call it just before scheduling the task in the core. Returns false if
 * the script is exiting, in which case the task must not be scheduled. */
bool task_begin_wait(JSContext *context, struct script_task *task, ls_callback callback);

/* Ends the wait without running `task`. The core must no longer have it scheduled. */
void task_end_wait(JSContext *context, struct script_task *task);

/* Ends the wait, unless `task` is an interval, and calls its `run`. If `get_result` is not NULL,
 * its result is the argument. Call it in the task's callback. */
void task_run(struct script_task *task, struct callback_wait wait, script_function *get_result,
              void *data);

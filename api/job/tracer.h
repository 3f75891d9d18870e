/* Records the callbacks of an execution in its trace. */
#pragma once

#include "api/job/execution.h"

/* What a callback waited for before it was ready. */
struct callback_wait {
    uint64_t ns;      /* from when it was scheduled, such as a timer's delay */
    uint64_t loop_ns; /* the part of `ns` in which a request waited for the loop */
    struct io_detail io;
    struct attributed_wait pool;
    uint32_t scheduled_at; /* the label of the code that scheduled it, if the language knows it */
};

/* A language calls these around each callback, from the callback's task, which holds its label.
 * `wait` is NULL if the task was ready as soon as it was scheduled. */
void tracer_begin_callback(struct execution *execution, const struct callback_kind *kind,
                           const struct callback_wait *wait);
void tracer_end_callback(struct execution *execution);

/* Sends the result so far to the waiting client, if there is one. The running callback's entry gets
 * the time that it has taken until now. */
void tracer_respond_early(struct execution *execution, int status);

/* A request or pool work that was pending when the execution was stopped. */
struct interrupted_io {
    uint32_t label;
    uint16_t cause;
    struct callback_wait wait; /* until the stop. For pool work, only `wait.pool` is set */
    const ls_work *work;       /* NULL for a request. It is read when the scope ends */
};

/* For the cleanup of the pending I/O of `task`. Returns a record to fill in, or NULL if the time
 * breakdown does not depend on it. Cleanups run newest first, so the oldest record remains. */
struct interrupted_io *tracer_record_interrupted_io(struct execution *execution,
                                                    const ls_task *task);

/* Completes the time breakdown of an execution whose scope has ended, or that never had one.
 * `arrived_ns` is used in the second case. */
void tracer_finish(struct execution *execution, uint64_t arrived_ns);

/* A running job as a language sees it. Call these functions on the execution's loop, from tasks of
 * its scope. */
#pragma once

#include "api/job/result.h"

/* A language's state for a started program, such as its heap and its modules. */
struct instance {
    const struct program *program;
    struct source_locations *locations; /* which outlive the instance, for the reports */
    void *state;                        /* the language's; initially NULL */
};

/* One unit of work in an instance, with its own result and deadline. Each task belongs to the
 * execution of its scope. */
struct execution {
    struct instance *instance;
    struct result *result;
    struct runner *runner;
    const struct policy *policy;
    ls_loop *loop;
    ls_scope *scope;     /* owns the tasks, and the memory that they need */
    ls_account *account; /* is charged for all of the job's memory */
    ls_arena *arena;     /* for memory that lives as long as the result */
    uint64_t job_number; /* in the runner's registry */

    /* Languages do not use the rest. Both callbacks are optional. */
    void (*on_respond)(struct execution *execution, int status);
    void (*on_write)(struct text text, int fd);
    struct interrupted_io *interrupted_io;
};

static inline struct execution *task_get_execution(const ls_task *task)
{
    return ls_scope_get_data(task->scope);
}

static inline bool execution_is_stopped(const struct execution *execution)
{
    return ls_scope_stopped(execution->scope)->kind != LS_STOP_NONE;
}

/* These two add to the output, as output_append_lines and output_write do. They stop the execution
 * on allocation failure. */
void execution_log_lines(struct execution *execution, const struct lines *lines);
void execution_write(struct execution *execution, struct text text, int fd);

/* Stops the execution as done. */
void execution_exit(struct execution *execution);

/* Stops the execution as failed. `error` must be in the program, or come from execution_alloc. So
 * must the reason of a rejected promise, since an unhandled rejection also ends the execution. */
void execution_fail(struct execution *execution, const struct job_error *error);

/* Records an unsupported call at `label`, unless the settings ignore `name`. Stops the execution on
 * allocation failure. */
void execution_record_unsupported(struct execution *execution, const char *name,
                                  const char *message, uint32_t label);

/* Returns the next number from the seed, in [0, 1). */
double execution_draw_random(struct execution *execution);

/* Allocates `size` bytes that live as long as the result. On failure, stops the execution and
 * returns NULL. */
void *execution_alloc(struct execution *execution, size_t size);

#include "api/steps/op_io.h"

#include <errno.h>
#include <stdio.h>

#include "api/steps/schedule.h"

enum { MAX_QUOTED_TARGET_BYTES = 256, MESSAGE_SIZE = 1024 };

/* One distinct error of a step. All failures of that step with the same `cause` share it. */
struct io_error {
    struct job_error error;
    int cause;
    struct io_error *next;
    char message[];
};

static struct io_error **get_error_list(struct execution *execution, const struct step *step)
{
    struct plan_state *state = get_plan_state(execution);
    size_t size =
        program_get_plan(execution->instance->program)->step_count * sizeof(struct io_error *);
    if (!state->io_errors) {
        void *errors = ls_scope_alloc(execution->scope, size);
        state->io_errors = errors ? memset(errors, 0, size) : NULL;
    }
    return state->io_errors ? &state->io_errors[step->label] : NULL;
}

/* Returns the error for `result`, or NULL on success. Also returns NULL on allocation failure,
 * which stops the execution. */
static const struct job_error *get_io_error(struct execution *execution, const struct step *step,
                                            const struct io_result *result)
{
    struct io_error **entry = result->error ? get_error_list(execution, step) : NULL;
    if (!entry)
        return NULL;
    while (*entry && (*entry)->cause != result->error)
        entry = &(*entry)->next;
    if (*entry)
        return &(*entry)->error;
    char message[MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "Cannot %s \"%.*s\": %s.",
                   step->op->keys & KEY(URL) ? "get" : "read",
                   text_get_truncated_length(step->target, MAX_QUOTED_TARGET_BYTES), step->target,
                   result->message);
    struct io_error *created = *entry =
        execution_alloc(execution, sizeof *created + strlen(message) + 1);
    if (!created)
        return NULL;
    *created = (struct io_error){{"io", created->message, step->label}, .cause = result->error};
    stpcpy(created->message, message);
    if (result->error == -EXDEV) {
        created->error.code = unsupported_error_code;
        execution_record_unsupported(execution, step->target, message, step->label);
    }
    return &created->error;
}

static void deliver_result(struct scheduled_step *scheduled, struct io_result result)
{
    run_scheduled(scheduled,
                  get_io_error(task_get_execution(&scheduled->task), scheduled->step, &result),
                  &result.wait);
}

static struct pool_request *get_pool_request(struct scheduled_step *scheduled)
{
    return &LS_OWNER(scheduled, struct pooled_step, scheduled)->request;
}

static void on_pool_result(ls_task *task)
{
    struct scheduled_step *scheduled = LS_OWNER(task, struct scheduled_step, task);
    deliver_result(scheduled, pool_take_result(get_pool_request(scheduled)));
}

bool schedule_work(struct scheduled_step *scheduled)
{
    scheduled->task.callback = on_pool_result;
    return pool_queue_sleep(get_pool_request(scheduled), &scheduled->task,
                            step_get_duration_ns(scheduled->step));
}

bool schedule_read(struct scheduled_step *scheduled)
{
    scheduled->task.callback = on_pool_result;
    return pool_queue_read(get_pool_request(scheduled), &scheduled->task, scheduled->step->target,
                           NULL);
}

const struct step *run_read_sync(struct frame *frame, const struct step *step)
{
    struct io_result result = read_file_sync(frame->execution, step->target, NULL);
    frame->thrown = get_io_error(frame->execution, step, &result);
    return result.error ? NULL : get_next_step(frame, step);
}

static struct http_request *get_http_request(struct scheduled_step *scheduled)
{
    return &LS_OWNER(scheduled, struct http_step, scheduled)->request;
}

static void on_response(ls_task *task)
{
    struct scheduled_step *scheduled = LS_OWNER(task, struct scheduled_step, task);
    deliver_result(scheduled, http_take_result(get_http_request(scheduled)));
}

bool schedule_request(struct scheduled_step *scheduled)
{
    scheduled->task.callback = on_response;
    return http_get(get_http_request(scheduled), &scheduled->task, scheduled->step->target, NULL);
}

void abort_request(struct scheduled_step *scheduled)
{
    http_abort(get_http_request(scheduled));
}

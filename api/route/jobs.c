/* Fetches, cancels and deletes jobs on any worker's loop. */
#include "api/route/handlers.h"
#include "api/route/query.h"

enum { CANCEL_TIMEOUT_MS = 25 };

/* A cancellation waits up to CANCEL_TIMEOUT_MS for `job` to stop, so that the next GET returns the
 * result. */
struct cancellation {
    ls_task poll_task;
    struct exchange *exchange;
    struct job *job;
    uint64_t deadline_ns;
};

/* Returns a new reference to the job with `id`, which may start with JOB_PATH. Responds with 404
 * and returns NULL if there is no such job. */
static struct job *find_job(struct exchange *exchange, struct text id)
{
    struct service *service = exchange->worker->service;
    text_skip_prefix(&id, JOB_PATH);
    for (struct worker *worker = service->workers; worker < service->admin; worker++) {
        struct job *job = registry_find(&worker->runner.registry, id);
        if (job)
            return job;
    }
    struct job *job = slow_log_find(service->slow_log, id);
    if (!job)
        exchange_reject_formatted(exchange, 404,
                                  "There is no job with the id \"%s\". A result is kept for ten "
                                  "minutes, and only if its job got a 202 or is in the slow log.",
                                  quote_input(id).text);
    return job;
}

/* After an incomplete response the result stays unfetched, so that the client can retry. */
static void on_result_sent(struct exchange *exchange, bool is_complete)
{
    struct job *job = exchange->data;
    if (is_complete)
        registry_mark_fetched(&job->runner->registry, job);
    job_release(job, exchange->worker->loop);
}

void get_job(struct exchange *exchange, const struct request *request)
{
    struct worker *worker = exchange->worker;
    const struct format *format = query_read_format(exchange, request);
    struct job *job = format ? find_job(exchange, request->path) : NULL;
    if (!job)
        return;
    /* A retained result is sent even if the memory budget is exhausted. */
    bool allowed_overcommit = ls_loop_set_overcommit(worker->loop, true);
    if (format->needs_result && job->result.status == JOB_RUNNING) {
        write_summary(&worker->out, &job->result, JOB_RUNNING, ls_read_clock(worker->loop));
        exchange_send_json(exchange, 200, NULL);
    } else {
        format->write(&worker->out, &job->result, 0);
        if (format->needs_result && request->method == METHOD_GET && !worker->out.failed) {
            exchange->data = job_retain(job);
            exchange->on_sent = on_result_sent;
        }
        exchange_send(
            exchange,
            (struct response){200, .content_type = format_get_content_type(format, &job->result)},
            &worker->out);
    }
    ls_loop_set_overcommit(worker->loop, allowed_overcommit);
    job_release(job, worker->loop);
}

static void send_summary(struct exchange *exchange, struct job *job, enum job_status status)
{
    struct worker *worker = exchange->worker;
    write_summary(&worker->out, &job->result, status, ls_read_clock(worker->loop));
    exchange_send_json(exchange, 200, NULL);
    job_release(job, worker->loop);
}

static void poll_cancellation(ls_task *poll_task)
{
    struct cancellation *cancellation = LS_OWNER(poll_task, struct cancellation, poll_task);
    struct exchange *exchange = cancellation->exchange;
    ls_loop *loop = exchange->worker->loop;
    if (cancellation->job->result.status == JOB_RUNNING &&
        ls_now(loop) < cancellation->deadline_ns && ls_set_alarm(poll_task, 1) == 0)
        return;
    send_summary(exchange, cancellation->job, JOB_CANCELLED);
    ls_free(loop, cancellation);
}

/* Requires that `job` has been cancelled. Takes ownership of the caller's reference to `job`. */
static void respond_when_stopped(struct exchange *exchange, struct job *job)
{
    ls_loop *loop = exchange->worker->loop;
    struct cancellation *cancellation = ls_alloc(loop, sizeof *cancellation);
    if (!cancellation) {
        send_summary(exchange, job, JOB_CANCELLED);
        return;
    }
    *cancellation =
        (struct cancellation){.exchange = exchange,
                              .job = job,
                              .deadline_ns = ls_now(loop) + CANCEL_TIMEOUT_MS * LS_NS_PER_MS};
    ls_task_init(&cancellation->poll_task, ls_loop_scope(loop), poll_cancellation);
    poll_cancellation(&cancellation->poll_task);
}

void cancel_job(struct exchange *exchange, const struct request *request)
{
    struct job *job = find_job(
        exchange, (struct text){request->path.bytes, request->path.length - strlen(CANCEL_PATH)});
    if (job && registry_cancel(&job->runner->registry, job))
        respond_when_stopped(exchange, job);
    else if (job)
        send_summary(exchange, job, job->result.status);
}

void delete_job(struct exchange *exchange, const struct request *request)
{
    struct job *job = find_job(exchange, request->path);
    if (!job)
        return;
    struct registry *registry = &job->runner->registry;
    if (registry_cancel(registry, job)) {
        registry_abandon_result(registry, job);
        respond_when_stopped(exchange, job);
    } else {
        registry_remove(registry, job, exchange->worker->loop);
        slow_log_remove(exchange->worker->service->slow_log, job, exchange->worker->loop);
        send_summary(exchange, job, job->result.status);
    }
}

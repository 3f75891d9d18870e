#include "api/route/launch.h"

#include "api/explore/simulate.h"
#include "api/explore/simulator_pool.h"
#include "api/job/lifecycle.h"
#include "api/job/memory.h"
#include "api/job/stall.h"
#include "api/route/handlers.h"
#include "api/service/events.h"

/* A submission is allocated in the arena of its job. */
struct submission {
    struct job_client client;
    struct job *job;
    struct worker *job_worker; /* the worker that runs the job */
    struct exchange *exchange; /* NULL if no client waits for the result */
    struct response_options options;
    bool has_responded;
    /* This task transfers the job to `job_worker`, and later the response to the connection's
     * worker. */
    ls_task message;
    struct response response;
    struct buffer body;
};

static struct submission *get_submission(const struct job *job)
{
    return LS_OWNER(job->client, struct submission, client);
}

static void deliver_response(ls_task *task)
{
    struct submission *submission = LS_OWNER(task, struct submission, message);
    ls_loop *loop = submission->body.loop = ls_scope_loop(task->scope);
    exchange_send(submission->exchange, submission->response, &submission->body);
    buffer_free(&submission->body);
    job_release(submission->job, loop);
}

static void send_result(struct job *job, int status)
{
    struct submission *submission = get_submission(job);
    if (!submission->exchange || submission->has_responded)
        return;
    submission->has_responded = true;
    struct worker *job_worker = submission->job_worker;
    struct worker *connection_worker = submission->exchange->worker;
    struct buffer *out = connection_worker == job_worker ? &job_worker->out : &submission->body;
    submission->response =
        (struct response){status, .content_type = submission->options.format->content_type};
    /* The job has already run, so its result is sent even if the memory budget is exhausted. */
    bool allowed_overcommit = ls_loop_set_overcommit(job_worker->loop, true);
    if (has_schedule_mismatch(job))
        submission->response = write_problem(out, 422, job->result.error.message);
    else
        submission->options.format->write(out, &job->result, ls_now(job_worker->loop));
    if (connection_worker == job_worker)
        exchange_send(submission->exchange, submission->response, out);
    ls_loop_set_overcommit(job_worker->loop, allowed_overcommit);
    if (connection_worker == job_worker)
        return;
    job_retain(job);
    ls_task_init(&submission->message, ls_loop_scope(connection_worker->loop), deliver_response);
    ls_send(&submission->message);
}

static int get_http_status(const struct job *job)
{
    if (job->result.status == JOB_FAILED)
        return strcmp(job->result.error.code, "deadline") == 0 ? 504 : 500;
    return job->result.status == JOB_DONE ? 200 : 503;
}

static void on_job_end(struct job *job)
{
    struct worker *job_worker = get_submission(job)->job_worker;
    durations_record(&job_worker->counters->durations, &job_worker->service->metrics->names,
                     &job->result);
    send_result(job, get_submission(job)->options.has_outcome_status ? get_http_status(job) : 200);
    if (job->is_retained && events_have_subscribers(job_worker->service)) {
        write_summary(event_begin(job_worker, "job"), &job->result, job->result.status, 0);
        event_publish(job_worker);
    }
}

static void on_abandon(struct exchange *exchange)
{
    struct job *job = exchange->data;
    registry_cancel(&job->runner->registry, job);
}

static void start_job(struct job *job)
{
    if (job->result.settings->clock.mode == REAL_TIME)
        job_start(job);
    else
        simulator_pool_submit(get_submission(job)->job_worker->service->simulators, job);
}

static void on_job_received(ls_task *task)
{
    start_job(LS_OWNER(task, struct submission, message)->job);
}

/* Returns the worker with the fewest running jobs. Returns a stalled worker only if all workers are
 * stalled. */
static struct worker *find_least_loaded_worker(struct service *service)
{
    struct worker *least_loaded = NULL;
    uint64_t min_load = UINT64_MAX;
    for (struct worker *worker = service->workers; worker < service->admin; worker++) {
        uint64_t load = registry_get_counts(&worker->runner.registry).by_status[JOB_RUNNING] +
                        (stall_get_duration_ns(&worker->runner) ? UINT32_MAX : 0);
        if (load < min_load) {
            min_load = load;
            least_loaded = worker;
        }
    }
    return least_loaded;
}

static void send_accepted(struct exchange *exchange, const struct job *job)
{
    char location[JOB_ID_SIZE + 32];
    *write_string(write_string(write_string(location, "Location: " JOB_PATH), job->result.id),
                  "\r\n") = '\0';
    write_summary(&exchange->worker->out, &job->result, JOB_RUNNING, job->result.arrived_ns);
    exchange_send_json(exchange, 202, location);
}

void launch_job(struct exchange *exchange, struct job *job, struct response_options options)
{
    struct worker *worker = exchange->worker;
    struct submission *submission = ls_arena_alloc(&job->arena, sizeof *submission);
    /* The buffer for the 202 response is reserved first. Otherwise the job could run although its
     * client received a 503. */
    if (!submission || !memory_reserve_job(job) ||
        (job->is_retained && !buffer_reserve(&worker->out, (size_t)8 * MAX_NAME_BYTES))) {
        job_release(job, worker->loop);
        buffer_reset(&worker->out);
        exchange_reject_out_of_memory(exchange);
        return;
    }
    struct worker *job_worker =
        worker->is_admin ? find_least_loaded_worker(worker->service) : worker;
    *submission = (struct submission){.client = {.on_respond = send_result, .on_end = on_job_end},
                                      .job = job,
                                      .job_worker = job_worker,
                                      .exchange = job->is_retained ? NULL : exchange,
                                      .options = options,
                                      .body.loop = job_worker->loop};
    job_accept(job, &job_worker->runner, &submission->client, exchange->arrived_ns);
    exchange->has_unaccepted_job = false;
    exchange->data = job;
    exchange->on_abandon = on_abandon;
    if (job->is_retained)
        send_accepted(exchange, job);
    if (job_worker == worker) {
        start_job(job);
        return;
    }
    ls_task_init(&submission->message, ls_loop_scope(job_worker->loop), on_job_received);
    ls_send(&submission->message);
}

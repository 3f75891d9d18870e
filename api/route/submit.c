/* Creates a job from a request: from its body for POST /jobs, and from a saved job for
 * /run/NAME. */
#include "api/explore/simulate.h"
#include "api/job/memory.h"
#include "api/route/access.h"
#include "api/route/handlers.h"
#include "api/route/launch.h"
#include "api/route/query.h"
#include "api/route/saved.h"
#include "api/route/settings.h"
#include "api/service/languages.h"

static struct program *resolve_program(struct worker *worker, struct source *source,
                                       const struct saved_job *saved_job,
                                       struct request_error *error)
{
    const struct policy *policy = &worker->service->options.policy;
    if (!saved_job)
        return program_cache_compile(&worker->program_cache, &worker->runner, source, error);
    if (!source->type || strcmp(saved_job->program->language->name, "json") == 0)
        return program_retain(saved_job->program);
    /* The request overrides the script's module type, so the script must be recompiled. */
    source->is_trusted = true;
    source->body = saved_job->program->text;
    source->filename = saved_job->filename;
    source->is_relocated = saved_job->is_relocated;
    source->overrides.name = source->overrides.name ? source->overrides.name : saved_job->name;
    return compile_program(worker->loop, source, policy, error);
}

static struct job *create_job(struct worker *worker, struct source *source,
                              const struct saved_job *saved_job, struct request_error *error)
{
    ls_loop *loop = worker->loop;
    uint64_t start_ns = ls_now(loop);
    struct program *program = resolve_program(worker, source, saved_job, error);
    if (!program)
        return NULL;
    struct job *job = job_new(program, loop);
    program_release(program, loop);
    if (!job) {
        reject_out_of_memory(error);
        return NULL;
    }
    if (!source_apply_overrides(source, job, error) || !validate_schedule(job, error)) {
        job_release(job, loop);
        return NULL;
    }
    if (source->body.length)
        job->result.trace.time.compile_ns = ls_read_clock(loop) - start_ns;
    return job;
}

/* Returns a new job. Rejects the request and returns NULL if the job is invalid, or on allocation
 * failure. */
static struct job *read_job(struct exchange *exchange, const struct request *request,
                            const struct saved_job *saved_job, bool is_for_export)
{
    struct worker *worker = exchange->worker;
    struct source source = {saved_job ? (struct text){} : request->body, request->content_type,
                            .is_for_export = is_for_export};
    struct request_error error;
    ls_arena scratch = {.loop = worker->loop};
    struct job *job =
        read_settings(request->query, &source, &scratch, &worker->service->options.policy, &error)
            ? create_job(worker, &source, saved_job, &error)
            : NULL;
    ls_arena_free(&scratch);
    if (!job)
        exchange_reject_with_error(exchange, &error);
    return job;
}

static bool check_admission(struct exchange *exchange)
{
    struct worker *worker = exchange->worker;
    if (worker->service->stage == REJECTING)
        exchange_reject(exchange, 503, "The server is stopping, and takes no more jobs.", NULL);
    else if (!memory_admits_job(&worker->runner))
        exchange_reject_out_of_memory(exchange);
    else
        return true;
    return false;
}

static void admit_job(struct exchange *exchange, const struct request *request,
                      const struct saved_job *saved_job)
{
    struct worker *worker = exchange->worker;
    bool should_wait = !request->prefers_async;
    bool is_traced = true;
    bool records_stacks = false;
    const struct format *format = query_read_format(exchange, request);
    if (!format || !query_read_boolean(exchange, request, "wait", &should_wait) ||
        !query_read_boolean(exchange, request, "trace", &is_traced) ||
        !query_read_boolean(exchange, request, "stacks", &records_stacks) ||
        !check_admission(exchange))
        return;
    /* A load generator does not read the trace, so the response omits it. It is still recorded for
     * the slow log. */
    if (saved_job && !query_get_value(request, "format").bytes &&
        !query_get_value(request, "trace").bytes)
        format = &brief_format;
    struct job *job = read_job(exchange, request, saved_job, !format->needs_result);
    if (job && format->needs_result) {
        job->is_retained = !should_wait;
        job->result.trace.is_enabled = is_traced;
        job->result.output.records_stacks = records_stacks;
        launch_job(exchange, job, (struct response_options){format, saved_job != NULL});
    } else if (job) {
        exchange->has_unaccepted_job = false;
        format->write(&worker->out, &job->result, 0);
        exchange_send(
            exchange,
            (struct response){200, .content_type = format_get_content_type(format, &job->result)},
            &worker->out);
        job_release(job, worker->loop);
    }
}

static void handle_submission(struct exchange *exchange, const struct request *request,
                              const struct saved_job *saved_job)
{
    /* During shutdown, the server must not close its ports between a job's admission and its
     * start. */
    struct worker *worker = exchange->worker;
    worker->is_admitting = true;
    admit_job(exchange, request, saved_job);
    atomic_store_explicit(&worker->is_admitting, false, memory_order_release);
}

void submit_job(struct exchange *exchange, const struct request *request)
{
    handle_submission(exchange, request, NULL);
}

void run_saved_job(struct exchange *exchange, const struct request *request)
{
    ls_loop *loop = exchange->worker->loop;
    const struct saved_job *saved_job = access_authorize_action(exchange, request)
                                            ? find_saved_job(exchange, request, RUN_PATH)
                                            : NULL;
    if (!saved_job)
        return;
    handle_submission(exchange, request, saved_job);
    program_release(saved_job->program, loop);
}

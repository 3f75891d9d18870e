/* Saves, lists, fetches and deletes jobs by name. */
#include "api/route/saved.h"

#include "api/job/memory.h"
#include "api/route/handlers.h"
#include "api/route/query.h"
#include "api/route/settings.h"
#include "api/support/json.h"

enum { NAME_SIZE = 3 * MAX_NAME_BYTES + 1 }; /* each byte may be percent-encoded */

/* Decodes the path after `prefix` into `name`, and returns it. Returns "" if the path is too long
 * or cannot be decoded. */
static const char *decode_job_name(const struct request *request, const char *prefix,
                                   char name[NAME_SIZE])
{
    struct text path = request->path;
    text_skip_prefix(&path, prefix);
    return path.length < NAME_SIZE && decode_url_component(path, '+', name) ? name : "";
}

static const struct saved_job *reject_if_missing(struct exchange *exchange, const char *name,
                                                 const struct saved_job *job)
{
    if (!job)
        exchange_reject_formatted(exchange, 404,
                                  "There is no saved job with the name \"%s\". GET /saved lists "
                                  "them, and a file's extension is not part of its name.",
                                  quote_input(text_from_string(name)).text);
    return job;
}

const struct saved_job *find_saved_job(struct exchange *exchange, const struct request *request,
                                       const char *prefix)
{
    char storage[NAME_SIZE];
    const char *name = decode_job_name(request, prefix, storage);
    return reject_if_missing(exchange, name,
                             saved_jobs_find(&exchange->worker->service->saved_jobs, name));
}

/* Writes a JSON summary of `job` to `worker->out`, and releases the caller's reference to
 * `job->program`. */
static void write_and_release_job(struct worker *worker, const struct saved_job *job)
{
    append_string(&worker->out, "{");
    json_write_string(&worker->out, "name", job->name);
    json_write_string(&worker->out, "language", job->program->language->name);
    json_write_uint(&worker->out, "bytes", job->program->text.length);
    append_string(&worker->out, "}");
    program_release(job->program, worker->loop);
}

void list_saved_jobs(struct exchange *exchange, const struct request *)
{
    struct worker *worker = exchange->worker;
    const struct saved_job *jobs[MAX_SAVED_JOBS];
    size_t count = saved_jobs_list(&worker->service->saved_jobs, jobs);
    append_string(&worker->out, "{\"saved\":[");
    for (size_t i = 0; i < count; i++) {
        json_begin_item(&worker->out);
        write_and_release_job(worker, jobs[i]);
    }
    append_string(&worker->out, "]}");
    exchange_send_json(exchange, 200, NULL);
}

/* Without Cross-Origin-Resource-Policy, a page of another origin could load the job as a script and
 * extract information from it. */
void get_saved_job(struct exchange *exchange, const struct request *request)
{
    const struct saved_job *job = find_saved_job(exchange, request, SAVED_PATH);
    if (!job)
        return;
    ls_loop *loop = exchange->worker->loop;
    exchange_respond(exchange, &(struct response){200, job->program->language->content_type,
                                                  "Cross-Origin-Resource-Policy: same-origin\r\n",
                                                  .body = job->program->text});
    program_release(job->program, loop);
}

void put_saved_job(struct exchange *exchange, const struct request *request)
{
    struct worker *worker = exchange->worker;
    const struct policy *policy = &worker->service->options.policy;
    struct source source = {request->body, .content_type = request->content_type};
    struct request_error error;
    ls_arena scratch = {.loop = worker->loop};
    char name_buffer[NAME_SIZE];
    const char *name = decode_job_name(request, SAVED_PATH, name_buffer);
    bool was_replaced = false;
    bool can_save = read_settings(request->query, &source, &scratch, policy, &error) &&
                    (memory_admits_job(&worker->runner) || reject_out_of_memory(&error));
    const struct saved_job *job = can_save
                                      ? saved_jobs_put(&worker->service->saved_jobs, name, source,
                                                       policy, worker->loop, &was_replaced, &error)
                                      : NULL;
    ls_arena_free(&scratch);
    if (!job) {
        exchange_reject_with_error(exchange, &error);
        return;
    }
    write_and_release_job(worker, job);
    exchange_send_json(exchange, was_replaced ? 200 : 201, NULL);
}

void delete_saved_job(struct exchange *exchange, const struct request *request)
{
    char storage[NAME_SIZE];
    const char *name = decode_job_name(request, SAVED_PATH, storage);
    struct saved_jobs *saved = &exchange->worker->service->saved_jobs;
    const struct saved_job *job = reject_if_missing(exchange, name, saved_jobs_remove(saved, name));
    if (!job)
        return;
    write_and_release_job(exchange->worker, job);
    exchange_send_json(exchange, 200, NULL);
}

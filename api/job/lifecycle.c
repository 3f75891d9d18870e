#include "api/job/lifecycle.h"

#include <stdio.h>

#include "api/job/memory.h"
#include "api/job/tracer.h"

const struct job_error out_of_memory_error = {
    "memory", "The job needed more memory than it may have (--max-memory-mb).", MAIN_LABEL};

/* All that exists only while a job runs. */
struct running_job {
    struct execution execution;
    struct instance instance;
    struct job *job;
    ls_task main_task;
    uint64_t arrived_ns; /* on the execution's loop, or 0 if the job did not wait for it */
    bool publishes;      /* whether to publish the job when it ends */
};

void job_accept(struct job *job, struct runner *runner, struct job_client *client,
                uint64_t arrived_ns)
{
    job->runner = runner;
    job->client = client;
    job->result.arrived_ns = arrived_ns;
    registry_add(&runner->registry, job);
}

static struct job_error get_stop_error(struct result *result, const ls_stop *stop,
                                       const struct policy *policy)
{
    char *message = result->limit_message;
    const struct job_error *thrown = stop->reason;
    switch (stop->kind) {
    case LS_STOP_FAILED: /* the limits of the virtual clock stop a scope without a reason */
        return thrown ? *thrown
                      : (struct job_error){"endless",
                                           "The job had not ended after a million callbacks, or a "
                                           "hundred years on the virtual clock.",
                                           stop->label};
    case LS_STOP_UNHANDLED_REJECTION:
        return (struct job_error){"unhandled_rejection", thrown->message, thrown->label};
    case LS_STOP_DEADLINE:
        (void)snprintf(message, sizeof result->limit_message,
                       "The job ran past its deadline of %u ms.", result->settings->deadline_ms);
        return (struct job_error){"deadline", message, stop->label};
    case LS_STOP_BLOCKED:
        (void)snprintf(message, sizeof result->limit_message,
                       "The job held the loop for over %u ms (--max-block-ms).",
                       policy->max_block_ms);
        return (struct job_error){"blocked", message, stop->label};
    default:
        return (struct job_error){out_of_memory_error.code, out_of_memory_error.message,
                                  stop->label};
    }
}

static void set_verdict(struct job *job, ls_stop stop, const struct policy *policy)
{
    struct result *result = &job->result;
    result->verdict = stop.kind == LS_STOP_NONE || stop.kind == LS_STOP_EXITED ? JOB_DONE
                      : stop.kind == LS_STOP_CANCELLED                         ? JOB_CANCELLED
                                                                               : JOB_FAILED;
    if (result->verdict == JOB_FAILED)
        result->error = get_stop_error(result, &stop, policy);
    memory_release_unused(job, job->is_retained);
}

void job_conclude(struct job *job, ls_stop stop)
{
    set_verdict(job, stop, job->runner->policy);
}

/* A job that caught the error of an unsupported call may have skipped code that Node.js runs, so
 * its success proves nothing. */
static void mark_inconclusive(struct result *result)
{
    const struct unsupported_call *call = result->unsupported;
    result->verdict = JOB_FAILED;
    result->error = (struct job_error){unsupported_error_code, call->message, call->label};
    result->error_stack = NULL;
}

static void publish_result(struct job *job)
{
    struct result *result = &job->result;
    struct slow_log *slow_log = job->runner->slow_log;
    if (result->unsupported && result->verdict == JOB_DONE)
        mark_inconclusive(result);
    result->ended_ns = ls_now(job_get_loop(job));
    /* It enters the slow log before it leaves the registry, so that a lookup never misses it. */
    if (slow_log && slow_log_accepts(slow_log, job)) {
        memory_release_unused(job, true);
        slow_log_add(slow_log, job, job->runner->number, job_get_loop(job));
    }
    registry_finish(&job->runner->registry, job, result->verdict);
}

static void notify_client(struct job *job, ls_loop *loop)
{
    job->client->on_end(job);
    job_release(job, loop);
}

void job_publish(struct job *job)
{
    ls_loop *loop = job_get_loop(job);
    publish_result(job);
    notify_client(job, loop);
}

/* Ends the instance and the scope, which may be NULL. */
static void finish_execution(struct running_job *running, ls_stop stop)
{
    struct execution *execution = &running->execution;
    struct result *result = execution->result;
    uint64_t now_ns = ls_now(execution->loop);
    tracer_finish(execution, running->arrived_ns ? running->arrived_ns : now_ns);
    if (result->program->language->end)
        result->program->language->end(&running->instance);
    result->loop_duration_ns = result->trace.callback_count ? now_ns - result->trace.origin_ns : 0;
    set_verdict(running->job, stop, execution->policy);
    if (running->publishes)
        publish_result(running->job);
    /* No cancellation can reach the scope any more. It is freed before the response is written. */
    if (execution->scope)
        ls_scope_close(execution->scope);
    if (running->publishes)
        notify_client(running->job, execution->loop);
}

static void on_scope_end(ls_scope *scope)
{
    struct running_job *running = LS_OWNER(ls_scope_get_data(scope), struct running_job, execution);
    finish_execution(running, *ls_scope_stopped(scope));
    ls_free(running->execution.loop, running);
}

static void run_main(ls_task *task)
{
    static const struct callback_kind main_kind = {LITERAL("main"), 0};
    struct running_job *running = LS_OWNER(task, struct running_job, main_task);
    struct execution *execution = &running->execution;
    struct trace *trace = &execution->result->trace;
    trace->origin_ns = ls_now(execution->loop);
    trace->first_tick = ls_loop_get_tick_count(execution->loop);
    task->ready_ns = running->arrived_ns ? running->arrived_ns : trace->origin_ns;
    task->cause = NO_PARENT;
    tracer_begin_callback(execution, &main_kind, NULL);
    running->instance.program->language->start(execution);
    tracer_end_callback(execution);
}

static struct running_job create_running_job(struct job *job, struct runner *runner)
{
    job_set_loop(job, runner->loop);
    job->result.trace.slow_ns = policy_get_slow_ns(runner->policy);
    return (struct running_job){
        .execution = {.result = &job->result,
                      .runner = runner,
                      .policy = runner->policy,
                      .loop = runner->loop,
                      .account = &job->account,
                      .arena = &job->arena,
                      .job_number = job->registration.number.key,
                      .on_write = job->client ? job->client->on_write : NULL},
        .instance = {job->result.program, &job->result.locations, NULL},
        .job = job};
}

/* Copies `initial` to the heap, and queues its main task. Returns the scope. On allocation failure,
 * ends the job and returns NULL. */
static ls_scope *start_execution(struct running_job *initial, uint32_t deadline_ms)
{
    ls_loop *loop = initial->execution.loop;
    struct running_job *running = ls_alloc(loop, sizeof *running);
    ls_scope_options options = {.on_end = on_scope_end,
                                .data = running,
                                .tag = initial->execution.job_number,
                                .deadline_ms = deadline_ms,
                                .max_block_ms = initial->execution.policy->max_block_ms,
                                .account = initial->execution.account};
    static_assert(offsetof(struct running_job, execution) == 0, "the scope's data is both");
    ls_scope *scope = running ? ls_scope_open(loop, &options) : NULL;
    if (!scope) {
        ls_free(loop, running);
        finish_execution(initial, (ls_stop){.kind = LS_STOP_MEMORY});
        return NULL;
    }
    *running = *initial;
    running->execution.instance = &running->instance;
    running->execution.scope = scope;
    ls_task_init(&running->main_task, scope, run_main);
    bool starts_as_main = running->job->result.settings->starts_as_main;
    (starts_as_main ? ls_queue_script : ls_post)(&running->main_task);
    return scope;
}

static void respond_to_client(struct execution *execution, int status)
{
    struct job *job = LS_OWNER(execution, struct running_job, execution)->job;
    job->client->on_respond(job, status);
}

void job_start(struct job *job)
{
    struct running_job initial = create_running_job(job, job->runner);
    initial.execution.on_respond = respond_to_client;
    initial.arrived_ns = job->result.arrived_ns;
    initial.publishes = true;
    ls_scope *scope = start_execution(&initial, job->result.settings->deadline_ms);
    if (scope)
        registry_attach(&job->runner->registry, job, scope);
}

void job_start_detached(struct job *job, struct runner *runner)
{
    struct running_job initial = create_running_job(job, runner);
    start_execution(&initial, 0);
}

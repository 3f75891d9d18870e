#include "api/service/service.h"

#include <errno.h>
#include <stdlib.h>

#include "api/explore/simulator_pool.h"
#include "api/io/backend.h"
#include "api/job/memory.h"
#include "api/service/languages.h"
#include "api/support/libraries.h"
#include "api/support/unix_time.h"

static bool open_worker(struct service *service, struct worker *worker)
{
    worker->service = service;
    worker->is_admin = worker == service->admin;
    worker->runner.policy = &service->options.policy;
    worker->runner.pool_size = service->options.pool_size;
    worker->runner.io = &system_io_backend;
    worker->runner.budget = &service->budget;
    worker->runner.next = &(worker->is_admin ? service->workers : worker + 1)->runner;
    worker->runner.slow_log = service->slow_log;
    worker->runner.number = (unsigned)(worker - service->workers);
    worker->counters = &service->metrics->loops[worker->runner.number];
    worker->counters->runner = &worker->runner;
    ls_list_init(&worker->subscribers);
    /* The admin loop may overcommit the memory budget, because it must respond even when the budget
     * is exhausted. */
    bool is_open =
        runner_open(&worker->runner, (ls_loop_options){.allows_overcommit = worker->is_admin});
    worker->loop = worker->out.loop = worker->runner.loop;
    return is_open;
}

struct service *service_new(const struct service_options *options)
{
    struct service *service =
        calloc(1, sizeof *service + (options->worker_count + 1) * sizeof(struct worker));
    if (!service)
        return NULL;
    languages_setup();
    /* Loading a library needs file descriptors, which may be exhausted by the time a job runs. */
    get_libcurl();
    get_libcrypto();
    service->metrics = metrics_collector_new(options->worker_count);
    service->options = *options;
    service->budget.limit = options->max_memory_bytes;
    service->admin = &service->workers[options->worker_count];
    service->simulators = simulator_pool_new(options->worker_count + 1);
    service->slow_log = slow_log_new(options->slow_log_length, options->worker_count,
                                     memory_get_slow_log_limit(&service->budget));
    service->saved_jobs.max_bytes = memory_get_saved_job_limit(&service->budget);
    /* Initializing libcurl is slow and allocates memory, so it is skipped unless the policy allows
     * a host. */
    bool is_open = service->simulators && service->slow_log &&
                   uv_mutex_init(&service->saved_jobs.lock) == 0 && service->metrics &&
                   (!options->policy.host_count ||
                    get_libcurl()->global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    for (struct worker *worker = service->workers; is_open && worker <= service->admin; worker++)
        is_open = open_worker(service, worker);
    if (!is_open) {
        int error = errno;
        service_free(service);
        errno = error;
        return NULL;
    }
    service->metrics->started_ns = ls_now(service->workers[0].loop);
    service->metrics->started_unix_ns = service->metrics->started_ns + get_unix_offset_ns();
    return service;
}

void service_free(struct service *service)
{
    simulator_pool_free(service->simulators);
    slow_log_free(service->slow_log, service->workers->loop);
    saved_jobs_free(&service->saved_jobs, service->workers->loop);
    for (struct worker *worker = service->workers; worker <= service->admin; worker++)
        worker->runner.slow_log = NULL;
    for (struct worker *worker = service->workers; worker <= service->admin && worker->service;
         worker++) {
        buffer_free(&worker->out);
        program_cache_free(&worker->program_cache, worker->loop);
        runner_close(&worker->runner);
    }
    if (service->options.policy.host_count)
        get_libcurl()->global_cleanup();
    free(service->metrics);
    free(service);
}

uint64_t service_count_running_jobs(struct service *service)
{
    uint64_t count = 0;
    for (struct worker *worker = service->workers; worker <= service->admin; worker++)
        count += worker->is_admitting;
    for (struct worker *worker = service->workers; worker < service->admin; worker++)
        count += registry_get_counts(&worker->runner.registry).by_status[JOB_RUNNING];
    return count;
}

uint64_t service_count_unfetched_results(struct service *service)
{
    uint64_t count = 0;
    for (struct worker *worker = service->workers; worker < service->admin; worker++)
        count += registry_get_counts(&worker->runner.registry).unfetched;
    return count;
}

void service_cancel_jobs(struct service *service)
{
    for (struct worker *worker = service->workers; worker < service->admin; worker++)
        registry_cancel_all(&worker->runner.registry);
}

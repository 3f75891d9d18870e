/* GET /jobs: lists the running jobs and the retained results of all loops. */
#include "api/report/list.h"

#include <stdlib.h>

#include "api/route/handlers.h"
#include "api/route/list_query.h"
#include "api/support/unix_time.h"

static constexpr uint64_t RUNNING_KEY_BIT = UINT64_C(1) << 63; /* sorts running jobs first */

/* An array of distinct jobs, which owns one reference to each. */
struct job_array {
    struct job **jobs;
    size_t count;
    uint64_t omitted_count; /* jobs that were not collected, which sort after all of `jobs` */
};

/* Returns the maximum number of jobs to collect from `worker`. A registry is already in the default
 * order, so an unfiltered first page needs only its first entries. */
static size_t get_max_list_count(struct worker *worker, const struct list_query *query)
{
    enum { NEW_JOB_HEADROOM = 1024 }; /* for jobs that arrive between counting and listing */
    struct job_counts counts = registry_get_counts(&worker->runner.registry);
    size_t total_count = counts.by_status[JOB_RUNNING] + counts.retained + NEW_JOB_HEADROOM;
    bool needs_all_jobs = query->sorts_by_duration || query->status_mask || query->name ||
                          query->search || query->min_duration_ns || query->after.snapshot_ns;
    return needs_all_jobs || total_count < query->limit + NEW_JOB_HEADROOM
               ? total_count
               : query->limit + NEW_JOB_HEADROOM;
}

static bool is_in_registry(struct job *job, ls_loop *loop)
{
    struct job *registered_job =
        job->is_retained
            ? registry_find_by_number(&job->runner->registry, job->registration.number.key)
            : NULL;
    if (registered_job)
        job_release(registered_job, loop);
    return registered_job != NULL;
}

static bool reserve_capacity(struct job_array *collected, size_t extra_count)
{
    struct job **jobs =
        reallocarray(collected->jobs, collected->count + extra_count + 1, sizeof(struct job *));
    collected->jobs = jobs ? jobs : collected->jobs;
    return jobs != NULL;
}

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)*(struct job *const *)left;
    uintptr_t b = (uintptr_t)*(struct job *const *)right;
    return (a > b) - (a < b);
}

/* Appends to `collected` the jobs that are only in the slow log, and removes duplicates. The slow
 * log can contain a job twice, and a job that has just left its registry may already be in
 * `collected`. */
static void collect_slow_log_jobs(struct worker *current_worker, struct job_array *collected)
{
    struct job **logged_jobs = collected->jobs + collected->count;
    size_t count = slow_log_list(current_worker->service->slow_log, logged_jobs);
    qsort((void *)logged_jobs, count, sizeof(struct job *), compare_addresses);
    size_t unique_count = 0;
    for (size_t i = 0; i < count; i++) {
        if ((unique_count && logged_jobs[unique_count - 1] == logged_jobs[i]) ||
            is_in_registry(logged_jobs[i], current_worker->loop))
            job_release(logged_jobs[i], current_worker->loop);
        else
            logged_jobs[unique_count++] = logged_jobs[i];
    }
    size_t registry_job_count = 0;
    for (struct job **job = collected->jobs; job < logged_jobs; job++) {
        if (bsearch((void *)job, (void *)logged_jobs, unique_count, sizeof(struct job *),
                    compare_addresses))
            job_release(*job, current_worker->loop);
        else
            collected->jobs[registry_job_count++] = *job;
    }
    memmove((void *)(collected->jobs + registry_job_count), (void *)logged_jobs,
            unique_count * sizeof(struct job *));
    collected->count = registry_job_count + unique_count;
}

/* Returns false on allocation failure. Reads the slow log last, because a job enters it before
 * leaving its registry. */
static bool collect_jobs(struct worker *current_worker, const struct list_query *query,
                         struct job_array *collected)
{
    struct service *service = current_worker->service;
    for (struct worker *worker = service->workers; worker < service->admin; worker++) {
        size_t max_count = get_max_list_count(worker, query);
        if (!reserve_capacity(collected, max_count))
            return false;
        collected->count +=
            registry_list(&worker->runner.registry, collected->jobs + collected->count, max_count,
                          &collected->omitted_count);
    }
    if (!reserve_capacity(collected, slow_log_get_capacity(service->slow_log)))
        return false;
    collect_slow_log_jobs(current_worker, collected);
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct listed_job *a = left;
    const struct listed_job *b = right;
    if (a->key != b->key)
        return a->key > b->key ? -1 : 1;
    return (a->tiebreaker < b->tiebreaker) - (a->tiebreaker > b->tiebreaker);
}

/* Fills `row` with the state of `job` at `snapshot_ns`. Returns false if the job does not match
 * `query`. */
static bool fill_row(struct job *job, const struct list_query *query, uint64_t snapshot_ns,
                     struct listed_job *row)
{
    enum job_status status = job->result.status;
    bool was_running = status == JOB_RUNNING || job->result.ended_ns > snapshot_ns;
    uint64_t duration_ns =
        result_get_age_ns(&job->result, was_running ? snapshot_ns : job->result.ended_ns);
    uint64_t recency =
        was_running ? RUNNING_KEY_BIT | job->result.arrived_ns : job->result.ended_ns;
    const char *name = job->result.settings->name ? job->result.settings->name : "";
    *row = (struct listed_job){
        job, was_running ? JOB_RUNNING : status, query->sorts_by_duration ? duration_ns : recency,
        job->registration.number.key << 16 |
            LS_OWNER(&job->runner->registry, struct runner, registry)->number};
    struct listed_job last = {.key = query->after.key, .tiebreaker = query->after.tiebreaker};
    return (!query->after.snapshot_ns ||
            (job->result.arrived_ns <= snapshot_ns && compare_rows(&last, row) < 0)) &&
           (!query->status_mask || query->status_mask >> row->status & 1) &&
           duration_ns >= query->min_duration_ns &&
           (!query->name || strcmp(query->name, name) == 0) &&
           (!query->search || strcasestr(name, query->search) ||
            strcasestr(job->result.id, query->search));
}

/* Stores the first page of matching jobs in `rows`, which has capacity for two pages, and returns
 * the total number of matches. Sorting all matches would dominate the request's time. */
static size_t select_rows(const struct job_array *collected, const struct list_query *query,
                          uint64_t snapshot_ns, struct listed_job *rows)
{
    size_t match_count = 0;
    size_t count = 0;
    for (size_t i = 0; i < collected->count; i++) {
        if (!fill_row(collected->jobs[i], query, snapshot_ns, &rows[count]))
            continue;
        bool has_full_page = ++match_count > 2 * query->limit;
        if (has_full_page && compare_rows(&rows[query->limit - 1], &rows[count]) < 0)
            continue;
        if (++count == 2 * query->limit) {
            qsort(rows, count, sizeof *rows, compare_rows);
            count = query->limit;
        }
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    return match_count;
}

static void send_page(struct exchange *exchange, const struct job_array *collected,
                      const struct list_query *query, struct listed_job *rows)
{
    struct worker *worker = exchange->worker;
    uint64_t snapshot_ns =
        query->after.snapshot_ns ? query->after.snapshot_ns : ls_read_clock(worker->loop);
    size_t count = select_rows(collected, query, snapshot_ns, rows);
    struct job_page page = {rows, count < query->limit ? count : query->limit,
                            .snapshot_ns = snapshot_ns, .unix_offset_ns = get_unix_offset_ns()};
    char cursor[CURSOR_SIZE];
    page.remaining_count = count - page.count + collected->omitted_count;
    if (page.remaining_count && page.count) {
        const struct listed_job *last = &rows[page.count - 1];
        write_cursor(cursor, worker->service, query,
                     (struct cursor){snapshot_ns, last->key, last->tiebreaker});
        page.cursor = cursor;
    }
    (query->is_text ? write_list_text : write_list_json)(&worker->out, &page);
    exchange_send(exchange,
                  (struct response){200, .content_type = query->is_text
                                                             ? "text/plain; charset=utf-8"
                                                             : "application/json"},
                  &worker->out);
}

static void send_list(struct exchange *exchange, const struct list_query *query)
{
    ls_loop *loop = exchange->worker->loop;
    struct job_array collected = {};
    struct listed_job *rows = NULL;
    if (collect_jobs(exchange->worker, query, &collected))
        rows = calloc(1 + (collected.count < 2 * query->limit ? collected.count : 2 * query->limit),
                      sizeof *rows);
    if (rows)
        send_page(exchange, &collected, query, rows);
    else
        exchange_reject_out_of_memory(exchange);
    free(rows);
    for (size_t i = 0; i < collected.count; i++)
        job_release(collected.jobs[i], loop);
    free(collected.jobs);
}

void list_jobs(struct exchange *exchange, const struct request *request)
{
    struct list_query query;
    struct request_error error;
    ls_arena scratch = {.loop = exchange->worker->loop};
    if (read_list_query(request, exchange->worker->service, &scratch, &query, &error))
        send_list(exchange, &query);
    else
        exchange_reject_with_error(exchange, &error);
    ls_arena_free(&scratch);
}

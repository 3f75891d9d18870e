#include "api/job/memory.h"

#include <math.h>

#include "api/trace/time_breakdown.h"

/* These limits and thresholds are in eighths of the budget. Above ADMISSION_THRESHOLD, new jobs are
 * rejected. Above EXHAUSTION_THRESHOLD, running jobs get only essential memory, so traces stop
 * growing. */
enum {
    BUFFER_EIGHTHS = 1,
    SLOW_LOG_EIGHTHS = 1,
    SAVED_JOB_EIGHTHS = 1,
    UPSTREAM_EIGHTHS = 2,
    CACHE_THRESHOLD = 3,
    SHORT_SEND_TIMEOUT_THRESHOLD = 4,
    ADMISSION_THRESHOLD = 6,
    EXHAUSTION_THRESHOLD = 7
};

enum {
    NEGLIGIBLE_BYTES = 2048, /* smaller amounts are not worth reserving or releasing */
    ARENA_SLACK = 128 * 1024,
    MAX_INITIAL_ENTRIES = 1024,
    MIN_TRUNCATED_ENTRIES = 16,
};

static bool exceeds_threshold(const ls_budget *budget, size_t eighths, size_t extra_bytes)
{
    return ls_budget_get_used(budget) + extra_bytes > budget->limit / 8 * eighths;
}

/* Evicts results until `extra_bytes` more fit within `eighths` of the budget: first from the slow
 * log, and then those that have been fetched. Returns false if that is not enough. */
static bool evict_to_threshold(struct runner *runner, size_t eighths, size_t extra_bytes)
{
    while (exceeds_threshold(runner->budget, eighths, extra_bytes)) {
        if (!runner_evict_result(runner))
            return false;
    }
    return true;
}

bool memory_admits_job(struct runner *runner)
{
    return evict_to_threshold(runner, ADMISSION_THRESHOLD, 0);
}

/* Halves the capacity of the trace, and discards the entries beyond it. The account calls this
 * repeatedly before it fails an allocation. */
static bool truncate_trace(ls_account *account)
{
    struct job *job = LS_OWNER(account, struct job, account);
    struct buffer *entries = &job->result.trace.entries;
    size_t capacity =
        entries->capacity / sizeof(struct trace_entry) / 2 * sizeof(struct trace_entry);
    if (capacity < MIN_TRUNCATED_ENTRIES * sizeof(struct trace_entry))
        return false;
    if (entries->length >= capacity) {
        time_breakdown_add_chain(&job->result.trace, NULL);
        entries->length = capacity;
        job->result.trace.is_full = true;
        job->result.trace.is_entry_open = false;
    }
    return buffer_resize(entries, capacity + 1);
}

static bool is_within_quota(const struct job *job, double bytes)
{
    return bytes < (double)(SIZE_MAX / 2) &&
           ls_memory_is_within_quota(job_get_loop(job), job->account.allocated_bytes,
                                     (size_t)bytes);
}

bool memory_reserve_job(struct job *job)
{
    const struct resource_estimate *estimate = &job->result.program->estimate;
    job->account.shrink = truncate_trace;
    double stored_fraction =
        fmin(1, fmin((double)MAX_OUTPUT_LINES / fmax(estimate->line_count, 1),
                     (double)MAX_OUTPUT_BYTES / fmax(estimate->text_bytes, 1)));
    double output_bytes = ceil(estimate->quoted_bytes * stored_fraction) + 1;
    double scope_bytes = estimate->scope_bytes + fmin(estimate->scope_bytes, ARENA_SLACK);
    /* An estimate above the quota is not reserved, since waiting cannot satisfy it. Such a job runs
     * until it reaches the limit. */
    if (estimate->line_count > 0 && is_within_quota(job, output_bytes) &&
        !buffer_resize(&job->result.output.lines, (size_t)output_bytes))
        return false;
    return scope_bytes < (double)NEGLIGIBLE_BYTES || !is_within_quota(job, scope_bytes) ||
           ls_account_reserve(job_get_loop(job), &job->account, (size_t)scope_bytes);
}

bool memory_grow_trace(struct job *job, struct runner *runner)
{
    struct buffer *entries = &job->result.trace.entries;
    ls_account *account = &job->account;
    double count = entries->length ? 2.0 * trace_get_length(&job->result.trace)
                                   : fmin(ceil(job->result.program->estimate.callback_count),
                                          MAX_INITIAL_ENTRIES);
    size_t capacity =
        (size_t)fmin(fmax(count, 1), MAX_TRACE_ENTRIES) * sizeof(struct trace_entry) + 1;
    size_t extra_bytes = capacity - entries->capacity;
    /* The bytes are reserved first, so that the trace does not consume the execution's reservation.
     * `shrink` is disabled, so that growing the trace cannot truncate it. */
    account->shrink = NULL;
    bool has_grown = evict_to_threshold(runner, EXHAUSTION_THRESHOLD, extra_bytes) &&
                     ls_account_reserve(job_get_loop(job), account, extra_bytes) &&
                     buffer_resize(entries, capacity);
    account->shrink = truncate_trace;
    return has_grown;
}

void memory_release_unused(struct job *job, bool is_retained)
{
    ls_account_unreserve(job_get_loop(job), &job->account);
    struct buffer *buffers[] = {&job->result.trace.entries, &job->result.output.lines};
    for (size_t i = 0; is_retained && i < COUNT_OF(buffers); i++) {
        if (buffers[i]->capacity > buffers[i]->length + NEGLIGIBLE_BYTES)
            buffer_resize(buffers[i], buffers[i]->length + 1);
    }
}

size_t memory_get_buffer_limit(const ls_budget *budget, size_t loop_count, size_t max_request_bytes)
{
    size_t bytes_per_loop = budget->limit / 8 * BUFFER_EIGHTHS / loop_count;
    return bytes_per_loop > 2 * max_request_bytes ? bytes_per_loop : 2 * max_request_bytes;
}

size_t memory_get_slow_log_limit(const ls_budget *budget)
{
    return budget->limit / 8 * SLOW_LOG_EIGHTHS;
}

size_t memory_get_saved_job_limit(const ls_budget *budget)
{
    return budget->limit / 8 * SAVED_JOB_EIGHTHS;
}

bool memory_can_cache(const struct runner *runner, size_t bytes)
{
    return !exceeds_threshold(runner->budget, CACHE_THRESHOLD, bytes);
}

bool memory_is_nearly_exhausted(struct runner *runner)
{
    return !evict_to_threshold(runner, EXHAUSTION_THRESHOLD, 0);
}

uint32_t memory_get_send_timeout_seconds(const ls_budget *budget)
{
    return exceeds_threshold(budget, SHORT_SEND_TIMEOUT_THRESHOLD, 0) ? 2 : 60;
}

unsigned memory_get_upstream_connection_limit(const struct runner *runner, size_t bytes)
{
    /* The ring includes the admin loop, so the count of the other runners equals the worker
     * count. */
    size_t loop_count = 0;
    for (const struct runner *other = runner->next; other != runner; other = other->next)
        loop_count++;
    size_t count =
        runner->budget->limit / 8 * UPSTREAM_EIGHTHS / (loop_count ? loop_count : 1) / bytes + 1;
    unsigned max_connections = runner->policy->max_upstream_connections;
    return count < max_connections ? (unsigned)count : max_connections;
}

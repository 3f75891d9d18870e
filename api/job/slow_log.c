#include "api/job/slow_log.h"

#include <stdlib.h>

#include "api/job/exploration_result.h"
#include "api/trace/stall_log.h"

/* Each minute has its own ranking. With a single ranking, the jobs of one slow minute would exclude
 * those of the next nine, and the ranking would be empty when they expire. */
enum {
    MINUTE_RANKING_COUNT = RESULT_RETENTION_SECONDS / 60 + 1,
    FAILED_RANKING = MINUTE_RANKING_COUNT,
    FIRST_STALL_RANKING
};

struct ranking_item {
    struct job *job;
    uint64_t rank;
    size_t bytes; /* including memory that is shared with other items */
};

/* The jobs with the highest ranks, in descending order. */
struct ranking {
    struct ranking_item *items;
    size_t count, capacity, bytes;
};

struct slow_log {
    uv_mutex_t lock;
    size_t bytes, max_bytes, minute, ranking_count;
    /* A job that ends before `minute_end_ns` enters the current minute's ranking only if its
     * duration exceeds `threshold_ns`. */
    _Atomic uint64_t minute_end_ns, threshold_ns;
    /* One ranking for each minute, one for failed jobs, and one for each loop's stall log. */
    struct ranking rankings[];
};

struct slow_log *slow_log_new(size_t ranking_capacity, size_t loop_count, size_t max_bytes)
{
    size_t ranking_count = FIRST_STALL_RANKING + loop_count;
    size_t item_count = FIRST_STALL_RANKING * ranking_capacity + loop_count * RETENTION_CAPACITY;
    struct slow_log *log = calloc(1, sizeof *log + ranking_count * sizeof(struct ranking) +
                                         item_count * sizeof(struct ranking_item));
    if (!log || uv_mutex_init(&log->lock)) {
        free(log);
        return NULL;
    }
    log->max_bytes = max_bytes;
    log->ranking_count = ranking_count;
    struct ranking_item *items = (void *)(log->rankings + ranking_count);
    for (size_t i = 0; i < ranking_count; items += log->rankings[i++].capacity)
        log->rankings[i] = (struct ranking){
            items, .capacity = i < FIRST_STALL_RANKING ? ranking_capacity : RETENTION_CAPACITY};
    return log;
}

size_t slow_log_get_capacity(const struct slow_log *log)
{
    const struct ranking *last = &log->rankings[log->ranking_count - 1];
    return (size_t)(last->items + last->capacity - log->rankings->items);
}

static size_t get_result_bytes(const struct job *job)
{
    size_t bytes = job->arena.allocated_bytes + job->result.trace.entries.capacity +
                   job->result.output.lines.capacity;
    for (size_t i = 0; job->result.exploration && i < job->result.exploration->outcome_count; i++)
        bytes += job->result.exploration->outcomes[i].output.lines.capacity +
                 job->result.exploration->outcomes[i].texts.capacity;
    return bytes;
}

static size_t get_program_bytes(const struct program *program)
{
    return program->arena.allocated_bytes + program->cached_bytes;
}

/* A job may be in several rankings, and many jobs may share a program. `usage` makes each job and
 * each program count once in `log->bytes`. */
static void set_usage_bytes(struct slow_log *log, struct slow_log_usage *usage, size_t bytes)
{
    log->bytes += bytes - usage->bytes;
    usage->bytes = bytes;
}

static void retain_usage(struct slow_log *log, struct slow_log_usage *usage, size_t bytes)
{
    usage->ref_count++;
    set_usage_bytes(log, usage, bytes);
}

static void release_usage(struct slow_log *log, struct slow_log_usage *usage)
{
    if (!--usage->ref_count)
        set_usage_bytes(log, usage, 0);
}

static void remove_item(struct slow_log *log, struct ranking *ranking, size_t index, ls_loop *loop)
{
    struct ranking_item removed = ranking->items[index];
    ranking->count--;
    ranking->bytes -= removed.bytes;
    memmove(&ranking->items[index], &ranking->items[index + 1],
            (ranking->count - index) * sizeof removed);
    release_usage(log, &removed.job->slow_log_usage);
    release_usage(log, &removed.job->result.program->slow_log_usage);
    job_release(removed.job, loop);
}

static uint64_t get_rank_threshold(const struct ranking *ranking)
{
    bool is_full = ranking->count && ranking->count == ranking->capacity;
    return is_full ? ranking->items[ranking->count - 1].rank : 0;
}

static void insert_job(struct slow_log *log, size_t ranking_index, struct job *job, uint64_t rank,
                       ls_loop *loop)
{
    struct ranking *ranking = &log->rankings[ranking_index];
    if (rank < get_rank_threshold(ranking))
        return;
    if (ranking->count == ranking->capacity)
        remove_item(log, ranking, ranking->count - 1, loop);
    retain_usage(log, &job->slow_log_usage, get_result_bytes(job));
    retain_usage(log, &job->result.program->slow_log_usage, get_program_bytes(job->result.program));
    struct ranking_item item = {job_retain(job), rank,
                                job->slow_log_usage.bytes +
                                    job->result.program->slow_log_usage.bytes};
    size_t index = 0;
    while (index < ranking->count && ranking->items[index].rank > rank)
        index++;
    memmove(&ranking->items[index + 1], &ranking->items[index],
            (ranking->count++ - index) * sizeof item);
    ranking->items[index] = item;
    ranking->bytes += item.bytes;
}

/* Evicts the lowest-ranked item of the ranking with the most bytes. Returns false if the log is
 * empty. */
static bool evict_item(struct slow_log *log, ls_loop *loop)
{
    struct ranking *largest = log->rankings;
    for (struct ranking *ranking = log->rankings; ranking < log->rankings + log->ranking_count;
         ranking++)
        largest = ranking->bytes > largest->bytes ? ranking : largest;
    if (!largest->count)
        return false;
    remove_item(log, largest, largest->count - 1, loop);
    return true;
}

static void update_threshold_and_unlock(struct slow_log *log)
{
    atomic_store_explicit(&log->threshold_ns, get_rank_threshold(&log->rankings[log->minute]),
                          memory_order_relaxed);
    uv_mutex_unlock(&log->lock);
}

bool slow_log_accepts(const struct slow_log *log, const struct job *job)
{
    return log->rankings->capacity &&
           (job->result.verdict == JOB_FAILED || job->stall_log ||
            job->result.ended_ns >= log->minute_end_ns ||
            result_get_age_ns(&job->result, job->result.ended_ns) > log->threshold_ns);
}

/* Returns whether `slow` in the metrics lists `job` at `now_ns`. */
static bool is_listed_as_slow(const struct job *job, uint64_t now_ns)
{
    return stall_log_has_job(job->stall_log, job->result.id, now_ns);
}

/* The ranking has the capacity of a stall log, so evicting the unlisted jobs always frees an item.
 */
static void insert_listed_job(struct slow_log *log, size_t ranking_index, struct job *job,
                              ls_loop *loop)
{
    struct ranking *ranking = &log->rankings[ranking_index];
    for (size_t i = ranking->count; i-- && ranking->count == ranking->capacity;) {
        if (!is_listed_as_slow(ranking->items[i].job, job->result.ended_ns))
            remove_item(log, ranking, i, loop);
    }
    insert_job(log, ranking_index, job, result_get_age_ns(&job->result, job->result.ended_ns),
               loop);
}

void slow_log_add(struct slow_log *log, struct job *job, size_t loop_number, ls_loop *loop)
{
    if (get_result_bytes(job) + get_program_bytes(job->result.program) > log->max_bytes / 2)
        return; /* It would evict all other jobs. */
    uv_mutex_lock(&log->lock);
    if (job->result.ended_ns >= log->minute_end_ns) {
        log->minute = (log->minute + 1) % MINUTE_RANKING_COUNT;
        log->minute_end_ns = job->result.ended_ns + 60 * LS_NS_PER_S;
    }
    insert_job(log, log->minute, job, result_get_age_ns(&job->result, job->result.ended_ns), loop);
    if (job->result.verdict == JOB_FAILED)
        insert_job(log, FAILED_RANKING, job, job->result.ended_ns, loop);
    if (job->stall_log && is_listed_as_slow(job, job->result.ended_ns))
        insert_listed_job(log, FIRST_STALL_RANKING + loop_number, job, loop);
    while (log->bytes > log->max_bytes)
        evict_item(log, loop);
    update_threshold_and_unlock(log);
}

struct job *slow_log_find(struct slow_log *log, struct text id)
{
    struct job *found = NULL;
    uv_mutex_lock(&log->lock);
    for (struct ranking *ranking = log->rankings; ranking < log->rankings + log->ranking_count;
         ranking++) {
        for (size_t i = 0; i < ranking->count && !found; i++) {
            if (text_equals_ignoring_case(id, ranking->items[i].job->result.id))
                found = job_retain(ranking->items[i].job);
        }
    }
    update_threshold_and_unlock(log);
    return found;
}

size_t slow_log_list(struct slow_log *log, struct job **jobs)
{
    size_t count = 0;
    uv_mutex_lock(&log->lock);
    for (struct ranking *ranking = log->rankings; ranking < log->rankings + log->ranking_count;
         ranking++) {
        for (size_t i = 0; i < ranking->count; i++)
            jobs[count++] = job_retain(ranking->items[i].job);
    }
    update_threshold_and_unlock(log);
    return count;
}

size_t slow_log_get_bytes(struct slow_log *log)
{
    uv_mutex_lock(&log->lock);
    size_t bytes = log->bytes;
    update_threshold_and_unlock(log);
    return bytes;
}

void slow_log_remove(struct slow_log *log, const struct job *job, ls_loop *loop)
{
    uv_mutex_lock(&log->lock);
    for (struct ranking *ranking = log->rankings; ranking < log->rankings + log->ranking_count;
         ranking++) {
        for (size_t i = ranking->count; i--;) {
            if (ranking->items[i].job == job)
                remove_item(log, ranking, i, loop);
        }
    }
    update_threshold_and_unlock(log);
}

bool slow_log_evict_one(struct slow_log *log, ls_loop *loop)
{
    uv_mutex_lock(&log->lock);
    bool has_evicted = evict_item(log, loop);
    update_threshold_and_unlock(log);
    return has_evicted;
}

/* Returns whether the fastest job of `minute` can never be among the slowest again, because enough
 * slower jobs expire no earlier than it does. */
static bool is_outranked(const struct slow_log *log, size_t minute)
{
    const struct ranking *ranking = &log->rankings[minute];
    size_t slower_count = ranking->count - 1;
    while (minute != log->minute) {
        minute = (minute + 1) % MINUTE_RANKING_COUNT;
        const struct ranking *later = &log->rankings[minute];
        for (size_t i = 0;
             i < later->count && later->items[i].rank > ranking->items[ranking->count - 1].rank;
             i++)
            slower_count++;
    }
    return slower_count >= ranking->capacity;
}

void slow_log_evict_expired(struct slow_log *log, uint64_t now_ns, ls_loop *loop)
{
    uv_mutex_lock(&log->lock);
    for (size_t ranking_index = 0; ranking_index < log->ranking_count; ranking_index++) {
        struct ranking *ranking = &log->rankings[ranking_index];
        for (size_t i = ranking->count; i--;) {
            const struct job *job = ranking->items[i].job;
            /* The program's caches may have grown through later executions. */
            set_usage_bytes(log, &job->result.program->slow_log_usage,
                            get_program_bytes(job->result.program));
            if (ranking_index < FIRST_STALL_RANKING
                    ? job->result.ended_ns + RESULT_RETENTION_SECONDS * LS_NS_PER_S <= now_ns
                    : !is_listed_as_slow(job, now_ns))
                remove_item(log, ranking, i, loop);
        }
        while (ranking_index < MINUTE_RANKING_COUNT && ranking->count &&
               is_outranked(log, ranking_index))
            remove_item(log, ranking, ranking->count - 1, loop);
    }
    while (log->bytes > log->max_bytes)
        evict_item(log, loop);
    update_threshold_and_unlock(log);
}

void slow_log_free(struct slow_log *log, ls_loop *loop)
{
    while (log && evict_item(log, loop))
        continue;
    free(log);
}

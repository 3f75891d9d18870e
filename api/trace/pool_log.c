#include "api/trace/pool_log.h"

bool pool_log_init(struct pool_log *log, unsigned pool_size, uint64_t slow_ns)
{
    log->pool_size = pool_size;
    log->slow_ns = slow_ns;
    ls_list_init(&log->pending_work);
    return uv_mutex_init(&log->lock) == 0;
}

void pool_log_begin_work(struct pool_log *log, struct logged_work *logged)
{
    ls_list_append(&log->pending_work, &logged->link);
}

/* Returns the job's busy period that `logged` continues. If there is none, starts a new one. That
 * overwrites a period that ended by `oldest_ns`, when the oldest work that still needs attribution
 * was queued, or else the period with the least busy time. */
static struct pool_busy_period *get_busy_period(struct pool_log *log,
                                                const struct logged_work *logged,
                                                uint64_t job_number, uint64_t oldest_ns)
{
    struct pool_busy_period *victim = log->periods;
    uint64_t min_busy_ns = UINT64_MAX;
    for (struct pool_busy_period *period = log->periods; period < log->periods + MAX_BUSY_PERIODS;
         period++) {
        if (period->job_number == job_number &&
            period->end_ns + LS_NS_PER_MS >= logged->work->queued_ns)
            return period;
        uint64_t busy_ns = period->end_ns <= oldest_ns ? 0 : period->busy_ns;
        if (busy_ns < min_busy_ns) {
            min_busy_ns = busy_ns;
            victim = period;
        }
    }
    *victim = (struct pool_busy_period){job_number, .start_ns = UINT64_MAX};
    return victim;
}

/* Adds the time that `logged` has run on its thread, up to `until_ns`, to its job's busy period. */
static void record_busy_time(struct pool_log *log, struct logged_work *logged, uint64_t until_ns,
                             uint64_t oldest_ns)
{
    const ls_work *work = logged->work;
    uint64_t from_ns = logged->recorded_until_ns ? logged->recorded_until_ns : work->started_ns;
    /* Work that completed this soon after it was queued neither waited nor delayed other work. */
    if (until_ns <= from_ns || until_ns - work->queued_ns < log->slow_ns / 8)
        return;
    struct pool_busy_period *period = get_busy_period(log, logged, logged->job_number, oldest_ns);
    period->start_ns = from_ns < period->start_ns ? from_ns : period->start_ns;
    period->end_ns = until_ns > period->end_ns ? until_ns : period->end_ns;
    period->busy_ns += until_ns - from_ns;
    if (until_ns - work->started_ns > period->longest_ns) {
        if (!period->longest_ns || period->label != logged->label)
            logged->get_blocker(logged, &log->blockers[period - log->periods]);
        period->longest_ns = until_ns - work->started_ns;
        period->label = logged->label;
    }
    logged->recorded_until_ns = until_ns;
}

/* Returns the index of the job's wait, or RETENTION_CAPACITY if it has none. */
static size_t find_wait(const struct pool_log *log, uint64_t job_number)
{
    for (size_t i = 0; i < RETENTION_CAPACITY; i++) {
        if (log->wait_job_numbers[i] == job_number && log->wait_retention.keys[i].sequence)
            return i;
    }
    return RETENTION_CAPACITY;
}

void pool_log_record_wait(struct pool_log *log, uint64_t job_number, const struct blocker *blocker,
                          uint64_t start_ns, uint64_t end_ns)
{
    uint64_t duration_ns = end_ns - start_ns;
    size_t index = find_wait(log, job_number);
    uv_mutex_lock(&log->lock);
    if (index == RETENTION_CAPACITY) {
        index = retention_insert_key(
            &log->wait_retention,
            (struct retention_key){end_ns, end_ns, .duration_ns = duration_ns});
        log->wait_job_numbers[index] = job_number;
        log->wait_blockers[index] = *blocker;
    } else {
        struct retention_key *key = &log->wait_retention.keys[index];
        key->sequence = key->end_ns = end_ns > key->end_ns ? end_ns : key->end_ns;
        key->duration_ns = duration_ns > key->duration_ns ? duration_ns : key->duration_ns;
    }
    uv_mutex_unlock(&log->lock);
}

size_t pool_log_copy_waits(struct pool_log *log, uint64_t now_ns,
                           struct pool_wait copies[RETENTION_CAPACITY])
{
    size_t indices[RETENTION_CAPACITY];
    uv_mutex_lock(&log->lock);
    size_t count = retention_list_indices(&log->wait_retention, now_ns, indices);
    for (size_t i = 0; i < count; i++) {
        const struct retention_key *key = &log->wait_retention.keys[indices[i]];
        copies[i] =
            (struct pool_wait){key->end_ns, key->duration_ns, log->wait_blockers[indices[i]]};
    }
    uv_mutex_unlock(&log->lock);
    return count;
}

/* Attributes the wait of `logged` to the busy period with the most busy time during that wait. Busy
 * time is assumed to be uniform over a period. The attributed duration is that busy time divided by
 * the number of threads. */
static void attribute_wait(struct pool_log *log, struct logged_work *logged, uint64_t until_ns)
{
    const ls_work *work = logged->work;
    if (logged->blocked.ns || until_ns - work->queued_ns <= log->slow_ns)
        return;
    const struct pool_busy_period *largest = NULL;
    double max_overlap_ns = 0;
    for (const struct pool_busy_period *period = log->periods;
         period < log->periods + MAX_BUSY_PERIODS; period++) {
        uint64_t start_ns = period->start_ns > work->queued_ns ? period->start_ns : work->queued_ns;
        uint64_t end_ns = period->end_ns < until_ns ? period->end_ns : until_ns;
        double overlap_ns = end_ns > start_ns
                                ? (double)period->busy_ns * (double)(end_ns - start_ns) /
                                      (double)(period->end_ns - period->start_ns)
                                : 0;
        if (overlap_ns > max_overlap_ns) {
            max_overlap_ns = overlap_ns;
            largest = period;
        }
    }
    logged->blocked.ns = (uint64_t)(max_overlap_ns / log->pool_size) + 1;
    if (largest)
        pool_log_record_wait(log, largest->job_number, &log->blockers[largest - log->periods],
                             work->queued_ns, until_ns);
    logged->blocked.attribution =
        largest && trace_is_recording(logged->trace)
            ? trace_copy_attribution(logged->trace, &log->blockers[largest - log->periods])
            : NULL;
}

void pool_log_end_work(struct pool_log *log, struct logged_work *logged)
{
    /* All pending work ahead of `logged` in the queue has started, and has occupied its thread at
     * least until `logged` finished. Its wait is attributed now, while the log still covers that
     * interval. */
    ls_link *pending_work = &log->pending_work;
    uint64_t oldest_ns = logged->work->queued_ns;
    for (ls_link *link = pending_work->next; link != &logged->link; link = link->next) {
        const struct logged_work *earlier = LS_OWNER(link, struct logged_work, link);
        if (!earlier->recorded_until_ns && earlier->work->queued_ns < oldest_ns)
            oldest_ns = earlier->work->queued_ns;
    }
    for (ls_link *link = pending_work->next; link != logged->link.next; link = link->next) {
        struct logged_work *earlier = LS_OWNER(link, struct logged_work, link);
        attribute_wait(log, earlier, earlier->work->started_ns);
        record_busy_time(log, earlier, logged->work->finished_ns, oldest_ns);
    }
    ls_list_remove(&logged->link);
}

/* Records the busy time of the work that was queued before `logged`. Work that has started is
 * assumed to be still running at `now_ns`. */
static void record_earlier_work(struct pool_log *log, struct logged_work *logged, uint64_t now_ns)
{
    ls_link *pending_work = &log->pending_work;
    for (ls_link *link = pending_work->next; link != &logged->link; link = link->next) {
        struct logged_work *earlier = LS_OWNER(link, struct logged_work, link);
        if (!__atomic_load_n(&earlier->work->started_ns, __ATOMIC_ACQUIRE))
            break;
        record_busy_time(log, earlier, now_ns, 0);
    }
}

void pool_log_cancel_work(struct pool_log *log, struct logged_work *logged, uint64_t now_ns,
                          bool needs_attribution)
{
    uint64_t started_ns = logged->work->started_ns;
    if (needs_attribution) {
        record_earlier_work(log, logged, now_ns);
        attribute_wait(log, logged, started_ns ? started_ns : now_ns);
    }
    if (started_ns)
        record_busy_time(log, logged, now_ns, 0);
    ls_list_remove(&logged->link);
}

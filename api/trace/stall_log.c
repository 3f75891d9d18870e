#include "api/trace/stall_log.h"

static struct stall *get_candidate(const struct stall_log *log, size_t offset)
{
    return (struct stall *)(void *)(log->candidates.bytes + offset);
}

static void fill_stall(struct stall *stall, const ls_slow_span *span, const struct blocker *blocker)
{
    stall->start_ns = span->start_ns;
    stall->end_ns = span->end_ns;
    stall->job_ns = *blocker->job_id ? span->end_ns - span->start_ns : 0;
    stall->off_cpu_ns = span->off_cpu_ns;
    stall->phase = span->phase;
    stall->queue = span->queue;
    stall->blocker = *blocker;
}

/* A complete drain, or a span that has been extended, is longer than its earlier parts and
 * therefore replaces them. */
void stall_log_add_blocker(struct stall_log *log, const ls_slow_span *span,
                           const struct blocker *blocker)
{
    struct buffer *candidates = &log->candidates;
    for (; candidates->length; candidates->length -= sizeof(struct stall)) {
        const struct stall *last = get_candidate(log, candidates->length - sizeof *last);
        if (last->end_ns - last->start_ns > span->end_ns - span->start_ns)
            break;
    }
    bool had_overcommit = ls_loop_set_overcommit(candidates->loop, true);
    candidates->failed = false;
    if (buffer_reserve(candidates, sizeof(struct stall))) {
        fill_stall(get_candidate(log, candidates->length), span, blocker);
        candidates->length += sizeof(struct stall);
    }
    ls_loop_set_overcommit(candidates->loop, had_overcommit);
}

void stall_log_add_record(struct stall_log *log, const ls_slow_span *span,
                          const struct blocker *blocker, const char *stack)
{
    uv_mutex_lock(&log->lock);
    struct retention_key key = {++log->count, span->end_ns, span->end_ns - span->start_ns,
                                span->queue};
    struct stall *stall = &log->records[retention_insert_key(&log->retention, key)];
    stall->serial = log->count;
    fill_stall(stall, span, blocker);
    *write_string(stall->stack, stack) = '\0';
    uv_mutex_unlock(&log->lock);
}

const struct blocker *stall_log_find_blocker(const struct stall_log *log, uint64_t from_ns,
                                             uint64_t *blocked_ns)
{
    const struct blocker *longest = NULL;
    *blocked_ns = 0;
    for (size_t end = log->candidates.length; end > 0; end -= sizeof(struct stall)) {
        const struct stall *stall = get_candidate(log, end - sizeof *stall);
        if (stall->end_ns <= from_ns)
            break;
        uint64_t overlap_ns =
            stall->end_ns - (stall->start_ns > from_ns ? stall->start_ns : from_ns);
        if (overlap_ns > *blocked_ns) {
            *blocked_ns = overlap_ns;
            longest = &stall->blocker;
        }
    }
    return longest;
}

uint64_t stall_log_get_count(struct stall_log *log)
{
    uv_mutex_lock(&log->lock);
    uint64_t count = log->count;
    uv_mutex_unlock(&log->lock);
    return count;
}

bool stall_log_copy(struct stall_log *log, uint64_t serial, struct stall *copy)
{
    bool is_found = false;
    uv_mutex_lock(&log->lock);
    for (size_t i = 0; i < RETENTION_CAPACITY && serial && !is_found; i++) {
        is_found = log->retention.keys[i].sequence == serial;
        if (is_found)
            *copy = log->records[i];
    }
    uv_mutex_unlock(&log->lock);
    return is_found;
}

size_t stall_log_list_serials(struct stall_log *log, uint64_t now_ns,
                              uint64_t serials[RETENTION_CAPACITY])
{
    size_t indices[RETENTION_CAPACITY];
    uv_mutex_lock(&log->lock);
    size_t count = retention_list_indices(&log->retention, now_ns, indices);
    for (size_t i = 0; i < count; i++)
        serials[i] = log->records[indices[i]].serial;
    uv_mutex_unlock(&log->lock);
    return count;
}

uint64_t stall_log_find_longest(struct stall_log *log, uint64_t after_serial)
{
    struct retention_key longest = {};
    uv_mutex_lock(&log->lock);
    for (size_t i = 0; i < RETENTION_CAPACITY; i++) {
        const struct retention_key *key = &log->retention.keys[i];
        if (key->sequence > after_serial && key->duration_ns > longest.duration_ns)
            longest = *key;
    }
    uv_mutex_unlock(&log->lock);
    return longest.sequence;
}

bool stall_log_has_job(struct stall_log *log, const char *job_id, uint64_t now_ns)
{
    bool is_found = false;
    uv_mutex_lock(&log->lock);
    for (size_t i = 0; i < RETENTION_CAPACITY && !is_found; i++)
        is_found = log->retention.keys[i].sequence &&
                   strcmp(log->records[i].blocker.job_id, job_id) == 0 &&
                   retention_is_retained(&log->retention, i, now_ns);
    uv_mutex_unlock(&log->lock);
    return is_found;
}

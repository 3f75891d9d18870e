#include "api/job/registry.h"

bool registry_init(struct registry *registry)
{
    static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
    unsigned char random[ID_PREFIX_LENGTH];
    *registry = (struct registry){};
    ls_list_init(&registry->running);
    ls_list_init(&registry->retained);
    ls_list_init(&registry->fetched);
    if (uv_random(NULL, NULL, random, sizeof random, 0, NULL))
        return false;
    for (size_t i = 0; i < sizeof random; i++)
        registry->prefix[i] = alphabet[random[i] % (sizeof alphabet - 1)];
    return uv_mutex_init(&registry->lock) == 0 && ls_map_init(&registry->by_number);
}

void registry_free(struct registry *registry, ls_loop *loop)
{
    registry_evict_expired(registry, UINT64_MAX, loop);
    ls_map_free(&registry->by_number);
    uv_mutex_destroy(&registry->lock);
}

void registry_add(struct registry *registry, struct job *job)
{
    char *digits = write_string(
        write_text(job->result.id, (struct text){registry->prefix, ID_PREFIX_LENGTH}), "-");
    uv_mutex_lock(&registry->lock);
    job->registration.number.key = ++registry->last_number;
    *write_uint(digits, job->registration.number.key) = '\0';
    ls_map_insert(&registry->by_number, &job->registration.number);
    ls_list_append(&registry->running, &job->registration.link);
    registry->counts.by_status[JOB_RUNNING]++;
    registry->counts.unfetched += job->registration.is_unfetched = job->is_retained;
    uv_mutex_unlock(&registry->lock);
}

void registry_attach(struct registry *registry, struct job *job, ls_scope *scope)
{
    uv_mutex_lock(&registry->lock);
    job->registration.scope = scope;
    if (job->registration.is_cancelled)
        ls_scope_cancel(scope);
    uv_mutex_unlock(&registry->lock);
}

void registry_finish(struct registry *registry, struct job *job, enum job_status status)
{
    uv_mutex_lock(&registry->lock);
    if (job->registration.is_cancelled)
        status = JOB_CANCELLED;
    job->result.verdict = status;
    job->registration.scope = NULL;
    atomic_store_explicit(&job->result.status, status, memory_order_release);
    registry->counts.by_status[JOB_RUNNING]--;
    registry->counts.by_status[status]++;
    ls_list_remove(&job->registration.link);
    if (job->is_retained) {
        ls_list_append(&registry->retained, &job_retain(job)->registration.link);
        registry->counts.retained++;
    } else {
        ls_map_remove(&registry->by_number, &job->registration.number);
    }
    uv_mutex_unlock(&registry->lock);
}

static void cancel_job(struct job *job)
{
    job->registration.is_cancelled = true;
    if (job->registration.scope)
        ls_scope_cancel(job->registration.scope);
}

bool registry_cancel(struct registry *registry, struct job *job)
{
    uv_mutex_lock(&registry->lock);
    bool is_running = job->result.status == JOB_RUNNING;
    if (is_running)
        cancel_job(job);
    uv_mutex_unlock(&registry->lock);
    return is_running;
}

void registry_cancel_all(struct registry *registry)
{
    uv_mutex_lock(&registry->lock);
    for (ls_link *link = registry->running.next; link != &registry->running; link = link->next)
        cancel_job(LS_OWNER(link, struct job, registration.link));
    uv_mutex_unlock(&registry->lock);
}

struct job *registry_find_by_number(struct registry *registry, uint64_t number)
{
    uv_mutex_lock(&registry->lock);
    ls_map_node *node = ls_map_find(&registry->by_number, number);
    struct job *job = node ? job_retain(LS_OWNER(node, struct job, registration.number)) : NULL;
    uv_mutex_unlock(&registry->lock);
    return job;
}

struct job *registry_find(struct registry *registry, struct text id)
{
    if (!text_skip_prefix(&id, registry->prefix) || !text_skip_prefix(&id, "-") ||
        id.length >= MAX_UINT_DIGITS)
        return NULL;
    uint64_t number = 0;
    for (size_t i = 0; i < id.length; i++) {
        if (id.bytes[i] < (i ? '0' : '1') || id.bytes[i] > '9')
            return NULL;
        number = number * 10 + (uint64_t)(id.bytes[i] - '0');
    }
    return registry_find_by_number(registry, number);
}

size_t registry_list(struct registry *registry, struct job **jobs, size_t limit,
                     uint64_t *omitted_count)
{
    size_t count = 0;
    const ls_link *lists[] = {&registry->running, &registry->retained};
    uv_mutex_lock(&registry->lock);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (ls_link *link = lists[i]->prev; link != lists[i] && count < limit; link = link->prev)
            jobs[count++] = job_retain(LS_OWNER(link, struct job, registration.link));
    }
    *omitted_count += registry->by_number.count - count;
    uv_mutex_unlock(&registry->lock);
    return count;
}

struct job_counts registry_get_counts(struct registry *registry)
{
    uv_mutex_lock(&registry->lock);
    struct job_counts counts = registry->counts;
    uv_mutex_unlock(&registry->lock);
    return counts;
}

static bool is_in_retained_list(const struct job *job)
{
    return job->result.status != JOB_RUNNING && !ls_list_is_empty(&job->registration.link);
}

static void clear_unfetched(struct registry *registry, struct job *job)
{
    registry->counts.unfetched -= job->registration.is_unfetched;
    job->registration.is_unfetched = false;
}

void registry_abandon_result(struct registry *registry, struct job *job)
{
    uv_mutex_lock(&registry->lock);
    clear_unfetched(registry, job);
    uv_mutex_unlock(&registry->lock);
}

void registry_mark_fetched(struct registry *registry, struct job *job)
{
    uv_mutex_lock(&registry->lock);
    if (is_in_retained_list(job))
        clear_unfetched(registry, job);
    if (is_in_retained_list(job) && ls_list_is_empty(&job->registration.fetched_link))
        ls_list_append(&registry->fetched, &job->registration.fetched_link);
    uv_mutex_unlock(&registry->lock);
}

/* Removes `job`, which may be NULL, and returns whether it was non-NULL. Requires the lock, and
 * releases it before it frees anything. */
static bool remove_and_unlock(struct registry *registry, struct job *job, ls_loop *loop)
{
    if (job) {
        clear_unfetched(registry, job);
        ls_list_remove(&job->registration.link);
        ls_list_remove(&job->registration.fetched_link);
        ls_map_remove(&registry->by_number, &job->registration.number);
        registry->counts.retained--;
    }
    uv_mutex_unlock(&registry->lock);
    if (job)
        job_release(job, loop);
    return job != NULL;
}

void registry_remove(struct registry *registry, struct job *job, ls_loop *loop)
{
    uv_mutex_lock(&registry->lock);
    remove_and_unlock(registry, is_in_retained_list(job) ? job : NULL, loop);
}

bool registry_evict_fetched(struct registry *registry, ls_loop *loop)
{
    uv_mutex_lock(&registry->lock);
    ls_link *list = &registry->fetched;
    return remove_and_unlock(
        registry,
        ls_list_is_empty(list) ? NULL : LS_OWNER(list->next, struct job, registration.fetched_link),
        loop);
}

void registry_evict_expired(struct registry *registry, uint64_t now_ns, ls_loop *loop)
{
    struct job *oldest;
    do {
        uv_mutex_lock(&registry->lock);
        ls_link *list = &registry->retained;
        oldest =
            ls_list_is_empty(list) ? NULL : LS_OWNER(list->next, struct job, registration.link);
        if (oldest && oldest->result.ended_ns + RESULT_RETENTION_SECONDS * LS_NS_PER_S > now_ns)
            oldest = NULL;
    } while (remove_and_unlock(registry, oldest, loop));
}

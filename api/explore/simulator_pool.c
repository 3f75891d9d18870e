#include "api/explore/simulator_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/explore/simulate.h"
#include "api/job/lifecycle.h"

enum { CHECK_INTERVAL_MS = 20, NICENESS = 10 };

struct simulator_pool {
    uv_mutex_t lock;
    uv_cond_t has_job;
    ls_link queue;
    size_t queued_count;
    unsigned max_threads, thread_count, idle_count, exploring_count;
    bool is_closing;
    uv_thread_t threads[];
};

/* A submitted job. This struct is allocated in the job's arena. */
struct submission {
    struct simulator_pool *pool;
    struct job *job;
    uint64_t deadline_ns;
    ls_link link;
    ls_task check_task, done_task; /* Both run on the job's own loop. */
};

static bool is_exploration(const struct submission *submission)
{
    return submission->job->result.settings->clock.mode == EXPLORING;
}

/* Returns the first submission that may start, or NULL. One thread is reserved for single runs,
 * which are short. Requires the lock. */
static struct submission *dequeue_submission(struct simulator_pool *pool)
{
    for (ls_link *link = pool->queue.next; link != &pool->queue; link = link->next) {
        struct submission *submission = LS_OWNER(link, struct submission, link);
        if (!is_exploration(submission) || pool->exploring_count + 1 < pool->max_threads) {
            ls_list_remove(link);
            pool->queued_count--;
            return submission;
        }
    }
    return NULL;
}

static void run_simulator_thread(void *data)
{
    struct simulator_pool *pool = data;
    pthread_setname_np(pthread_self(), "simulator");
    (void)setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS); /* Job loops have priority. */
    uv_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        struct submission *submission = dequeue_submission(pool);
        if (!submission) {
            pool->idle_count++;
            uv_cond_wait(&pool->has_job, &pool->lock);
            pool->idle_count--;
            continue;
        }
        bool is_exploring = is_exploration(submission);
        pool->exploring_count += is_exploring;
        uv_mutex_unlock(&pool->lock);
        simulate_job(submission->job, submission->deadline_ns, NULL);
        ls_send(&submission->done_task);
        uv_mutex_lock(&pool->lock);
        pool->exploring_count -= is_exploring;
    }
    uv_mutex_unlock(&pool->lock);
}

static void on_done(ls_task *task)
{
    struct submission *submission = LS_OWNER(task, struct submission, done_task);
    ls_cancel(&submission->check_task);
    job_publish(submission->job);
}

/* A queued job has no thread to detect its cancellation or timeout, so this task polls for both. */
static void check_queued_job(ls_task *task)
{
    struct submission *submission = LS_OWNER(task, struct submission, check_task);
    struct simulator_pool *pool = submission->pool;
    ls_stop_kind stop = submission->job->registration.is_cancelled ? LS_STOP_CANCELLED
                        : uv_hrtime() >= submission->deadline_ns   ? LS_STOP_DEADLINE
                                                                   : LS_STOP_NONE;
    uv_mutex_lock(&pool->lock);
    bool is_queued = !ls_list_is_empty(&submission->link);
    if (is_queued && !stop && (!pool->thread_count || ls_set_alarm(task, CHECK_INTERVAL_MS)))
        stop = LS_STOP_MEMORY;
    if (is_queued && stop) {
        ls_list_remove(&submission->link);
        pool->queued_count--;
    }
    uv_mutex_unlock(&pool->lock);
    if (is_queued && stop) {
        job_conclude(submission->job, (ls_stop){.kind = stop});
        job_publish(submission->job);
    }
}

void simulator_pool_submit(struct simulator_pool *pool, struct job *job)
{
    ls_loop *loop = job->runner->loop;
    job_set_loop(job, loop);
    struct submission *submission = ls_arena_alloc(&job->arena, sizeof *submission);
    if (!submission) {
        job_conclude(job, (ls_stop){.kind = LS_STOP_MEMORY});
        job_publish(job);
        return;
    }
    *submission = (struct submission){
        pool, job, .deadline_ns = uv_hrtime() + job->result.settings->deadline_ms * LS_NS_PER_MS};
    ls_task_init(&submission->check_task, ls_loop_scope(loop), check_queued_job);
    ls_task_init(&submission->done_task, ls_loop_scope(loop), on_done);
    uv_mutex_lock(&pool->lock);
    ls_list_append(&pool->queue, &submission->link);
    if (++pool->queued_count > pool->idle_count && pool->thread_count < pool->max_threads &&
        uv_thread_create(&pool->threads[pool->thread_count], run_simulator_thread, pool) == 0)
        pool->thread_count++;
    uv_cond_signal(&pool->has_job);
    uv_mutex_unlock(&pool->lock);
    check_queued_job(&submission->check_task);
}

struct simulator_pool *simulator_pool_new(unsigned max_threads)
{
    struct simulator_pool *pool = calloc(1, sizeof *pool + max_threads * sizeof(uv_thread_t));
    if (!pool || uv_mutex_init(&pool->lock) || uv_cond_init(&pool->has_job)) {
        free(pool);
        return NULL;
    }
    pool->max_threads = max_threads;
    ls_list_init(&pool->queue);
    return pool;
}

void simulator_pool_free(struct simulator_pool *pool)
{
    if (!pool)
        return;
    uv_mutex_lock(&pool->lock);
    pool->is_closing = true;
    uv_cond_broadcast(&pool->has_job);
    uv_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        uv_thread_join(&pool->threads[i]);
    uv_cond_destroy(&pool->has_job);
    uv_mutex_destroy(&pool->lock);
    free(pool);
}

#include "core/pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "core/mailbox.h"
#include "core/metrics.h"
#include "core/oracle.h"
#include "core/timing.h"

struct ls_pool_thread {
    uv_thread_t id;
};

/* Returns true if the caller must signal `has_work`. Requires the mailbox lock. One thread is woken
 * at a time, and it wakes the next if the queue is still not empty. So a burst costs the loop one
 * wake-up, and no work waits while a thread is idle. */
static bool claim_wakeup(ls_pool *pool)
{
    if (pool->is_waking || pool->idle_count == 0 || ls_list_is_empty(&pool->queue))
        return false;
    return pool->is_waking = true;
}

void ls_pool_record_start(ls_loop *loop, ls_work *work, uint64_t now_ns)
{
    ls_queue_metrics *metrics = &loop->metrics.queues[LS_QUEUE_THREAD_POOL];
    __atomic_store_n(&work->started_ns, now_ns > work->queued_ns ? now_ns : work->queued_ns,
                     __ATOMIC_RELEASE);
    ls_metrics_adjust_depth(loop, LS_QUEUE_THREAD_POOL, -1);
    ls_counter_add(&metrics->total, 1);
    ls_histogram_record(&metrics->delay, work->started_ns - work->queued_ns);
    ls_metrics_update_pool_full_time(loop, work->started_ns);
    ls_counter_add(&loop->metrics.pool_busy, 1);
}

void ls_pool_record_end(ls_loop *loop, const ls_work *work)
{
    ls_metrics_update_pool_full_time(loop, work->finished_ns);
    ls_counter_add(&loop->metrics.pool_busy, (uint64_t)-1);
    ls_counter_add(&loop->metrics.queues[LS_QUEUE_THREAD_POOL].run_ns,
                   work->finished_ns - work->started_ns);
}

static void run_pool_thread(void *data)
{
    ls_loop *loop = data;
    ls_pool *pool = &loop->pool;
    uv_mutex_t *lock = &loop->mailbox.lock;
    /* With SCHED_BATCH, a woken pool thread does not preempt the loop's thread. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){});
    pthread_setname_np(pthread_self(), "pool");

    uv_mutex_lock(lock);
    unsigned thread_index = pool->next_thread_index++;
    for (uint64_t now = ls_timing_read_clock(loop); !pool->is_closing;) {
        if (ls_list_is_empty(&pool->queue)) {
            pool->idle_count++;
            uv_cond_wait(&pool->has_work, lock);
            pool->idle_count--;
            pool->is_waking = false;
            now = ls_timing_read_clock(loop);
            continue;
        }
        ls_work *work = LS_OWNER(pool->queue.next, ls_work, link);
        ls_list_remove(&work->link);
        ls_pool_record_start(loop, work, now);
        bool should_signal = claim_wakeup(pool);
        uv_mutex_unlock(lock);
        if (should_signal)
            uv_cond_signal(&pool->has_work);
        work->thread_index = thread_index;
        work->run(work);
        work->finished_ns = now = ls_timing_read_clock(loop);
        uv_mutex_lock(lock);
        ls_pool_record_end(loop, work);
        ls_metrics_adjust_depth(loop, LS_QUEUE_IO, 1);
        ls_list_append(&loop->mailbox.results, &work->link);
        if (ls_mailbox_mark_pending(&loop->mailbox)) {
            uv_mutex_unlock(lock);
            uv_async_send(&loop->mailbox.wakeup_async);
            now = ls_timing_read_clock(loop);
            uv_mutex_lock(lock);
        }
    }
    uv_mutex_unlock(lock);
}

static int start_threads(ls_loop *loop)
{
    ls_pool *pool = &loop->pool;
    if (!pool->threads)
        pool->threads = calloc(loop->options.pool_size, sizeof *pool->threads);
    if (!pool->threads)
        return -ENOMEM;
    for (; pool->started_count < loop->options.pool_size; pool->started_count++) {
        int error = uv_thread_create(&pool->threads[pool->started_count].id, run_pool_thread, loop);
        if (error)
            return error;
    }
    return 0;
}

int ls_pool_init(ls_pool *pool)
{
    ls_list_init(&pool->queue);
    int error = uv_cond_init(&pool->has_work);
    return error ? error : uv_cond_init(&pool->has_cancel);
}

void ls_pool_close(ls_loop *loop)
{
    ls_pool *pool = &loop->pool;
    uv_mutex_lock(&loop->mailbox.lock);
    pool->is_closing = true;
    uv_cond_broadcast(&pool->has_work);
    uv_cond_broadcast(&pool->has_cancel);
    uv_mutex_unlock(&loop->mailbox.lock);
    for (unsigned i = 0; i < pool->started_count; i++)
        uv_thread_join(&pool->threads[i].id);
    free(pool->threads);
    uv_cond_destroy(&pool->has_work);
    uv_cond_destroy(&pool->has_cancel);
}

int ls_pool_submit_work(ls_loop *loop, ls_work *work)
{
    ls_pool *pool = &loop->pool;
    int error = pool->started_count < loop->options.pool_size ? start_threads(loop) : 0;
    if (error)
        return error;
    pool->outstanding++;
    uv_mutex_lock(&loop->mailbox.lock);
    ls_list_append(&pool->queue, &work->link);
    ls_metrics_adjust_depth(loop, LS_QUEUE_THREAD_POOL, 1);
    bool should_signal = claim_wakeup(pool);
    uv_mutex_unlock(&loop->mailbox.lock);
    if (should_signal)
        uv_cond_signal(&pool->has_work);
    return 0;
}

bool ls_pool_cancel_work(ls_loop *loop, ls_work *work)
{
    uv_mutex_lock(&loop->mailbox.lock);
    bool is_queued = work->started_ns == 0;
    if (is_queued) {
        ls_list_remove(&work->link);
        ls_metrics_adjust_depth(loop, LS_QUEUE_THREAD_POOL, -1);
        loop->pool.outstanding--;
    } else {
        __atomic_store_n(&work->cancelled, true, __ATOMIC_RELAXED);
        uv_cond_broadcast(&loop->pool.has_cancel);
    }
    uv_mutex_unlock(&loop->mailbox.lock);
    return is_queued;
}

bool ls_work_is_cancelled(const ls_work *work)
{
    /* Simulated work runs on the loop's thread, which therefore cannot set `cancelled`
     * meanwhile. */
    const ls_scope *scope = work->task->scope;
    return __atomic_load_n(&work->cancelled, __ATOMIC_RELAXED) ||
           (scope->loop->simulation && ls_scope_must_stop(scope));
}

void ls_work_sleep(ls_work *work, uint64_t ns)
{
    ls_loop *loop = work->task->scope->loop;
    if (loop->simulation) {
        work->simulated->min_duration_ns += ns;
        return;
    }
    uint64_t start_ns = uv_hrtime();
    uv_mutex_lock(&loop->mailbox.lock);
    for (uint64_t slept_ns = 0;
         slept_ns < ns && !ls_work_is_cancelled(work) && !loop->pool.is_closing;) {
        uint64_t max_wait_ns = 3600 * LS_NS_PER_S; /* A longer timeout could overflow in libuv. */
        uv_cond_timedwait(&loop->pool.has_cancel, &loop->mailbox.lock,
                          ns - slept_ns < max_wait_ns ? ns - slept_ns : max_wait_ns);
        slept_ns = uv_hrtime() - start_ns;
    }
    uv_mutex_unlock(&loop->mailbox.lock);
}

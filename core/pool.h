/* These functions manage the pool's threads and its work queue. */
#pragma once

#include "core/state.h"

int ls_pool_init(ls_pool *pool);

/* Joins the threads, which waits for the running work. */
void ls_pool_close(ls_loop *loop);

/* These two implement ls_backend. Cancelled work is dequeued only if it has not started. */
int ls_pool_submit_work(ls_loop *loop, ls_work *work);
bool ls_pool_cancel_work(ls_loop *loop, ls_work *work);

/* These update the metrics when `work` starts on a thread at `now_ns`, and when it ends at its
 * `finished_ns`. */
void ls_pool_record_start(ls_loop *loop, ls_work *work, uint64_t now_ns);
void ls_pool_record_end(ls_loop *loop, const ls_work *work);

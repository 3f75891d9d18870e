/* These functions record the loop's metrics. */
#pragma once

#include "core/state.h"

/* Attributes time to `state`, a phase or LS_STATE_IDLE, starting at the loop's cached time. */
void ls_timeline_switch_state(ls_loop *loop, unsigned state);

/* Ends the span since the last poll, and attributes subsequent time to `state`. */
void ls_timeline_record_poll(ls_loop *loop, unsigned state);

/* Updates `pool_full_ns` up to `now_ns`. Call it with the mailbox lock held, before the number of
 * busy threads changes. */
void ls_metrics_update_pool_full_time(ls_loop *loop, uint64_t now_ns);

/* Adds `change`, which is 1 or -1, to the depth of `queue`. */
static inline void ls_metrics_adjust_depth(ls_loop *loop, ls_queue queue, int change)
{
    ls_queue_metrics *metrics = &loop->metrics.queues[queue];
    uint64_t depth;
    if (queue == LS_QUEUE_IO) { /* Pool threads also increment this depth. */
        depth = __atomic_add_fetch(&metrics->depth, (uint64_t)change, __ATOMIC_RELAXED);
    } else {
        depth = __atomic_load_n(&metrics->depth, __ATOMIC_RELAXED) + (uint64_t)change;
        __atomic_store_n(&metrics->depth, depth, __ATOMIC_RELAXED);
    }
    if (change > 0 && depth > __atomic_load_n(&metrics->peak, __ATOMIC_RELAXED))
        __atomic_store_n(&metrics->peak, depth, __ATOMIC_RELAXED);
}

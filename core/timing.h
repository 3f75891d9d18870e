/* These functions read the clock and charge time to callbacks. Time is charged in slices: one clock
 * read ends a callback's slice and starts the next, so timing costs one read for each callback. */
#pragma once

#include "core/state.h"

/* Returns the loop's clock time without updating the cached time. This function is thread-safe. */
uint64_t ls_timing_read_clock(const ls_loop *loop);

/* Records how long `task` has waited in `queue` since it became ready. */
void ls_timing_record_delay(ls_loop *loop, const ls_task *task, ls_queue queue);

/* Returns the CPU time of the loop's thread. This function is thread-safe. */
uint64_t ls_timing_read_cpu_clock(const ls_loop *loop);

/* Returns a recent value of the thread's CPU time. Most calls avoid the system call. */
uint64_t ls_timing_get_cached_cpu_ns(ls_loop *loop);

/* Starts a time slice at the cached time, and publishes `scope` and `queue_id` as running. */
void ls_timing_begin_slice(ls_loop *loop, ls_scope *scope, unsigned queue_id);

/* Charges the slice to `scope`, and to the queue if `queue_id` is an ls_queue. Reports the slice if
 * it was slow, and returns its duration. */
uint64_t ls_timing_end_slice(ls_loop *loop, ls_scope *scope, unsigned queue_id);

/* Ends `span` at the cached time and passes it to `report`, unless that is NULL. `cpu_ns` is the
 * thread's CPU time at the start of the span. */
[[gnu::cold]] void ls_timing_report_slow(ls_loop *loop,
                                         void (*report)(void *data, const ls_slow_span *slow),
                                         ls_slow_span span, uint64_t cpu_ns);

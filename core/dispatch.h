/* Every phase runs its callbacks through these functions. */
#pragma once

#include "core/state.h"

/* Runs `task` as the loop's current callback, times it, and then drains the nextTicks and
 * microtasks. `task` is either in a queue, or unscheduled if it represents a libuv event. */
void ls_dispatch_task(ls_loop *loop, ls_task *task);

/* Dispatches the tasks that are in `queue` on entry. Tasks added later wait for the next batch. */
void ls_dispatch_batch(ls_loop *loop, ls_link *queue);

/* Dispatches the `timers` that are due at the loop's cached time. */
void ls_dispatch_due_timers(ls_loop *loop, ls_timers *timers);

/* Like ls_dispatch_batch, but tasks that have not started by `end_ns` stay at the head of
 * `queue`. */
void ls_dispatch_until(ls_loop *loop, ls_link *queue, uint64_t end_ns);

/* These task functions are internal to the dispatcher. */
#pragma once

#include "core/state.h"

/* Removes `task` from its queue and its scope, if it is scheduled. Its work, if any, must have left
 * the pool. */
void ls_task_detach(ls_loop *loop, ls_task *task);

/* Like ls_task_detach, for a nextTick or a microtask, which is not in its scope's `tasks` list. */
void ls_task_detach_from_drain(ls_loop *loop, ls_task *task);

/* Records `task` as the running task, and publishes its label to other threads. */
void ls_task_set_running(ls_loop *loop, ls_task *task);

/* Records `task` as the running task, and calls its callback. */
void ls_task_run_callback(ls_loop *loop, ls_task *task);

/* Rearms the interval `task`, which has just run, for one period after `start_ns`. Returns false on
 * allocation failure. */
bool ls_task_rearm_interval(ls_loop *loop, ls_task *task, uint64_t start_ns);

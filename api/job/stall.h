/* Detects a stall in progress: a loop that has not polled for at least --slow-ms. Any thread may
 * call these functions. */
#pragma once

#include "api/job/runner.h"

/* Returns the duration of the current stall of `runner`, or 0 if it is not stalled. */
uint64_t stall_get_duration_ns(struct runner *runner);

/* Fills `stall` with the current stall of `runner`. Returns false if it is not stalled. `loop` is
 * the calling thread's. */
bool stall_describe_current(struct runner *runner, ls_loop *loop, struct stall *stall);

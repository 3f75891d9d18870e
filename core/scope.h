/* These scope functions are internal to the loop. */
#pragma once

#include "core/state.h"

void ls_scope_init(ls_scope *scope, ls_loop *loop, const ls_scope_options *options);

/* Enforces cancellation, the deadline and the block limit at the loop's cached time. Returns false
 * if `scope` is stopped. */
bool ls_scope_enforce_limits(ls_scope *scope);

/* Runs the remaining cleanups in LIFO order. */
void ls_scope_run_cleanups(ls_scope *scope);

/* Returns how long `scope` has blocked the loop in this tick, excluding the current time slice. */
static inline uint64_t ls_scope_get_blocked_ns(const ls_scope *scope)
{
    return scope->blocked_tick == scope->loop->metrics.ticks ? scope->blocked_ns : 0;
}

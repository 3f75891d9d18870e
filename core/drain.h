#pragma once

#include "core/state.h"

/* Runs all nextTicks and microtasks, reports unhandled rejections, and ends finished scopes. */
void ls_drain_queues(ls_loop *loop);

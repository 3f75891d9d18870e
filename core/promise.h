#pragma once

#include "core/state.h"

/* Stops the scope of each promise that is rejected and still has no handler. */
void ls_promise_report_rejections(ls_loop *loop);

/* Reports a script's unhandled rejections, and those that it handles after they were reported.
 *
 * As in Node.js, reports come in batches, each at the end of a drain. A batch first reports the
 * rejections that were handled late, and then all that are unhandled at that time. No nextTick or
 * microtask runs until the batch ends. */
#pragma once

#include "api/script/instance/script.h"

void rejections_open(struct rejections *rejections, ls_scope *scope);
void rejections_close(struct rejections *rejections);

JSHostPromiseRejectionTracker track_rejection;

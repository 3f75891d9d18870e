/* libloopscope is an event loop that orders callbacks as Node.js does, and records its own metrics.
 *
 * A loop and all of its objects belong to one thread, unless a function is documented as
 * thread-safe. Functions that return int return 0 on success or a negative errno value. */
#pragma once

#include <loopscope/arena.h>
#include <loopscope/figures.h>
#include <loopscope/file.h>
#include <loopscope/histogram.h>
#include <loopscope/list.h>
#include <loopscope/loop.h>
#include <loopscope/memory.h>
#include <loopscope/pool.h>
#include <loopscope/promise.h>
#include <loopscope/scope.h>
#include <loopscope/stream.h>
#include <loopscope/task.h>
#include <loopscope/watch.h>

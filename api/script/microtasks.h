/* Runs the engine's microtasks as tasks of the core. */
#pragma once

#include "api/script/instance/script.h"

/* The `on_job` callback of a script's `struct engine_callbacks`. */
void on_microtask_queued(JSContext *context);

/* Promises and async functions. */
#pragma once

#include "api/steps/plan.h"

step_runner run_promise, run_await;
promise_factory make_chain_promise, make_async_promise;

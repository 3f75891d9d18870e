/* Ops that run synchronously. */
#pragma once

#include "api/steps/plan.h"

step_runner run_lines, run_busy, run_repeat, run_throw, run_choose, run_respond;

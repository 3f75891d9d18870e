/* A fixture with a loop and its memory budget. The teardown asserts that no memory is still
 * charged. */
#pragma once

#include <loopscope.h>

#include "tests/core/unit.h"

#define BUDGET_TEST(test) cmocka_unit_test_setup_teardown(test, open_budget, close_budget)

extern ls_budget test_budget;
extern ls_loop *test_loop;

int open_budget(void **state);
int close_budget(void **state);

#include "tests/api/budget_fixture.h"

ls_budget test_budget;
ls_loop *test_loop;

int open_budget(void **)
{
    test_budget = (ls_budget){.limit = (size_t)64 * 1024 * 1024};
    test_loop = ls_loop_new(&(ls_loop_options){.budget = &test_budget});
    return test_loop ? 0 : -1;
}

int close_budget(void **)
{
    ls_loop_free(test_loop);
    assert_int_equal(ls_budget_get_used(&test_budget), 0);
    return 0;
}

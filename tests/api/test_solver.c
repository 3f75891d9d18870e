/* Compares the solver with an exhaustive search, on seeded random problems. */
#include "api/explore/solver.h"
#include "tests/api/budget_fixture.h"

enum {
    VARIABLE_COUNT = 6,
    MAX_CONSTRAINTS = 16,
    LIMIT_MS = 3,
    FREE_DELAY_MS = 3,
    INFEASIBLE = 1000
};

struct constraint {
    uint32_t from, to;
    int64_t min_distance_ms;
};

/* The constraint at index N defines time variable N + 1. A variable that is not lossy may be
 * delayed by up to FREE_DELAY_MS at no cost. */
struct problem {
    struct constraint constraints[MAX_CONSTRAINTS + 2 * VARIABLE_COUNT];
    size_t count;
    bool is_lossy[VARIABLE_COUNT];
};

/* Returns the time that `times_ms` loses, or INFEASIBLE if it violates a constraint or LIMIT_MS. */
static int64_t compute_loss(const struct problem *problem, const int64_t *times_ms)
{
    int64_t lost_ms = 0;
    for (size_t i = 0; i < problem->count; i++) {
        const struct constraint *constraint = &problem->constraints[i];
        int64_t slack =
            times_ms[constraint->to] - times_ms[constraint->from] - constraint->min_distance_ms;
        if (slack < 0)
            return INFEASIBLE;
        lost_ms += i + 1 < VARIABLE_COUNT && problem->is_lossy[i + 1] ? slack : 0;
    }
    return lost_ms <= LIMIT_MS ? lost_ms : INFEASIBLE;
}

static int64_t find_min_loss(const struct problem *problem, int64_t *times_ms, uint32_t variable)
{
    if (variable == VARIABLE_COUNT)
        return compute_loss(problem, times_ms);
    const struct constraint *definition = &problem->constraints[variable - 1];
    int64_t min_loss = INFEASIBLE;
    for (int64_t delay_ms = 0; delay_ms <= LIMIT_MS; delay_ms++) {
        times_ms[variable] = times_ms[definition->from] + definition->min_distance_ms + delay_ms;
        int64_t loss = find_min_loss(problem, times_ms, variable + 1);
        min_loss = loss < min_loss ? loss : min_loss;
    }
    return min_loss;
}

static void add_variables(struct solver *solver, struct problem *problem, uint64_t *seed)
{
    for (uint32_t variable = 1; variable < VARIABLE_COUNT; variable++) {
        struct constraint constraint = {(uint32_t)generate_random_below(seed, variable), variable,
                                        (int64_t)generate_random_below(seed, 3)};
        problem->constraints[problem->count++] = constraint;
        problem->is_lossy[variable] = generate_random_below(seed, 4) > 0;
        solver_add_variable(solver, constraint.from, constraint.min_distance_ms,
                            problem->is_lossy[variable]);
    }
    for (uint32_t variable = 1; variable < VARIABLE_COUNT; variable++) {
        const struct constraint *definition = &problem->constraints[variable - 1];
        struct constraint bound = {variable, definition->from,
                                   -definition->min_distance_ms - FREE_DELAY_MS};
        problem->constraints[problem->count++] = bound;
        assert_true(solver_add_constraint(solver, bound.from, bound.to, bound.min_distance_ms));
    }
}

TEST(the_solver_finds_a_minimum_loss_solution_if_and_only_if_one_exists)
{
    struct buffer empty = {.loop = test_loop};
    struct solver solver = {empty, empty, empty, empty, .visited = empty};
    unsigned counts[2] = {};
    for (uint64_t seed = 1, iteration = 0; iteration < 300; iteration++) {
        struct problem problem = {};
        solver_reset(&solver, LIMIT_MS);
        add_variables(&solver, &problem, &seed);
        for (size_t i = 0; i < MAX_CONSTRAINTS; i++) {
            struct constraint constraint = {(uint32_t)generate_random_below(&seed, VARIABLE_COUNT),
                                            (uint32_t)generate_random_below(&seed, VARIABLE_COUNT),
                                            (int64_t)generate_random_below(&seed, 7) - 3};
            problem.constraints[problem.count++] = constraint;
            int64_t times_ms[VARIABLE_COUNT] = {};
            int64_t min_loss = find_min_loss(&problem, times_ms, 1);
            struct solver_checkpoint checkpoint = solver_save_checkpoint(&solver);
            bool is_feasible = solver_add_constraint(&solver, constraint.from, constraint.to,
                                                     constraint.min_distance_ms);
            assert_int_equal(is_feasible, min_loss != INFEASIBLE);
            counts[is_feasible]++;
            if (!is_feasible || generate_random_below(&seed, 3) == 0) {
                solver_restore_checkpoint(&solver, checkpoint);
                problem.count--;
                min_loss = find_min_loss(&problem, times_ms, 1);
            }
            for (uint32_t variable = 0; variable < VARIABLE_COUNT; variable++)
                times_ms[variable] = solver_get_time(&solver, variable);
            assert_int_equal(compute_loss(&problem, times_ms), min_loss);
        }
    }
    assert_true(counts[0] > 500 && counts[1] > 500);
    solver_free(&solver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(the_solver_finds_a_minimum_loss_solution_if_and_only_if_one_exists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Assigns values to a run's time variables that satisfy the given constraints and minimize the
 * cost, which is the total injected delay.
 *
 * Each constraint is a lower bound on the difference of two variables, and the cost is a sum of
 * such differences. That is the dual of a minimum-cost flow problem. The solver keeps both the
 * times and the flow optimal as constraints are added, so a new constraint takes about one
 * shortest-path search for each millisecond that it adds to the cost. */
#pragma once

#include "api/support/buffer.h"

/* Set each buffer's `loop` and `account`, and zero the rest. */
struct solver {
    struct buffer nodes, edges, undo_log, queue, visited;
    int64_t cost_ms, limit_ms;
    uint32_t search_id;
};

/* A state that solver_restore_checkpoint can restore. */
struct solver_checkpoint {
    size_t edges, undo_log;
    int64_t cost_ms;
};

/* Removes all constraints and all variables except variable 0. `limit_ms` is the maximum cost. */
void solver_reset(struct solver *solver, int64_t limit_ms);
void solver_free(struct solver *solver);

/* Returns whether an allocation has failed. The solver then adds nothing and finds no solution. */
bool solver_has_failed(const struct solver *solver);

/* Adds a variable that is at least `offset_ms` after `from`. If `has_cost` is true, any excess over
 * `offset_ms` counts as cost. */
void solver_add_variable(struct solver *solver, uint32_t from, int64_t offset_ms, bool has_cost);

/* Constrains `to` to be at least `offset_ms` after `from`. Returns false if that is infeasible
 * within `limit_ms`. The caller must then restore a checkpoint. */
bool solver_add_constraint(struct solver *solver, uint32_t from, uint32_t to, int64_t offset_ms);

/* Adds 1 ms to the cost, independently of any variable. Fails as solver_add_constraint does. */
bool solver_increment_cost(struct solver *solver);

/* Returns the value of `time_variable`, relative to variable 0. */
int64_t solver_get_time(const struct solver *solver, uint32_t time_variable);

/* No variable may be added between saving and restoring a checkpoint. */
struct solver_checkpoint solver_save_checkpoint(const struct solver *solver);
void solver_restore_checkpoint(struct solver *solver, struct solver_checkpoint checkpoint);

/* Finds the branches of a path. A branch makes the same decisions as the path up to some step, and
 * a different decision at that step. Every other path within the bounds starts with exactly one
 * branch. */
#pragma once

#include "api/explore/simulation_run.h"
#include "api/explore/solver.h"

/* A schedule to run. Its own branches start at `first_branch_step`. */
struct branch {
    struct schedule schedule;
    uint32_t first_branch_step;
    uint64_t hash;          /* The expected hash of the path at `first_branch_step`. */
    struct subject subject; /* The subject of the decision that differs. */
    uint32_t injected_ms;
    /* A sample represents all values of a clock reading that need an injected delay from
     * `min_injected_ms` to `injected_ms`. In any other branch, the two fields are equal. */
    uint32_t min_injected_ms;
    bool is_sample;
};

struct branch_finder;

/* Returns false to stop find_branches. */
typedef bool branch_callback(struct branch_finder *finder, const struct branch *branch);

struct branch_finder {
    struct simulation_run *run;
    branch_callback *on_branch;
    /* If true, a clock reading yields only a few samples, whose injected delay exceeds the job's
     * jitter. */
    bool samples_readings;
    struct solver solver;
    struct buffer deviations;
};

void branch_finder_init(struct branch_finder *finder, struct simulation_run *run,
                        branch_callback *on_branch);
void branch_finder_free(struct branch_finder *finder);

/* Calls `on_branch` for each branch of the last run's path that starts at `first_step` or later and
 * injects at most `limit_ms` of delay. Returns false if it stopped early. */
bool find_branches(struct branch_finder *finder, uint32_t first_step, uint32_t limit_ms);

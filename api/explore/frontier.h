/* Lists of branches that have not been run yet. Their memory is charged to `run->owner`. */
#pragma once

#include "api/explore/branches.h"

struct frontier_entry {
    ls_link link;
    struct branch branch;
    struct deviation deviations[];
};

/* Appends a copy of `branch` to `list`. Returns false on allocation failure. */
bool frontier_append(struct simulation_run *run, ls_link *list, const struct branch *branch);

/* Removes the entry of `link` from its list, and returns it. Free it with frontier_free_entry. */
struct frontier_entry *frontier_remove(ls_link *link);
void frontier_free_entry(struct simulation_run *run, struct frontier_entry *entry);

void frontier_clear(struct simulation_run *run, ls_link *list);

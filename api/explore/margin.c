/* The search is repeated with MAX_MARGIN_MS as its jitter, and with the branches in ascending order
 * of injected delay. A branch never injects less than its parent, so the first new outcome has the
 * shortest stall. */
#include "api/explore/margin.h"

#include "api/explore/frontier.h"
#include "api/explore/minimize.h"
#include "api/explore/outcomes.h"
#include "api/explore/run_lifecycle.h"

enum { EXTRA_RUNS = 256 };

struct margin_search {
    struct branch_finder finder;
    struct simulation_run *run;
    struct exploration_result *exploration;
    uint64_t remaining_runs;
    size_t entry_count;
    uint32_t limit_ms;                 /* Branches that inject more are discarded. */
    bool has_dropped;                  /* True if a branch at `limit_ms` was discarded. */
    ls_link queues[MAX_MARGIN_MS + 1]; /* Indexed by `min_injected_ms`. */
};

/* Queues `branch`, and keeps only the `remaining_runs` branches with the least injected delay. */
static bool queue_branch(struct branch_finder *finder, const struct branch *branch)
{
    struct margin_search *search = LS_OWNER(finder, struct margin_search, finder);
    if (branch->min_injected_ms > search->limit_ms)
        return true;
    if (!frontier_append(search->run, &search->queues[branch->min_injected_ms], branch))
        return false;
    if (++search->entry_count > search->remaining_runs) {
        while (ls_list_is_empty(&search->queues[search->limit_ms]))
            search->limit_ms--;
        frontier_free_entry(search->run, frontier_remove(search->queues[search->limit_ms].prev));
        search->entry_count--;
        search->has_dropped = true;
    }
    return !simulation_run_get_interruption(search->run);
}

static bool has_new_outcome(const struct margin_search *search, const struct job *job)
{
    const struct outcome *existing = find_outcome(search->exploration, hash_outcome(job));
    return !existing || existing->has_other_seed;
}

/* Returns the index of the deviation that injects the longest delay. */
static uint32_t find_longest_stall(struct schedule schedule)
{
    uint32_t longest = 0;
    for (uint32_t i = 0; i < schedule.count; i++) {
        if (get_injected_ms(&schedule.deviations[i]) >
            get_injected_ms(&schedule.deviations[longest]))
            longest = i;
    }
    return longest;
}

/* Bisects the longest stall of `entry`, a sample that produced a new outcome, and queues the
 * result. */
static bool refine_sample(struct margin_search *search, struct frontier_entry *entry)
{
    struct branch *branch = &entry->branch;
    uint32_t *stall_ms = &entry->deviations[find_longest_stall(branch->schedule)].value;
    uint32_t other_ms = branch->injected_ms - *stall_ms;
    uint32_t low_ms = branch->min_injected_ms > other_ms ? branch->min_injected_ms - other_ms : 1;
    uint32_t high_ms = *stall_ms;
    while (low_ms < high_ms) {
        *stall_ms = (low_ms + high_ms) / 2;
        struct job *job =
            simulation_run_execute_new_job(search->run, branch->schedule, RUN_AND_RECORD);
        if (!job)
            return false;
        if (has_new_outcome(search, job))
            high_ms = *stall_ms;
        else
            low_ms = *stall_ms + 1;
        job_release(job, search->run->runner.loop);
    }
    *stall_ms = high_ms;
    branch->injected_ms = branch->min_injected_ms = other_ms + high_ms;
    search->remaining_runs++;
    return queue_branch(&search->finder, branch);
}

static void save_margin(struct margin_search *search, const struct job *job, uint32_t stall_ms)
{
    struct simulation_run *run = search->run;
    struct margin *margin = &search->exploration->margin;
    char location[LOCATION_SIZE];
    uint32_t longest = find_longest_stall(simulation_run_get_schedule(run));
    if (!stall_ms || run->details.failed || !capture_outcome(&margin->outcome, run, job))
        return;
    *result_write_location(location, &job->result,
                           ARRAY_ITEMS(run->details, struct deviation_detail)[longest].label) =
        '\0';
    margin->location = arena_copy_text(&run->owner->arena, text_from_string(location));
    margin->stall_ms = margin->location ? stall_ms : 0;
    minimize_schedule(run, &margin->outcome);
}

/* Returns false if the search ends with this entry. */
static bool run_entry(struct margin_search *search, struct frontier_entry *entry)
{
    struct simulation_run *run = search->run;
    const struct branch *branch = &entry->branch;
    struct job *job = simulation_run_execute_new_job(run, branch->schedule, RUN_AND_RECORD);
    if (!job)
        return false;
    bool should_continue = false;
    if (!has_new_outcome(search, job))
        should_continue =
            branch->is_sample ||
            find_branches(&search->finder, branch->first_branch_step, search->limit_ms);
    else if (branch->min_injected_ms < branch->injected_ms)
        should_continue = refine_sample(search, entry);
    else
        save_margin(search, job, branch->injected_ms);
    job_release(job, run->runner.loop);
    return should_continue;
}

/* Returns the shortest stall for which some branch was not run, or a value above MAX_MARGIN_MS. */
static uint32_t run_queues(struct margin_search *search)
{
    uint32_t ms = 0;
    for (; ms <= MAX_MARGIN_MS; ms++) {
        while (!ls_list_is_empty(&search->queues[ms])) {
            struct frontier_entry *entry = frontier_remove(search->queues[ms].next);
            search->entry_count--;
            search->remaining_runs--;
            bool should_continue = run_entry(search, entry);
            frontier_free_entry(search->run, entry);
            if (!should_continue)
                return ms;
        }
        if (search->has_dropped && ms == search->limit_ms)
            break;
    }
    return ms;
}

void find_margin(struct simulation_run *run, uint64_t deadline_ns)
{
    struct exploration_result *exploration = run->owner->result.exploration;
    const struct settings *settings = run->owner->result.settings;
    struct margin_search search = {.run = run,
                                   .exploration = exploration,
                                   .remaining_runs = 2 * exploration->run_count + EXTRA_RUNS,
                                   .limit_ms = MAX_MARGIN_MS};
    branch_finder_init(&search.finder, run, queue_branch);
    search.finder.samples_readings = true;
    for (size_t i = 0; i < COUNT_OF(search.queues); i++)
        ls_list_init(&search.queues[i]);
    run->jitter_ms = MAX_MARGIN_MS;
    run->deadline_ns = deadline_ns < run->deadline_ns ? deadline_ns : run->deadline_ns;
    struct branch root = {.schedule = {.io_ms = settings->clock.io_ms, .seed = settings->seed}};
    uint32_t unsearched_ms = queue_branch(&search.finder, &root) ? run_queues(&search) : 0;
    exploration->margin.searched_ms =
        unsearched_ms > settings->clock.jitter_ms + 1 ? unsearched_ms - 1 : 0;
    for (size_t i = 0; i < COUNT_OF(search.queues); i++)
        frontier_clear(run, &search.queues[i]);
    branch_finder_free(&search.finder);
}

#include "api/explore/search.h"

#include "api/explore/frontier.h"
#include "api/explore/margin.h"
#include "api/explore/minimize.h"
#include "api/explore/outcomes.h"
#include "api/explore/run_lifecycle.h"

enum {
    /* Up to this many branches are run in FIFO order, which tries schedules with few deviations
     * first. Beyond it the order is LIFO, which limits further growth to the branches of one
     * path. */
    MAX_FIFO_ENTRIES = 16384,
    OTHER_SEED_COUNT = 10,
    RUNS_PER_OTHER_SEED = 8,
    /* The margin search may take this long, or this multiple of the search's duration if that is
     * longer. */
    MIN_MARGIN_TIME_MS = 2000,
    MARGIN_TIME_FACTOR = 4,
};

struct search {
    struct branch_finder finder;
    struct simulation_run *run;
    struct exploration_result *exploration;
    const struct settings *settings;
    search_progress *on_progress;
    ls_link frontier;
    size_t frontier_length;
    uint64_t run_limit; /* The value of `exploration->runs` at which the current seed stops. */
    bool has_drawn;     /* True if some run drew random numbers. */
    bool is_timed;      /* True if a stall could have affected some run. */
};

/* Records `reason` unless one is already set. Other seeds are only sampled, so their runs set
 * none. */
static void set_incomplete(struct search *search, enum incomplete_reason reason)
{
    if (!search->exploration->incomplete_reason &&
        search->run->schedule.seed == search->settings->seed)
        search->exploration->incomplete_reason = reason;
}

static bool must_stop(const struct search *search)
{
    enum incomplete_reason reason = search->exploration->incomplete_reason;
    return reason == INCOMPLETE_DEADLINE || reason == INCOMPLETE_MEMORY_LIMIT ||
           reason == INCOMPLETE_CANCELLED ||
           search->exploration->run_count >= search->settings->clock.max_runs;
}

static bool queue_branch(struct branch_finder *finder, const struct branch *branch)
{
    struct search *search = LS_OWNER(finder, struct search, finder);
    simulation_run_add_to_table(search->run, &search->exploration->branch_counts, branch->subject,
                                1, false);
    if (search->exploration->run_count + search->frontier_length >= search->run_limit) {
        set_incomplete(search, INCOMPLETE_RUN_LIMIT);
        return false;
    }
    if (!frontier_append(search->run, &search->frontier, branch))
        return false;
    search->frontier_length++;
    return !simulation_run_get_interruption(search->run);
}

/* Returns the finished job, or NULL on cancellation, timeout or allocation failure. */
static struct job *run_schedule(struct search *search, struct schedule schedule, enum run_mode mode)
{
    if (search->on_progress)
        search->on_progress(search->exploration);
    struct job *job = simulation_run_execute_new_job(search->run, schedule, mode);
    ls_stop_kind interruption = job ? LS_STOP_NONE : simulation_run_get_interruption(search->run);
    if (job)
        search->exploration->run_count++;
    else
        search->exploration->incomplete_reason = interruption == LS_STOP_CANCELLED
                                                     ? INCOMPLETE_CANCELLED
                                                 : interruption ? INCOMPLETE_DEADLINE
                                                                : INCOMPLETE_MEMORY_LIMIT;
    return job;
}

/* Takes ownership of `job`, which is the job of the last run. */
static void collect_outcome(struct search *search, struct job *job)
{
    struct simulation_run *run = search->run;
    struct exploration_result *exploration = search->exploration;
    for (const struct unsupported_call *call = job->result.unsupported; call; call = call->next) {
        if (!unsupported_list_append(&exploration->unsupported, &run->owner->arena, call))
            exploration->incomplete_reason = INCOMPLETE_MEMORY_LIMIT;
    }
    search->has_drawn |= job->result.draw_count > 0;
    search->is_timed |= run->is_timed;
    struct outcome *recorded = record_outcome(exploration, run, job);
    bool is_blocked =
        job->result.verdict == JOB_FAILED && strcmp(job->result.error.code, "blocked") == 0;
    job_release(job, run->runner.loop);
    if (recorded && !is_blocked)
        minimize_schedule(run, recorded);
}

static uint64_t get_hash_before(const struct path *path, uint32_t step_index)
{
    return step_index < ARRAY_COUNT(path->steps, struct path_step)
               ? ARRAY_ITEMS(path->steps, struct path_step)[step_index].hash
               : path->hash;
}

static void run_branch(struct search *search, const struct branch *branch)
{
    struct simulation_run *run = search->run;
    const struct path *path = &run->path;
    struct job *job = run_schedule(search, branch->schedule, RUN_AND_RECORD);
    if (!job)
        return;
    if (path->is_partial)
        set_incomplete(search, INCOMPLETE_SIZE_LIMIT);
    else if (!path->is_truncated &&
             get_hash_before(path, branch->first_branch_step) != branch->hash)
        set_incomplete(search, INCOMPLETE_NONDETERMINISTIC);
    if (!find_branches(&search->finder, branch->first_branch_step, run->jitter_ms))
        set_incomplete(search, simulation_run_get_interruption(run) ? INCOMPLETE_RUN_LIMIT
                                                                    : INCOMPLETE_SIZE_LIMIT);
    collect_outcome(search, job);
}

/* Runs up to `run_count` branches with `seed`. Once the search is known to be incomplete, it leaves
 * half of the job's runs for random schedules. */
static void search_with_seed(struct search *search, int64_t seed, uint64_t run_count)
{
    const struct exploration_result *exploration = search->exploration;
    const struct clock_settings *clock = &search->settings->clock;
    search->run_limit = exploration->run_count + run_count;
    run_branch(search, &(struct branch){.schedule = {.io_ms = clock->io_ms, .seed = seed}});
    while (search->frontier_length && !must_stop(search) &&
           !(exploration->incomplete_reason && exploration->run_count >= clock->max_runs / 2)) {
        bool is_lifo = search->frontier_length-- > MAX_FIFO_ENTRIES;
        struct frontier_entry *entry =
            frontier_remove(is_lifo ? search->frontier.prev : search->frontier.next);
        run_branch(search, &entry->branch);
        frontier_free_entry(search->run, entry);
    }
    frontier_clear(search->run, &search->frontier);
    search->frontier_length = 0;
}

/* A random value can enable a race, so each seed gets several runs, unless several outcomes are
 * already known. */
static void search_with_other_seeds(struct search *search)
{
    struct exploration_result *exploration = search->exploration;
    uint64_t run_count = exploration->outcome_count > 1 ? 1 : RUNS_PER_OTHER_SEED;
    while (exploration->other_seed_count < OTHER_SEED_COUNT && !must_stop(search))
        search_with_seed(search, search->settings->seed + ++exploration->other_seed_count,
                         run_count);
    if (exploration->other_seed_count < OTHER_SEED_COUNT && !exploration->incomplete_reason)
        exploration->incomplete_reason = INCOMPLETE_RUN_LIMIT;
}

static void run_random_schedule(struct search *search)
{
    const struct settings *settings = search->settings;
    search->run->random.state =
        mix_hash(mix_hash((uint64_t)settings->seed, search->exploration->run_count), 0);
    struct schedule schedule = {.io_ms = settings->clock.io_ms, .seed = settings->seed};
    struct job *job = run_schedule(search, schedule, RUN_RANDOM);
    if (job)
        collect_outcome(search, job);
}

/* The margin applies only to a complete search without failures. If outcomes were dropped, a new
 * outcome cannot be distinguished from them. */
static void search_margin(struct search *search, uint64_t start_ns)
{
    struct exploration_result *exploration = search->exploration;
    if (exploration->incomplete_reason || exploration->has_more_outcomes ||
        count_outcomes(exploration).failed || search->settings->clock.jitter_ms >= MAX_MARGIN_MS)
        return;
    if (!search->is_timed) {
        exploration->margin.searched_ms = MAX_MARGIN_MS;
        return;
    }
    uint64_t now_ns = uv_hrtime();
    uint64_t budget_ns = MARGIN_TIME_FACTOR * (now_ns - start_ns);
    uint64_t min_budget_ns = MIN_MARGIN_TIME_MS * LS_NS_PER_MS;
    find_margin(search->run, now_ns + (budget_ns > min_budget_ns ? budget_ns : min_budget_ns));
}

void search_schedules(struct simulation_run *run, search_progress *on_progress)
{
    uint64_t start_ns = uv_hrtime();
    const struct settings *settings = run->owner->result.settings;
    struct exploration_result *exploration = run->owner->result.exploration;
    struct search search = {
        .run = run, .exploration = exploration, .settings = settings, .on_progress = on_progress};
    branch_finder_init(&search.finder, run, queue_branch);
    ls_list_init(&search.frontier);
    run->jitter_ms = settings->clock.jitter_ms;
    search_with_seed(&search, settings->seed, settings->clock.max_runs);
    if (search.has_drawn)
        search_with_other_seeds(&search);
    while (exploration->incomplete_reason && !must_stop(&search))
        run_random_schedule(&search);
    branch_finder_free(&search.finder);
    operation_table_sort(&exploration->branch_counts);
    if (!exploration->incomplete_reason &&
        (exploration->unsupported || count_outcomes(exploration).inconclusive))
        exploration->incomplete_reason = INCOMPLETE_UNSUPPORTED;
    search_margin(&search, start_ns);
}

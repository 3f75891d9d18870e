#include "api/explore/minimize.h"

#include "api/explore/outcomes.h"
#include "api/explore/run_lifecycle.h"

struct minimizer {
    struct simulation_run *run;
    struct outcome *outcome;
    struct buffer current, candidate; /* Both are arrays of struct deviation. */
};

static void copy_last_deviations(struct minimizer *minimizer)
{
    minimizer->current.length = 0;
    append_text(&minimizer->current, buffer_get_text(&minimizer->run->deviations));
}

/* Runs the current schedule without the `count` deviations at index `first`. If the outcome is the
 * same, makes that the current schedule and returns true. */
static bool try_removal(struct minimizer *minimizer, uint32_t first, uint32_t count)
{
    struct simulation_run *run = minimizer->run;
    struct buffer *candidate = &minimizer->candidate;
    const struct deviation *current = ARRAY_ITEMS(minimizer->current, struct deviation);
    candidate->length = 0;
    for (size_t i = 0; i * sizeof *current < minimizer->current.length; i++) {
        if (i < first || i >= first + count)
            append_text(candidate, AS_BYTES(current[i]));
    }
    struct schedule schedule = run->schedule;
    schedule.deviations = ARRAY_ITEMS(*candidate, struct deviation);
    schedule.count = ARRAY_COUNT(*candidate, struct deviation);
    struct job *job = simulation_run_execute_new_job(run, schedule, RUN_AS_REPLAY);
    if (!job)
        return false;
    bool is_same = hash_outcome(job) == minimizer->outcome->hash &&
                   capture_outcome(minimizer->outcome, run, job);
    if (is_same)
        copy_last_deviations(minimizer);
    job_release(job, run->runner.loop);
    return is_same;
}

/* Removes chunks of deviations, and halves the chunk size down to 1. */
void minimize_schedule(struct simulation_run *run, struct outcome *outcome)
{
    struct minimizer minimizer = {run, outcome, simulation_run_new_buffer(run),
                                  simulation_run_new_buffer(run)};
    copy_last_deviations(&minimizer);
    for (uint32_t chunk_size = (ARRAY_COUNT(minimizer.current, struct deviation) + 1) / 2;
         chunk_size > 0;) {
        bool has_shrunk = false;
        for (uint32_t end = ARRAY_COUNT(minimizer.current, struct deviation);
             end >= chunk_size && !simulation_run_get_interruption(run);) {
            has_shrunk |= try_removal(&minimizer, end - chunk_size, chunk_size);
            uint32_t remaining = ARRAY_COUNT(minimizer.current, struct deviation);
            end = end - chunk_size < remaining ? end - chunk_size : remaining;
        }
        chunk_size = chunk_size > 1 ? chunk_size / 2 : has_shrunk;
    }
    buffer_free(&minimizer.current);
    buffer_free(&minimizer.candidate);
}

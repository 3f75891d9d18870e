#include "api/explore/outcomes.h"

#include "api/explore/reasons.h"

/* The source location at which a limit is exceeded is arbitrary, so it is not part of the
 * outcome. */
static bool has_stable_location(const struct job_error *error)
{
    return !text_list_contains(text_from_string("endless, blocked, memory"), error->code);
}

uint64_t hash_outcome(const struct job *job)
{
    uint64_t hash = mix_hash(job->result.output.hash, result_get_exit_code(&job->result));
    if (job->result.verdict != JOB_FAILED)
        return hash;
    char location[LOCATION_SIZE];
    *(has_stable_location(&job->result.error)
          ? result_write_location(location, &job->result, job->result.error.label)
          : location) = '\0';
    return text_hash(text_from_string(location),
                     text_hash(text_from_string(job->result.error.message),
                               text_hash(text_from_string(job->result.error.code), hash)));
}

struct outcome *find_outcome(struct exploration_result *exploration, uint64_t hash)
{
    for (size_t i = 0; i < exploration->outcome_count; i++) {
        if (exploration->outcomes[i].hash == hash)
            return &exploration->outcomes[i];
    }
    return NULL;
}

/* Returns the slot for a new outcome, or NULL. If the list is full, a failure replaces the last
 * outcome that is not a failure, but never the first outcome. */
static struct outcome *find_free_slot(struct exploration_result *exploration, bool has_failed)
{
    if (exploration->outcome_count < MAX_OUTCOMES)
        return &exploration->outcomes[exploration->outcome_count];
    exploration->has_more_outcomes = true;
    for (size_t i = MAX_OUTCOMES - 1; has_failed && i > 0; i--) {
        if (!outcome_is_failure(&exploration->outcomes[i]))
            return &exploration->outcomes[i];
    }
    return NULL;
}

static void write_texts(struct buffer *out, const struct simulation_run *run, const struct job *job)
{
    const struct result *result = &job->result;
    struct schedule schedule = simulation_run_get_schedule(run);
    write_schedule(out, &schedule, result->draw_count > 0);
    bool has_error = job->result.verdict == JOB_FAILED;
    char location[LOCATION_SIZE];
    *(has_error ? result_write_location(location, result, job->result.error.label) : location) =
        '\0';
    append_format(out, "%c%s%c%s%c%s%c%s%c", '\0', has_error ? job->result.error.code : "", '\0',
                  has_error ? job->result.error.message : "", '\0', location, '\0',
                  has_error && result->error_stack ? result->error_stack : "", '\0');
    write_reasons(out, run, result);
}

static bool has_other_seed(const struct simulation_run *run)
{
    return run->schedule.seed != run->owner->result.settings->seed;
}

bool capture_outcome(struct outcome *outcome, const struct simulation_run *run,
                     const struct job *job)
{
    ls_loop *loop = run->runner.loop;
    struct outcome captured = {hash_outcome(job),
                               result_get_exit_code(&job->result),
                               job->result.output,
                               simulation_run_get_schedule(run).count,
                               has_other_seed(run),
                               result_is_inconclusive(&job->result),
                               simulation_run_new_buffer(run)};
    captured.output.lines = simulation_run_new_buffer(run);
    append_text(&captured.output.lines, buffer_get_text(&job->result.output.lines));
    write_texts(&captured.texts, run, job);
    bool has_failed = captured.output.lines.failed || captured.texts.failed;
    outcome_free(has_failed ? &captured : outcome, loop);
    if (!has_failed)
        *outcome = captured;
    return !has_failed;
}

/* A schedule is simpler if it uses the job's own seed, and otherwise if it has fewer deviations. */
static bool is_simpler(const struct simulation_run *run, const struct outcome *existing)
{
    return has_other_seed(run) != existing->has_other_seed
               ? existing->has_other_seed
               : simulation_run_get_schedule(run).count < existing->deviation_count;
}

struct outcome *record_outcome(struct exploration_result *exploration,
                               const struct simulation_run *run, const struct job *job)
{
    struct outcome *slot = find_outcome(exploration, hash_outcome(job));
    if (slot && !is_simpler(run, slot))
        return NULL;
    if (!slot)
        slot = find_free_slot(exploration, job->result.verdict == JOB_FAILED &&
                                               !result_is_inconclusive(&job->result));
    if (!slot)
        return NULL;
    if (!capture_outcome(slot, run, job)) {
        exploration->incomplete_reason = INCOMPLETE_MEMORY_LIMIT;
        return NULL;
    }
    exploration->outcome_count += slot == &exploration->outcomes[exploration->outcome_count];
    return slot;
}

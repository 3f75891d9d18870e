#include "api/explore/simulate.h"

#include "api/explore/oracle.h"
#include "api/explore/run_lifecycle.h"
#include "api/job/lifecycle.h"
#include "api/job/source.h"

static const struct job_error schedule_mismatch_error = {
    "schedule",
    "The schedule does not fit this job: the run never came to one of its differences. Explore the "
    "job again for a new one.",
    MAIN_LABEL};

bool validate_schedule(const struct job *job, struct request_error *error)
{
    ls_arena arena = {.loop = job_get_loop(job)};
    struct schedule schedule = {};
    const char *text = job->result.settings->clock.schedule;
    bool is_valid = !text || read_schedule(text, &schedule, &arena, error);
    ls_arena_free(&arena);
    return is_valid;
}

bool has_schedule_mismatch(const struct job *job)
{
    return job->result.status == JOB_FAILED &&
           job->result.error.code == schedule_mismatch_error.code;
}

static void run_once(struct simulation_run *run, struct job *job)
{
    const char *text = job->result.settings->clock.schedule;
    struct request_error error;
    run->schedule = (struct schedule){.io_ms = DEFAULT_IO_MS, .seed = job->result.settings->seed};
    if (text && !read_schedule(text, &run->schedule, &job->arena, &error)) {
        job_conclude(job, (ls_stop){.kind = LS_STOP_MEMORY});
        return;
    }
    simulation_run_execute(run, job);
    if (simulation_run_get_schedule(run).count < run->schedule.count &&
        !simulation_run_get_interruption(run)) {
        job->result.verdict = JOB_FAILED;
        job->result.error = schedule_mismatch_error;
        job->result.error_stack = NULL;
        job->result.exit_code = 0;
    }
}

/* The outcomes found so far are the job's result, even after a timeout. */
static void explore_job(struct simulation_run *run, struct job *job, search_progress *on_progress)
{
    struct exploration_result *exploration = ls_arena_alloc(&job->arena, sizeof *exploration);
    if (exploration) {
        *exploration = (struct exploration_result){};
        job->result.exploration = exploration;
        search_schedules(run, on_progress);
    }
    job_conclude(job, (ls_stop){.kind = exploration ? LS_STOP_NONE : LS_STOP_MEMORY});
}

void simulate_job(struct job *job, uint64_t deadline_ns, search_progress *on_progress)
{
    const struct clock_settings *clock = &job->result.settings->clock;
    struct simulation_run *run = simulation_run_new(job, deadline_ns);
    if (!run) {
        job->result.verdict = JOB_FAILED;
        job->result.error = out_of_memory_error;
        return;
    }
    job_set_loop(job, run->runner.loop);
    if (clock->mode == EXPLORING || clock->schedule)
        run->io.backend.pick_branch = oracle_pick_branch;
    if (clock->mode == EXPLORING)
        explore_job(run, job, on_progress);
    else
        run_once(run, job);
    simulation_run_free(run);
    job_set_loop(job, job->runner->loop);
}

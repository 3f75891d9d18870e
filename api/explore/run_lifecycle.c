#include "api/explore/run_lifecycle.h"

#include <stdlib.h>

#include "api/explore/oracle.h"
#include "api/explore/readings.h"
#include "api/job/lifecycle.h"

enum { NODE_POOL_SIZE = 4 };

struct simulation_run *simulation_run_new(struct job *owner, uint64_t deadline_ns)
{
    struct simulation_run *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    struct runner *runner = &run->runner;
    run->owner = owner;
    run->deadline_ns = deadline_ns;
    run->oracle.get_stop_kind = simulation_run_get_stop_kind;
    run->io.backend.read_clock = readings_read_clock;
    run->io.backend.use_readings = readings_mark_used;
    run->io.block = oracle_block;
    runner->policy = owner->runner->policy;
    runner->budget = owner->runner->budget;
    runner->pool_size = NODE_POOL_SIZE;
    runner->slow_log = owner->runner->slow_log; /* Memory pressure can then evict its entries. */
    runner->next = runner;
    runner->io = &run->io.backend;
    if (!runner_open(runner, (ls_loop_options){.is_simulated = true}) ||
        !simulated_io_open(&run->io, runner->loop, &owner->account)) {
        simulation_run_free(run);
        return NULL;
    }
    run->deviations = run->details = run->work_subjects = run->timer_subjects =
        simulation_run_new_buffer(run);
    path_init(&run->path, simulation_run_new_buffer(run));
    return run;
}

void simulation_run_free(struct simulation_run *run)
{
    if (run->deviations.loop) {
        struct buffer *buffers[] = {&run->deviations, &run->details, &run->work_subjects,
                                    &run->timer_subjects};
        for (size_t i = 0; i < COUNT_OF(buffers); i++)
            buffer_free(buffers[i]);
        path_free(&run->path);
    }
    if (run->runner.loop) {
        simulated_io_close(&run->io);
        ls_simulation_restart(run->runner.loop, NULL);
    }
    runner_close(&run->runner);
    free(run);
}

void simulation_run_execute(struct simulation_run *run, struct job *job)
{
    run->job = job;
    job->result.seed = run->schedule.seed;
    oracle_begin(run);
    job_start_detached(job, &run->runner);
    ls_loop_run(run->runner.loop);
    oracle_end(run);
}

struct job *simulation_run_execute_new_job(struct simulation_run *run, struct schedule schedule,
                                           enum run_mode mode)
{
    ls_loop *loop = run->runner.loop;
    struct job *job =
        simulation_run_get_interruption(run) ? NULL : job_new(run->owner->result.program, loop);
    if (!job)
        return NULL;
    job_set_settings(job, run->owner->result.settings);
    memcpy(job->result.id, run->owner->result.id, sizeof job->result.id);
    /* An enabled trace provides source lines, and a full one records no entries. */
    job->result.trace.is_enabled = job->result.trace.is_full = true;
    job->result.output.is_hashed = true;
    run->schedule = schedule;
    run->is_random = mode == RUN_RANDOM;
    run->records_path = mode == RUN_AND_RECORD;
    run->widens_bounds = mode != RUN_AS_REPLAY;
    simulation_run_execute(run, job);
    if (!simulation_run_get_interruption(run))
        return job;
    job_release(job, loop);
    return NULL;
}

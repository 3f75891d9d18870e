#include "api/job/job.h"

#include "api/job/exploration_result.h"

struct job *job_new(struct program *program, ls_loop *loop)
{
    ls_arena arena = {.loop = loop};
    struct job *job = ls_arena_alloc(&arena, sizeof *job);
    if (!job)
        return NULL;
    *job = (struct job){.ref_count = 1, .arena = arena};
    ls_list_init(&job->registration.fetched_link);
    struct result *result = &job->result;
    result->locations.program = result->program = program_retain(program);
    result->trace.arena = &job->arena;
    /* The budget already counts the program, but it also counts towards each job's quota. */
    job->account.allocated_bytes = program->arena.allocated_bytes + arena.allocated_bytes;
    job->arena.account = &job->account;
    result->trace.entries.account = result->output.lines.account = &job->account;
    job_set_loop(job, loop);
    job_set_settings(job, &program->defaults);
    return job;
}

void job_set_settings(struct job *job, const struct settings *settings)
{
    job->result.settings = settings;
    /* Adjacent seeds give unrelated numbers, so the clock is random enough. */
    uint64_t default_seed = (ls_now(job_get_loop(job)) ^ (uintptr_t)job) % (UINT64_C(1) << 48);
    job->result.seed = settings->has_seed ? settings->seed : (int64_t)default_seed;
}

void job_set_loop(struct job *job, ls_loop *loop)
{
    job->arena.loop = job->result.trace.entries.loop = job->result.output.lines.loop = loop;
}

struct job *job_retain(struct job *job)
{
    atomic_fetch_add_explicit(&job->ref_count, 1, memory_order_relaxed);
    return job;
}

void job_release(struct job *job, ls_loop *loop)
{
    if (atomic_fetch_sub_explicit(&job->ref_count, 1, memory_order_acq_rel) > 1)
        return;
    job_set_loop(job, loop);
    ls_account_unreserve(loop, &job->account);
    exploration_result_free(job->result.exploration, loop);
    buffer_free(&job->result.trace.entries);
    buffer_free(&job->result.output.lines);
    program_release(job->result.program, loop);
    ls_arena_free(&job->arena);
}

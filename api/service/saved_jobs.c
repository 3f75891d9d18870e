#include "api/service/saved_jobs.h"

#include <unistr.h>

#include "api/service/languages.h"

/* `name` must pass through a URL path unchanged, and be safe to print. */
static bool validate_name(const char *name, struct request_error *error)
{
    struct text text = text_from_string(name);
    bool has_valid_characters = !u8_check((const uint8_t *)name, text.length);
    for (const char *c = name; *c; c++)
        has_valid_characters &= (unsigned char)*c >= ' ' && *c != 0x7f && *c != '/';
    return (has_valid_characters && text.length && text.length <= MAX_NAME_BYTES && *name != '.') ||
           reject_request(
               error, 400,
               "A saved job's name is 1 to %d bytes of UTF-8 with no slash or control character, "
               "and does not begin with a dot.",
               MAX_NAME_BYTES);
}

/* Returns the index of `name` in `saved->by_name`, or its insertion index if `*is_found` is false.
 * Requires `saved->lock`. */
static size_t find_index(const struct saved_jobs *saved, const char *name, bool *is_found)
{
    size_t low = 0;
    for (size_t high = saved->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(saved->by_name[middle]->name, name);
        if (order == 0) {
            *is_found = true;
            return middle;
        }
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    *is_found = false;
    return low;
}

static const struct saved_job *compile_saved_job(const char *name, struct source source,
                                                 const struct policy *policy, ls_loop *loop,
                                                 struct request_error *error)
{
    source.is_reused = true;
    /* Servers with different limits can share one job directory, so the deadline of a trusted
     * source is clamped instead of rejected. */
    struct policy relaxed_policy = *policy;
    relaxed_policy.max_deadline_ms = source.is_trusted ? INT32_MAX : policy->max_deadline_ms;
    struct program *program = compile_program(loop, &source, &relaxed_policy, error);
    if (!program)
        return NULL;
    if (program->defaults.deadline_ms > policy->max_deadline_ms)
        program->defaults.deadline_ms = policy->max_deadline_ms;
    ls_arena *arena = &program->arena;
    struct saved_job *job = ls_arena_alloc(arena, sizeof *job);
    const char *name_copy = arena_copy_text(arena, text_from_string(name));
    const char *filename =
        source.filename ? arena_copy_text(arena, text_from_string(source.filename)) : NULL;
    if (!job || arena->allocation_failed) {
        reject_arena_failure(error, arena);
        program_release(program, loop);
        return NULL;
    }
    *job = (struct saved_job){program, name_copy, filename, source.is_relocated};
    if (!program->defaults.name)
        program->defaults.name = name_copy;
    return job;
}

const struct saved_job *saved_jobs_put(struct saved_jobs *saved, const char *name,
                                       struct source source, const struct policy *policy,
                                       ls_loop *loop, bool *was_replaced,
                                       struct request_error *error)
{
    const struct saved_job *job =
        validate_name(name, error) ? compile_saved_job(name, source, policy, loop, error) : NULL;
    if (!job)
        return NULL;
    uv_mutex_lock(&saved->lock);
    size_t index = find_index(saved, name, was_replaced);
    const struct saved_job **slot = &saved->by_name[index];
    const struct saved_job *replaced_job = *was_replaced ? *slot : NULL;
    size_t allocated_bytes = saved->allocated_bytes + job->program->arena.allocated_bytes -
                             (replaced_job ? replaced_job->program->arena.allocated_bytes : 0);
    bool has_capacity =
        allocated_bytes <= saved->max_bytes && (replaced_job || saved->count < MAX_SAVED_JOBS);
    if (has_capacity && !replaced_job)
        memmove(slot + 1, slot, (saved->count++ - index) * sizeof(struct saved_job *));
    if (has_capacity) {
        *slot = job;
        program_retain(job->program);
        saved->allocated_bytes = allocated_bytes;
    }
    uv_mutex_unlock(&saved->lock);
    if (!has_capacity || replaced_job)
        program_release((has_capacity ? replaced_job : job)->program, loop);
    if (!has_capacity)
        reject_request(
            error, 507,
            "The saved jobs are at their limit. At most %d can be saved, in an eighth of "
            "--max-memory-mb.",
            MAX_SAVED_JOBS);
    return has_capacity ? job : NULL;
}

const struct saved_job *saved_jobs_find(struct saved_jobs *saved, const char *name)
{
    bool is_found;
    uv_mutex_lock(&saved->lock);
    size_t index = find_index(saved, name, &is_found);
    const struct saved_job *job = is_found ? saved->by_name[index] : NULL;
    if (job)
        program_retain(job->program);
    uv_mutex_unlock(&saved->lock);
    return job;
}

const struct saved_job *saved_jobs_remove(struct saved_jobs *saved, const char *name)
{
    bool is_found;
    uv_mutex_lock(&saved->lock);
    size_t index = find_index(saved, name, &is_found);
    const struct saved_job **slot = &saved->by_name[index];
    const struct saved_job *job = is_found ? *slot : NULL;
    if (job) {
        memmove(slot, slot + 1, (--saved->count - index) * sizeof(struct saved_job *));
        saved->allocated_bytes -= job->program->arena.allocated_bytes;
    }
    uv_mutex_unlock(&saved->lock);
    return job;
}

size_t saved_jobs_list(struct saved_jobs *saved, const struct saved_job *jobs[MAX_SAVED_JOBS])
{
    uv_mutex_lock(&saved->lock);
    size_t count = saved->count;
    for (size_t i = 0; i < count; i++) {
        jobs[i] = saved->by_name[i];
        program_retain(jobs[i]->program);
    }
    uv_mutex_unlock(&saved->lock);
    return count;
}

void saved_jobs_free(struct saved_jobs *saved, ls_loop *loop)
{
    while (saved->count)
        program_release(saved->by_name[--saved->count]->program, loop);
}

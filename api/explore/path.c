#include "api/explore/path.h"

#include "api/job/program.h"

enum { MAX_STEPS = 20000, MAX_OPTION_BYTES = 8 * 1024 * 1024 };

/* clang-format off */
#define PATH_BUFFERS(path) \
    {&(path)->steps, &(path)->variables, &(path)->readings, &(path)->candidates, &(path)->choices, \
     &(path)->options}
/* clang-format on */

void path_init(struct path *path, struct buffer empty)
{
    struct buffer *buffers[] = PATH_BUFFERS(path);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        *buffers[i] = empty;
}

void path_free(struct path *path)
{
    struct buffer *buffers[] = PATH_BUFFERS(path);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

void path_reset(struct path *path, ls_instant start)
{
    struct buffer *buffers[] = PATH_BUFFERS(path);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffers[i]->length = 0;
        buffers[i]->failed = false;
    }
    path->step_count = 0;
    path->hash = 0;
    path->is_truncated = path->is_partial = false;
    ARRAY_PUSH(path->variables, struct time_variable, {start.ms, {"code", MAIN_LABEL}});
}

bool path_has_failed(const struct path *path)
{
    const struct buffer *buffers[] = PATH_BUFFERS(path);
    bool has_failed = false;
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        has_failed |= buffers[i]->failed;
    return has_failed;
}

bool path_add_step(struct path *path, struct path_step step, uint64_t decision)
{
    path->is_truncated |= path_has_failed(path);
    path->is_truncated |= path->step_count >= MAX_STEPS || path->options.length > MAX_OPTION_BYTES;
    step.hash = path->hash;
    if (!path->is_truncated)
        ARRAY_PUSH(path->steps, struct path_step, step);
    path->is_truncated |= path->steps.failed;
    /* A truncated path without alternatives, such as that of an endless interval, is not
     * partial. */
    bool has_alternatives =
        (step.kind == POLL_STEP || step.kind == BRANCH_STEP) && step.alternatives.count > 1;
    path->is_partial |= path->is_truncated && (step.is_race || has_alternatives);
    path->step_count++;
    path->hash = mix_hash(path->hash, decision);
    return !path->is_truncated;
}

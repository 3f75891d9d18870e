#include "api/trace/trace.h"

static bool is_same_string(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

/* Copies `string`, which may be NULL, to `*cursor`, and advances `*cursor` past the copy. */
static const char *copy_string(char **cursor, const char *string)
{
    char *copy = *cursor;
    if (string)
        *cursor = stpcpy(copy, string) + 1;
    return string ? copy : NULL;
}

/* Consecutive entries usually have the same blocker, so they share one copy. */
const struct attribution *trace_copy_attribution(struct trace *trace, const struct blocker *blocker)
{
    struct attribution original = blocker_get_attribution(blocker);
    const struct attribution *last = trace->last_attribution;
    if (last && is_same_string(last->job_id, original.job_id) &&
        is_same_string(last->location, original.location))
        return last;
    size_t size = strlen(blocker->job_id) + strlen(blocker->name) + strlen(blocker->location) + 3;
    struct attribution *copy = ls_arena_alloc(trace->arena, sizeof *copy + size);
    trace->is_full |= !copy;
    if (copy) {
        char *cursor = (char *)(copy + 1);
        copy->job_id = copy_string(&cursor, original.job_id);
        copy->name = copy_string(&cursor, original.name);
        copy->location = copy_string(&cursor, original.location);
    }
    return trace->last_attribution = copy;
}

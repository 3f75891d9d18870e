#include "api/job/unsupported.h"

#include "api/support/arena.h"
#include "api/support/path.h"

enum { MAX_UNSUPPORTED_CALLS = 32 };

const char unsupported_error_code[] = "unsupported";

bool unsupported_list_append(struct unsupported_call **list, ls_arena *arena,
                             const struct unsupported_call *call)
{
    for (unsigned count = 1; *list; list = &(*list)->next, count++) {
        if (count == MAX_UNSUPPORTED_CALLS || (strcmp((*list)->name, call->name) == 0 &&
                                               strcmp((*list)->location, call->location) == 0))
            return true;
    }
    struct unsupported_call copy = {arena_copy_text(arena, text_from_string(call->name)),
                                    arena_copy_text(arena, text_from_string(call->message)),
                                    arena_copy_text(arena, text_from_string(call->location)),
                                    call->label, NULL};
    if (copy.name && copy.message && copy.location)
        *list = ls_arena_alloc(arena, sizeof copy);
    if (*list)
        **list = copy;
    return *list != NULL;
}

static bool is_same_path(const char *working_directory, const char *left, const char *right)
{
    char normalized[2][PATH_MAX];
    return path_normalize(working_directory, left, normalized[0]) &&
           path_normalize(working_directory, right, normalized[1]) &&
           strcmp(normalized[0], normalized[1]) == 0;
}

bool unsupported_is_ignored(struct string_list ignored, const char *working_directory,
                            const char *name)
{
    for (size_t i = 0; i < ignored.count; i++) {
        struct text pattern = text_from_string(ignored.items[i]);
        text_skip_prefix(&pattern, "node:");
        if (text_equals_string(pattern, name) ||
            is_same_path(working_directory, pattern.bytes, name))
            return true;
    }
    return false;
}

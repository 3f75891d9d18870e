/* The calls that Node.js would have performed and loopscope rejected: unsupported APIs, and denied
 * paths and hosts. A program can catch their errors, so they are recorded apart from its result. */
#pragma once

#include <loopscope/arena.h>

#include "api/job/settings.h"

/* The exit code of a job whose result is inconclusive because of an unsupported call. */
enum { INCONCLUSIVE_EXIT_CODE = 3 };

/* The `code` of the error of such a job. Errors are recognized by this address. */
extern const char unsupported_error_code[];

struct unsupported_call {
    const char *name; /* an API, a path or HOST:PORT, as --ignore-unsupported takes it */
    const char *message, *location;
    uint32_t label; /* of `location`, in the execution that made the call */
    struct unsupported_call *next;
};

/* Appends a copy of `call`, allocated in `arena`, unless the list is full or has the same name at
 * the same location. Returns false on allocation failure. */
bool unsupported_list_append(struct unsupported_call **list, ls_arena *arena,
                             const struct unsupported_call *call);

/* Returns whether `name` is in `ignored`. There, a module may have the prefix "node:", and a path
 * may have any form that is equivalent relative to `working_directory`. */
bool unsupported_is_ignored(struct string_list ignored, const char *working_directory,
                            const char *name);

/* Identifies the job that blocked a loop or filled its thread pool. */
#pragma once

#include <stddef.h>

enum { JOB_ID_SIZE = 32, MAX_NAME_BYTES = 256, LOCATION_SIZE = 2048 };

/* All three fields are NULL for the server's own work. */
struct attribution {
    const char *job_id, *name, *location;
};

/* An attribution that owns its strings, since the job may be freed before it is read. */
struct blocker {
    char job_id[JOB_ID_SIZE]; /* empty for the server's own work */
    bool has_name;
    char name[MAX_NAME_BYTES + 1], location[LOCATION_SIZE];
};

/* Returns an attribution that points into `blocker`. */
static inline struct attribution blocker_get_attribution(const struct blocker *blocker)
{
    if (!blocker->job_id[0])
        return (struct attribution){};
    return (struct attribution){blocker->job_id, blocker->has_name ? blocker->name : NULL,
                                blocker->location};
}

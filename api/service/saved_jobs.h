/* Programs that are compiled once and run by name. The functions are thread-safe, and `loop` is the
 * calling thread's loop. */
#pragma once

#include <uv.h>

#include "api/job/source.h"

enum { MAX_SAVED_JOBS = 1000 };

/* A saved job is immutable, and is allocated in the arena of `program`. */
struct saved_job {
    struct program *program;
    const char *name;
    /* These two fields are copied from the job's `struct source`. */
    const char *filename;
    bool is_relocated;
};

struct saved_jobs {
    uv_mutex_t lock;
    size_t count, allocated_bytes, max_bytes;
    const struct saved_job *by_name[MAX_SAVED_JOBS]; /* sorted by name */
};

/* Compiles `source` and saves it as `name`. Sets `*was_replaced` to whether a job with that name
 * existed. Returns NULL and sets `error` on failure. For each job that this function or the next
 * three return, the caller owns a reference to its program. */
const struct saved_job *saved_jobs_put(struct saved_jobs *saved, const char *name,
                                       struct source source, const struct policy *policy,
                                       ls_loop *loop, bool *was_replaced,
                                       struct request_error *error);

/* saved_jobs_find and saved_jobs_remove return NULL if no job has `name`. */
const struct saved_job *saved_jobs_find(struct saved_jobs *saved, const char *name);
const struct saved_job *saved_jobs_remove(struct saved_jobs *saved, const char *name);
size_t saved_jobs_list(struct saved_jobs *saved, const struct saved_job *jobs[MAX_SAVED_JOBS]);

void saved_jobs_free(struct saved_jobs *saved, ls_loop *loop);

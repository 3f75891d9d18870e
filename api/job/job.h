/* A job: the reference-counted owner of a result and of its memory. The registry and the slow log
 * hold jobs. The state of a running job is in its execution, which is freed when the job ends. */
#pragma once

#include "api/job/result.h"
#include "core/map.h"

/* How long the registry and the slow log keep a result. */
enum { RESULT_RETENTION_SECONDS = 600 };

/* The registry's part of a job, under the registry's lock. */
struct registration {
    ls_map_node number;
    ls_link link, fetched_link;
    ls_scope *scope;          /* non-NULL while a cancellation can reach it */
    atomic_bool is_cancelled; /* a simulator thread reads it without the lock */
    bool is_unfetched; /* a client was promised the result, and has not fetched or deleted it */
};

struct job {
    atomic_uint ref_count;
    bool is_retained; /* its result stays in the registry after it ends */
    struct job_client *client;
    struct runner *runner;       /* that accepted it */
    struct stall_log *stall_log; /* that has a record of it, or NULL */
    struct registration registration;
    struct slow_log_usage slow_log_usage;
    ls_account account; /* of all its memory: the program, the scope, requests and the result */
    ls_arena arena;     /* holds this struct and the result */
    struct result result;
};

/* The callbacks of the job's submitter. They run on the job's loop. */
struct job_client {
    void (*on_respond)(struct job *job, int status);
    void (*on_end)(struct job *job);
    /* Optional. It receives the output, which the result then does not store. */
    void (*on_write)(struct text text, int fd);
};

/* Returns a job with one reference, which retains `program`, or NULL on allocation failure. */
struct job *job_new(struct program *program, ls_loop *loop);

/* Replaces the program's default settings, before the job is accepted. `settings` must live as long
 * as the job. */
void job_set_settings(struct job *job, const struct settings *settings);

/* Any thread. `loop` is the calling thread's. */
struct job *job_retain(struct job *job);
void job_release(struct job *job, ls_loop *loop);

/* Sets the loop through which the job allocates. Call it when another thread takes the job. */
void job_set_loop(struct job *job, ls_loop *loop);

static inline ls_loop *job_get_loop(const struct job *job)
{
    return job->arena.loop;
}

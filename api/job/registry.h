/* The running and retained jobs of one loop. Any thread may look them up, and the lock is held only
 * to update pointers. The caller owns a reference to each job that a function returns. */
#pragma once

#include <uv.h>

#include "api/job/job.h"

enum { ID_PREFIX_LENGTH = 10 };

struct registry {
    uv_mutex_t lock;
    char prefix[ID_PREFIX_LENGTH + 1]; /* random, so that ids differ between loops and restarts */
    ls_map by_number;
    ls_link running, retained, fetched; /* oldest first; a fetched job is also in `retained` */
    uint64_t last_number;
    struct job_counts {
        uint64_t by_status[JOB_STATUS_COUNT];
        uint64_t retained, unfetched;
    } counts;
};

bool registry_init(struct registry *registry);
void registry_free(struct registry *registry, ls_loop *loop);

/* Assigns the id of `job`, and takes ownership of the caller's reference. */
void registry_add(struct registry *registry, struct job *job);

/* Makes a cancellation of `job` cancel `scope`. Cancels `scope` now if `job` is already
 * cancelled. */
void registry_attach(struct registry *registry, struct job *job, ls_scope *scope);

/* Publishes the job's result with `status`, or with JOB_CANCELLED if a cancellation was
 * requested. */
void registry_finish(struct registry *registry, struct job *job, enum job_status status);

/* Requests the cancellation of `job`. Returns false if it has already ended. */
bool registry_cancel(struct registry *registry, struct job *job);
void registry_cancel_all(struct registry *registry);

struct job *registry_find_by_number(struct registry *registry, uint64_t number);
struct job *registry_find(struct registry *registry, struct text id);

/* Fills `jobs` with up to `limit` jobs: the running ones and then the retained ones, each newest
 * first. Returns their count, and adds the number of remaining jobs to `omitted_count`. */
size_t registry_list(struct registry *registry, struct job **jobs, size_t limit,
                     uint64_t *omitted_count);

struct job_counts registry_get_counts(struct registry *registry);

/* Records that no client will fetch the job's result, so that shutdown does not wait for that. */
void registry_abandon_result(struct registry *registry, struct job *job);

/* Records that the job's retained result has been fetched, which makes it eligible for eviction. */
void registry_mark_fetched(struct registry *registry, struct job *job);

/* These three functions remove retained results. registry_evict_fetched removes the one that was
 * fetched first, and returns false if there is none. `loop` is the calling thread's. */
void registry_remove(struct registry *registry, struct job *job, ls_loop *loop);
bool registry_evict_fetched(struct registry *registry, ls_loop *loop);
void registry_evict_expired(struct registry *registry, uint64_t now_ns, ls_loop *loop);

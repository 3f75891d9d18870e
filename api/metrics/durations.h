/* Histograms of job durations since the server started, by job name. */
#pragma once

#include <uv.h>

#include "api/job/result.h"

enum {
    FINITE_BUCKET_COUNT = 17,
    MAX_NAMED_SLOTS = 100,
    UNNAMED_SLOT = MAX_NAMED_SLOTS,
    OTHER_SLOT,
    NAME_SLOT_COUNT,
};

/* The buckets' upper bounds. The last is +Inf. */
extern const struct bucket_bound {
    uint64_t ns;
    struct text seconds;
} bucket_bounds[FINITE_BUCKET_COUNT + 1];

/* The first MAX_NAMED_SLOTS distinct job names. The array is append-only, so readers need no
 * lock. */
struct job_names {
    uv_mutex_t lock;
    atomic_size_t count;
    char names[MAX_NAMED_SLOTS][MAX_NAME_BYTES + 1];
};

struct buckets {
    uint64_t sum_ns;
    uint64_t counts[FINITE_BUCKET_COUNT + 1]; /* not cumulative; the last bucket is unbounded */
};

/* Only one loop writes to each instance. */
struct durations {
    struct buckets by_name[NAME_SLOT_COUNT][JOB_STATUS_COUNT]; /* for Prometheus */
    ls_histogram histograms[NAME_SLOT_COUNT];                  /* for percentiles */
};

void durations_record(struct durations *durations, struct job_names *names,
                      const struct result *result);

/* Returns the job name of `slot`, or NULL if `slot` is unassigned. */
const char *job_names_get(const struct job_names *names, size_t slot);

/* These are cumulative histograms of durations, with 16 buckets for each power of two. */
#pragma once

#include <loopscope/types.h>

enum { LS_HISTOGRAM_BUCKETS = 640 }; /* The buckets cover durations up to 2.4 hours. */

typedef struct {
    uint64_t sum_ns;
    uint64_t counts[LS_HISTOGRAM_BUCKETS];
} ls_histogram;

/* One thread may record while other threads copy `histogram` with ls_counters_copy. */
LS_API void ls_histogram_record(ls_histogram *histogram, uint64_t ns);

/* Bucket `index` counts the durations from its lower bound up to that of the next bucket. */
LS_API size_t ls_histogram_get_index(uint64_t ns);
LS_API uint64_t ls_histogram_get_lower_bound(size_t index);

/* Returns the midpoint of bucket `index`, which is within 3.2% of every duration in the bucket. */
LS_API uint64_t ls_histogram_get_midpoint(size_t index);

/* Stores in `ns` the duration at each of the `count` `quantiles`, which must ascend within 0 to 1.
 * Stores zeros if `histogram` is empty. */
LS_API void ls_histogram_quantiles(const ls_histogram *histogram, const double *quantiles,
                                   size_t count, uint64_t *ns);

/* Like ls_histogram_quantiles, but for the time that an event arriving at a random instant waits to
 * be polled. `spans` holds the intervals between polls, and `idle_ns` is the idle time in the same
 * period. */
LS_API void ls_lag_quantiles(const ls_histogram *spans, uint64_t idle_ns, const double *quantiles,
                             size_t count, uint64_t *ns);

/* A counter has one writer, and any thread may copy it. `size` is the size in bytes of `source`,
 * which must consist of uint64_t fields. */
LS_API void ls_counter_add(uint64_t *counter, uint64_t amount);
LS_API void ls_counters_copy(void *destination, const void *source, size_t size);

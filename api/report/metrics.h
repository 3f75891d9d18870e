/* Writes the metrics in each format. `out->loop` must be the calling thread's loop. */
#pragma once

#include "api/metrics/collector.h"

void write_metrics_json(struct buffer *out, struct metrics_collector *collector);
void write_prometheus(struct buffer *out, struct metrics_collector *collector);

/* Writes the JSON members of `stall`, which is in progress or from the stall log. Its duration has
 * the key `duration_key`. */
void write_stall(struct buffer *out, const struct stall *stall, size_t worker_index,
                 const char *duration_key);

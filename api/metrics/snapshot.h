/* Reads the metrics of the whole service, from any worker's loop. */
#pragma once

#include "api/metrics/collector.h"

/* `loops` has one window for each worker, and `total` points to their sum. With one worker, `total`
 * points to `loops[0]`. */
struct metrics_snapshot {
    struct metrics_window *total;
    struct metrics_window loops[];
};

/* Returns NULL on allocation failure. Release the snapshot with free. It is not charged to the
 * memory budget, so that metrics remain available when the budget is exhausted. */
struct metrics_snapshot *metrics_take_snapshot(struct metrics_collector *collector, ls_loop *loop);

/* Returns the duration buckets of the jobs in name slot `slot` and with `status`, summed over all
 * loops. */
struct buckets sum_durations(const struct metrics_collector *collector, size_t slot, size_t status);

#include "api/metrics/collector.h"

#include <stdlib.h>

struct metrics_collector *metrics_collector_new(size_t worker_count)
{
    struct metrics_collector *collector =
        calloc(1, sizeof *collector + (worker_count + 1) * sizeof(struct loop_counters));
    bool has_failed = !collector || uv_mutex_init(&collector->names.lock);
    for (size_t i = 0; !has_failed && i < worker_count; i++)
        has_failed = uv_mutex_init(&collector->loops[i].history.lock);
    if (has_failed) {
        free(collector);
        return NULL;
    }
    collector->worker_count = worker_count;
    return collector;
}

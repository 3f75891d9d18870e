/* One loop's recent metrics. The admin loop records the samples, and any thread may read them. */
#pragma once

#include <uv.h>

#include "api/metrics/metrics.h"

enum { SAMPLES_PER_SECOND = 4, HISTORY_SECONDS = 10, MAX_LOAD_WINDOW_SECONDS = 60 };

extern const struct load_window {
    const char *name;
    unsigned seconds;
} load_windows[LOAD_WINDOW_COUNT];

/* A sample that has not been recorded yet is zeroed, which equals the metrics of a new loop. */
struct history {
    uv_mutex_t lock;
    uint64_t load_count, second_count;
    struct loop_load loads[MAX_LOAD_WINDOW_SECONDS * SAMPLES_PER_SECOND + 1];
    uint64_t peaks[HISTORY_SECONDS][LS_QUEUE_COUNT];
    struct metrics seconds[HISTORY_SECONDS];
};

/* Call this SAMPLES_PER_SECOND times per second. */
void history_record_sample(struct history *history, ls_loop *loop, const struct http_metrics *http);

/* Fills `window` with the metrics of `loop` and `http`. The previous metrics, the loads and the
 * queue peaks come from `history`. */
void history_read_window(struct history *history, ls_loop *loop, const struct http_metrics *http,
                         struct metrics_window *window);

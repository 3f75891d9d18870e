#include "api/metrics/history.h"

const struct load_window load_windows[] = {
    {"1s", 1}, {"10s", 10}, {"60s", MAX_LOAD_WINDOW_SECONDS}};

static void copy_current_metrics(struct metrics *metrics, ls_loop *loop,
                                 const struct http_metrics *http)
{
    ls_loop_figures(loop, &metrics->loop);
    ls_counters_copy(&metrics->http, http, sizeof *http);
}

void history_record_sample(struct history *history, ls_loop *loop, const struct http_metrics *http)
{
    uv_mutex_lock(&history->lock);
    ls_activity activity = ls_loop_activity(loop);
    history->loads[++history->load_count % COUNT_OF(history->loads)] =
        (struct loop_load){activity.active_ns, activity.idle_ns};
    if (history->load_count % SAMPLES_PER_SECOND == 0) {
        size_t slot = ++history->second_count % HISTORY_SECONDS;
        copy_current_metrics(&history->seconds[slot], loop, http);
        ls_loop_reset_peaks(loop, history->peaks[slot]);
    }
    uv_mutex_unlock(&history->lock);
}

void history_read_window(struct history *history, ls_loop *loop, const struct http_metrics *http,
                         struct metrics_window *window)
{
    struct metrics *current = &window->current;
    memset(&current->jobs, 0, sizeof *current - offsetof(struct metrics, jobs));
    uv_mutex_lock(&history->lock);
    copy_current_metrics(current, loop, http);
    window->previous = history->seconds[(history->second_count + 1) % HISTORY_SECONDS];
    for (size_t i = 0; i < LOAD_WINDOW_COUNT; i++) {
        uint64_t window_sample_count = (uint64_t)load_windows[i].seconds * SAMPLES_PER_SECOND;
        uint64_t sample_index = history->load_count > window_sample_count
                                    ? history->load_count - window_sample_count
                                    : 0;
        struct loop_load start_load = history->loads[sample_index % COUNT_OF(history->loads)];
        current->loads[i] = (struct loop_load){current->loop.active_ns - start_load.active_ns,
                                               current->loop.idle_ns - start_load.idle_ns};
    }
    for (size_t second = 0; second < HISTORY_SECONDS; second++) {
        for (size_t i = 0; i < LS_QUEUE_COUNT; i++) {
            if (current->loop.queues[i].peak < history->peaks[second][i])
                current->loop.queues[i].peak = history->peaks[second][i];
        }
    }
    uv_mutex_unlock(&history->lock);
}

#include "api/service/monitor.h"

#include <inttypes.h>

#include "api/job/stall.h"
#include "api/report/metrics.h"
#include "api/service/events.h"
#include "api/support/escape.h"
#include "api/support/log.h"

enum { SAMPLE_INTERVAL_MS = 1000 / SAMPLES_PER_SECOND, MAX_STALLS_PER_SAMPLE = 8 };

struct monitor {
    ls_task sample_task;
    struct worker *admin;
    uint64_t sample_count;
    uint64_t next_log_ns, suppressed_count; /* rate-limit the log to one line a second */
    struct worker_state {
        uint64_t processed_count;
        /* These describe the last stall that was logged while in progress. */
        uint64_t stall_start_ns, stall_logged_until_ns;
    } workers[];
};

/* Returns false if the rate limit suppresses the line, or if the line cannot be written. */
static bool log_stall(struct monitor *monitor, const struct stall *stall, size_t worker_index)
{
    struct buffer *out = &monitor->admin->out;
    uint64_t now_ns = ls_now(monitor->admin->loop);
    if (now_ns < monitor->next_log_ns)
        return false;
    append_format(out, "stall: loop %zu %s for %" PRIu64 " ms in the %s phase by ", worker_index,
                  stall->serial ? "was held" : "has been held",
                  (stall->end_ns - stall->start_ns) / LS_NS_PER_MS, ls_phase_name(stall->phase));
    if (stall->blocker.job_id[0])
        append_format(out, "step %s of job %s", stall->blocker.location, stall->blocker.job_id);
    else
        append_string(out, "the server's own work");
    if (stall->blocker.has_name) {
        append_string(out, " \"");
        append_escaped(out, text_from_string(stall->blocker.name), ESCAPE_QUOTED);
        append_string(out, "\"");
    }
    if (stall->queue < LS_QUEUE_COUNT)
        append_format(out, ", from the %s queue", ls_queue_get_name(stall->queue));
    if (stall->job_ns && stall->end_ns - stall->start_ns - stall->job_ns >= LS_NS_PER_MS)
        append_format(out, ", which took %" PRIu64 " ms of that", stall->job_ns / LS_NS_PER_MS);
    if (stall->off_cpu_ns >= LS_NS_PER_MS)
        append_format(out, ", with no CPU for %" PRIu64 " ms", stall->off_cpu_ns / LS_NS_PER_MS);
    if (monitor->suppressed_count)
        append_format(out, " (%" PRIu64 " more since the last line)", monitor->suppressed_count);
    append_string(out, "\n");
    bool is_logged = !out->failed && log_try_write(out->bytes, out->length);
    buffer_reset(out);
    if (!is_logged)
        return false;
    monitor->suppressed_count = 0;
    monitor->next_log_ns = now_ns + LS_NS_PER_S;
    return true;
}

static void publish_stall(struct worker *admin, const struct stall *stall, size_t worker_index)
{
    if (!events_have_subscribers(admin->service))
        return;
    struct buffer *out = event_begin(admin, "stall");
    append_string(out, stall->serial ? "{\"ongoing\":false" : "{\"ongoing\":true");
    write_stall(out, stall, worker_index, "for_us");
    append_string(out, "}");
    event_publish(admin);
}

/* Most stalls start and end between two samples, so they are visible only in the stall log. */
static void report_stalls(struct monitor *monitor, size_t worker_index)
{
    struct runner *runner = &monitor->admin->service->workers[worker_index].runner;
    struct worker_state *state = &monitor->workers[worker_index];
    struct stall current_stall, stall;
    uint64_t record_count = stall_log_get_count(&runner->stalls);
    bool is_stalled = stall_describe_current(runner, monitor->admin->loop, &current_stall);
    uint64_t logged_until_ns = state->stall_logged_until_ns;
    uint64_t stalled_since_ns = is_stalled ? current_stall.start_ns : UINT64_MAX;
    if (is_stalled && (current_stall.start_ns == state->stall_start_ns ||
                       log_stall(monitor, &current_stall, worker_index))) {
        state->stall_start_ns = current_stall.start_ns;
        state->stall_logged_until_ns = current_stall.end_ns;
    }
    uint64_t longest_serial = stall_log_find_longest(&runner->stalls, state->processed_count);
    for (; state->processed_count < record_count; state->processed_count++) {
        /* A sample reports the latest MAX_STALLS_PER_SAMPLE records, and the longest one. */
        uint64_t serial = state->processed_count + 1;
        bool is_selected =
            record_count - serial < MAX_STALLS_PER_SAMPLE || serial == longest_serial;
        if (!is_selected || !stall_log_copy(&runner->stalls, serial, &stall)) {
            monitor->suppressed_count++;
            continue;
        }
        if (stall.start_ns >= stalled_since_ns)
            break; /* The record is part of the current stall, and is reported after that ends. */
        if (stall.start_ns > logged_until_ns && !log_stall(monitor, &stall, worker_index))
            monitor->suppressed_count++;
        publish_stall(monitor->admin, &stall, worker_index);
    }
    /* The current stall is published last, so that a loop's latest event reflects its current
     * state. */
    if (is_stalled)
        publish_stall(monitor->admin, &current_stall, worker_index);
}

static void sample_workers(ls_task *sample_task)
{
    struct monitor *monitor = LS_OWNER(sample_task, struct monitor, sample_task);
    struct worker *admin = monitor->admin;
    struct service *service = admin->service;
    /* This cannot fail, because the timer list for this interval is still allocated. */
    ls_set_alarm(sample_task, SAMPLE_INTERVAL_MS);
    for (size_t i = 0; i < service->options.worker_count; i++) {
        struct worker *worker = &service->workers[i];
        history_record_sample(&worker->counters->history, worker->loop, &worker->counters->http);
        registry_evict_expired(&worker->runner.registry, ls_now(admin->loop), admin->loop);
        report_stalls(monitor, i);
    }
    slow_log_evict_expired(service->slow_log, ls_now(admin->loop), admin->loop);
    if (++monitor->sample_count % SAMPLES_PER_SECOND == 0 && events_have_subscribers(service)) {
        write_metrics_json(event_begin(admin, "metrics"), service->metrics);
        event_publish(admin);
    }
}

struct monitor *monitor_start(struct service *service)
{
    ls_loop *loop = service->admin->loop;
    size_t size =
        sizeof(struct monitor) + service->options.worker_count * sizeof(struct worker_state);
    struct monitor *monitor = ls_alloc(loop, size);
    if (!monitor)
        return NULL;
    memset(monitor, 0, size);
    monitor->admin = service->admin;
    ls_task_init(&monitor->sample_task, ls_loop_scope(loop), sample_workers);
    if (ls_set_alarm(&monitor->sample_task, SAMPLE_INTERVAL_MS) == 0)
        return monitor;
    ls_free(loop, monitor);
    return NULL;
}

void monitor_stop(struct monitor *monitor)
{
    ls_cancel(&monitor->sample_task);
    ls_free(monitor->admin->loop, monitor);
}

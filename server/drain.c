#include "server/drain.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/support/log.h"

/* After the grace period, the last responses have FLUSH_TIMEOUT_MS to reach their clients. */
enum { CHECK_INTERVAL_MS = 5, FLUSH_TIMEOUT_MS = 2000, SIGNAL_EXIT_CODE_BASE = 128 };

/* These are global because a signal handler takes no context argument. */
static atomic_int signal_event_fd = -1, signal_count;

static void log_fetch_wait(uint64_t unfetched_count, uint64_t timeout_ms)
{
    char line[160];
    int length = snprintf(line, sizeof line,
                          "loopscope: waiting up to %" PRIu64 " ms for %" PRIu64
                          " kept result%s to be fetched; a second signal stops now\n",
                          timeout_ms, unfetched_count, unfetched_count == 1 ? "" : "s");
    log_try_write(line, (size_t)length);
}

static void advance_drain(ls_task *task)
{
    struct drain *drain = LS_OWNER(task, struct drain, check_task);
    struct service *service = drain->service;
    uint64_t elapsed_ms = (ls_now(service->admin->loop) - drain->start_ns) / LS_NS_PER_MS;
    uint64_t grace_end_ms = (uint64_t)drain->delay_ms + drain->grace_ms;
    if (elapsed_ms >= drain->delay_ms)
        service->stage = REJECTING;
    if (elapsed_ms >= grace_end_ms)
        service_cancel_jobs(service);
    if (elapsed_ms >= grace_end_ms + FLUSH_TIMEOUT_MS)
        _exit(0); /* exit() would wait for threads that may be blocked on disk I/O. */
    bool is_closed = port_is_closed(drain->main) && port_is_closed(drain->admin);
    bool is_idle = service->stage == REJECTING && service_count_running_jobs(service) == 0;
    if (is_closed && is_idle) {
        drain->on_drained(drain);
        return;
    }
    uint64_t unfetched_count =
        is_idle && elapsed_ms < grace_end_ms ? service_count_unfetched_results(service) : 0;
    if (unfetched_count && drain->stage == FINISHING_JOBS) {
        drain->stage = AWAITING_FETCHES;
        log_fetch_wait(unfetched_count, grace_end_ms - elapsed_ms);
    } else if (is_idle && !unfetched_count && drain->stage != CLOSING) {
        drain->stage = CLOSING;
        port_close(drain->main);
        port_close(drain->admin);
    }
    if (ls_set_alarm(task, CHECK_INTERVAL_MS))
        ls_set_immediate(task);
}

static void on_first_signal(void *data, int, unsigned)
{
    struct drain *drain = data;
    ls_watch_set_events(drain->signal_watch, 0);
    drain->service->stage = UNREADY;
    drain->start_ns = ls_now(drain->service->admin->loop);
    advance_drain(&drain->check_task);
}

/* The second signal is handled without any loop, so it works even if all of them are blocked. */
static void on_signal(int signal)
{
    static const char notice[] = "loopscope: stopping at once, on a second signal\n";
    if (signal_count++) {
        log_try_write(notice, sizeof notice - 1);
        _exit(SIGNAL_EXIT_CODE_BASE + signal);
    }
    int saved_errno = errno;
    eventfd_write(signal_event_fd, 1);
    errno = saved_errno;
}

bool drain_watch_signals(struct drain *drain)
{
    ls_loop *loop = drain->service->admin->loop;
    ls_task_init(&drain->check_task, ls_loop_scope(loop), advance_drain);
    signal_event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    drain->signal_watch =
        signal_event_fd >= 0 ? ls_watch_fd(loop, signal_event_fd, on_first_signal, drain) : NULL;
    if (!drain->signal_watch)
        return false;
    ls_watch_set_events(drain->signal_watch, LS_READABLE);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    return sigaction(SIGTERM, &action, NULL) == 0 && sigaction(SIGINT, &action, NULL) == 0;
}

void drain_unwatch_signals(struct drain *drain)
{
    if (drain->signal_watch)
        ls_watch_close(drain->signal_watch);
    drain->signal_watch = NULL;
}

#include <errno.h>
#include <stdlib.h>

#include "core/dispatch.h"
#include "core/drain.h"
#include "core/metrics.h"
#include "core/poller.h"
#include "core/pool.h"
#include "core/scope.h"
#include "core/simulation/simulation.h"

enum { DEFAULT_POOL_SIZE = 4, DEFAULT_SLOW_MS = 10 };

static constexpr uint64_t MIN_SCRIPT_BUDGET_NS = 250 * LS_NS_PER_US;

static uint64_t get_active_ns(const ls_loop *loop)
{
    return loop->timing.now - loop->timing.timeline.spent_ns[LS_STATE_IDLE];
}

/* Returns the loop's active time so far, for end_phase. */
static uint64_t begin_phase(ls_loop *loop, ls_phase phase)
{
    atomic_store_explicit(&loop->phase, phase, memory_order_relaxed);
    ls_timeline_switch_state(loop, phase == LS_PHASE_SCRIPT ? LS_PHASE_TIMERS : phase);
    return get_active_ns(loop);
}

static void end_phase(ls_loop *loop, uint64_t start_active_ns)
{
    ls_histogram_record(&loop->metrics.phases[loop->timing.timeline.state].tick,
                        get_active_ns(loop) - start_active_ns);
}

static void run_queue(ls_loop *loop, ls_phase phase, ls_link *queue)
{
    if (ls_list_is_empty(queue))
        return;
    uint64_t start_active_ns = begin_phase(loop, phase);
    ls_dispatch_batch(loop, queue);
    end_phase(loop, start_active_ns);
}

/* A main script uses much memory, so a burst of scripts is started over several ticks, and the
 * first ones end before the last ones start. That saves 40% of a short script's cost under load.
 * The time budget grows with the loop's other work; otherwise a loop with long ticks would start
 * very few scripts. */
static void run_scripts(ls_loop *loop)
{
    if (ls_list_is_empty(&loop->scripts))
        return;
    uint64_t start_active_ns = begin_phase(loop, LS_PHASE_SCRIPT);
    uint64_t time_budget_ns = (start_active_ns - loop->timing.scripts_ended_ns) / 4;
    ls_dispatch_until(loop, &loop->scripts,
                      loop->timing.now + (time_budget_ns > MIN_SCRIPT_BUDGET_NS
                                              ? time_budget_ns
                                              : MIN_SCRIPT_BUDGET_NS));
    loop->timing.scripts_ended_ns = get_active_ns(loop);
    end_phase(loop, start_active_ns);
}

static void run_timers(ls_loop *loop)
{
    uint64_t due_ns = loop->backend->get_timers_due_ns(loop, LS_PHASE_TIMERS);
    if (due_ns > loop->timing.now)
        return;
    uint64_t start_active_ns = begin_phase(loop, LS_PHASE_TIMERS);
    ls_dispatch_due_timers(loop, &loop->timers);
    end_phase(loop, start_active_ns);
}

static bool is_alive(const ls_loop *loop)
{
    return !loop->scope.stop.kind && (loop->refs || loop->timers.count || loop->pool.outstanding ||
                                      ls_loop_has_ready_work(loop));
}

/* Returns whether the poll phase should sleep. */
static bool run_idle_prepare(ls_loop *loop, bool may_sleep)
{
    if (ls_timers_get_expiry(&loop->alarms) > loop->timing.now &&
        (!may_sleep || ls_loop_has_ready_work(loop)))
        return false;
    uint64_t start_active_ns = begin_phase(loop, LS_PHASE_IDLE_PREPARE);
    ls_dispatch_due_timers(loop, &loop->alarms);
    uint64_t timer_ns = loop->backend->get_timers_due_ns(loop, LS_PHASE_IDLE_PREPARE);
    uint64_t alarm_ns = ls_timers_get_expiry(&loop->alarms);
    uint64_t wake_ns = timer_ns < alarm_ns ? timer_ns : alarm_ns;
    bool sleeps = may_sleep && wake_ns > loop->timing.now && !ls_loop_has_ready_work(loop) &&
                  is_alive(loop) && loop->backend->prepare_sleep(loop, wake_ns);
    end_phase(loop, start_active_ns);
    return sleeps;
}

static void run_poll(ls_loop *loop, bool sleeps)
{
    uint64_t start_active_ns = begin_phase(loop, LS_PHASE_POLL);
    loop->backend->poll(loop, sleeps);
    ls_dispatch_batch(loop, &loop->io);
    ls_dispatch_batch(loop, &loop->posted);
    end_phase(loop, start_active_ns);
}

static void run_tick(ls_loop *loop, bool may_sleep)
{
    ls_counter_add(&loop->metrics.ticks, 1);
    run_scripts(loop);
    run_timers(loop);
    run_queue(loop, LS_PHASE_PENDING, &loop->pending);
    bool sleeps = run_idle_prepare(loop, may_sleep);
    run_poll(loop, sleeps);
    run_queue(loop, LS_PHASE_CHECK, &loop->immediates);
    run_queue(loop, LS_PHASE_CLOSE, &loop->closes);
}

/* The caller's code before a run acts as the main script, so its nextTicks and microtasks are
 * drained first. */
static void enter_loop(ls_loop *loop)
{
    clockid_t cpu_clock; /* Each run may be on a different thread. */
    pthread_getcpuclockid(pthread_self(), &cpu_clock);
    loop->timing.timeline.cpu_clock = (uint64_t)cpu_clock;
    loop->timing.cpu_read_ns = 0;
    loop->timing.slice_start_ns = ls_read_clock(loop);
    ls_timeline_record_poll(loop, LS_PHASE_TIMERS);
    loop->phase = LS_PHASE_SCRIPT;
    loop->poller.must_poll = true;
    ls_drain_queues(loop);
}

static void leave_loop(ls_loop *loop)
{
    ls_timeline_record_poll(loop, LS_STATE_IDLE);
}

void ls_loop_tick(ls_loop *loop, bool may_sleep)
{
    enter_loop(loop);
    run_tick(loop, may_sleep);
    leave_loop(loop);
}

bool ls_loop_run(ls_loop *loop)
{
    enter_loop(loop);
    while (is_alive(loop))
        run_tick(loop, true);
    leave_loop(loop);
    return !loop->scope.stop.kind;
}

static void init_fields(ls_loop *loop)
{
    ls_link *lists[] = {
        &loop->next_ticks,
        &loop->microtasks,
        &loop->rejections,
        &loop->maybe_ended,
        &loop->scripts,
        &loop->pending,
        &loop->after_event,
        &loop->posted,
        &loop->io,
        &loop->immediates,
        &loop->mailbox.messages,
        &loop->mailbox.results,
        &loop->closes,
        &loop->abandoned_waiters,
        &loop->after_drain,
    };
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        ls_list_init(lists[i]);
    if (!loop->options.pool_size)
        loop->options.pool_size = DEFAULT_POOL_SIZE;
    if (!loop->options.slow_ns)
        loop->options.slow_ns = DEFAULT_SLOW_MS * LS_NS_PER_MS;
    loop->metrics.pool_size = loop->options.pool_size;
    loop->timing.timeline.state = LS_STATE_IDLE;
    loop->timing.timeline.since_ns = loop->timing.slice_start_ns = ls_read_clock(loop);
    loop->timing.scripts_ended_ns = get_active_ns(loop);
    ls_scope_init(&loop->scope, loop, &(ls_scope_options){});
    ls_scope_init(&loop->close_scope, loop, &(ls_scope_options){});
}

static void free_memory(ls_loop *loop)
{
    ls_simulation_close(loop);
    ls_timers_free(&loop->timers);
    ls_timers_free(&loop->alarms);
    ls_arena_free(&loop->scope.arena);
    if (loop->options.budget)
        __atomic_fetch_sub(&loop->options.budget->used, loop->reserved_bytes, __ATOMIC_RELAXED);
    free(loop);
}

ls_loop *ls_loop_new(const ls_loop_options *options)
{
    ls_loop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return NULL;
    if (options)
        loop->options = *options;
    loop->backend = &ls_system_backend;
    if (loop->options.is_simulated && !ls_simulation_open(loop)) {
        free(loop);
        return NULL;
    }
    init_fields(loop);
    int error = -ENOMEM;
    bool has_timers = ls_timers_init(&loop->timers, loop);
    loop->timers.observer = loop->simulation ? &ls_simulation_timers_observer : NULL;
    if (ls_timers_init(&loop->alarms, loop) && has_timers)
        error = uv_mutex_init(&loop->mailbox.lock);
    if (!error)
        error = ls_pool_init(&loop->pool);
    if (!error)
        error = ls_poller_open(loop);
    if (!error)
        return loop;
    free_memory(loop);
    errno = -error;
    return NULL;
}

void ls_loop_free(ls_loop *loop)
{
    if (!loop)
        return;
    loop->scope.stop.kind = LS_STOP_CANCELLED;
    ls_pool_close(loop);
    ls_scope_run_cleanups(&loop->scope);
    ls_poller_close(loop);
    uv_mutex_destroy(&loop->mailbox.lock);
    free_memory(loop);
}

void ls_loop_ref(ls_loop *loop)
{
    loop->refs++;
}

void ls_loop_unref(ls_loop *loop)
{
    loop->refs--;
}

ls_scope *ls_loop_scope(ls_loop *loop)
{
    return &loop->scope;
}

ls_phase ls_loop_phase(const ls_loop *loop)
{
    return atomic_load_explicit(&loop->phase, memory_order_relaxed);
}

uint64_t ls_loop_get_tick_count(const ls_loop *loop)
{
    return loop->metrics.ticks;
}

const ls_task *ls_loop_get_task(const ls_loop *loop)
{
    return loop->task;
}

void ls_loop_set_cause(ls_loop *loop, uint16_t cause)
{
    loop->cause = cause;
}

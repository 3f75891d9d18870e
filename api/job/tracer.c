#include "api/job/tracer.h"

#include "api/job/memory.h"
#include "api/trace/time_breakdown.h"

/* Attributes a delay of `delay_ns` to the blocker of the loop's longest stall since `from_ns`. */
static struct attributed_wait attribute_delay(struct execution *execution, uint64_t from_ns,
                                              uint64_t delay_ns)
{
    uint64_t blocked_ns = 0;
    const struct blocker *blocker =
        stall_log_find_blocker(&execution->runner->stalls, from_ns, &blocked_ns);
    return (struct attributed_wait){
        blocker ? trace_copy_attribution(&execution->result->trace, blocker) : NULL,
        blocked_ns < delay_ns ? blocked_ns : delay_ns};
}

/* Returns the attribution of the delay of `entry` after its parent ended, or NULL. A slow callback
 * is the blocker of all that it has scheduled. But the time breakdown counts it as running time, so
 * there it must not mask a later blocker. */
static const struct attributed_wait *attribute_delay_after_parent(struct execution *execution,
                                                                  const struct trace_entry *entry,
                                                                  uint64_t from_ns)
{
    const struct trace *trace = &execution->result->trace;
    if (entry->parent < trace_get_length(trace)) {
        uint64_t end_ns =
            trace->origin_ns + trace_entry_get_end_ns(trace_get_entry(trace, entry->parent));
        from_ns = end_ns > from_ns ? end_ns : from_ns;
    }
    struct attributed_wait blocked = attribute_delay(execution, from_ns, entry->delay_ns);
    struct attributed_wait *copy =
        blocked.attribution ? ls_arena_alloc(execution->arena, sizeof blocked) : NULL;
    return copy ? memcpy(copy, &blocked, sizeof blocked) : NULL;
}

/* Returns an entry with the times of a callback that starts now and has been ready since
 * `ready_ns`. */
static struct trace_entry create_timed_entry(const struct execution *execution,
                                             const struct callback_kind *kind, uint64_t ready_ns,
                                             const struct callback_wait *wait)
{
    uint64_t now_ns = ls_now(execution->loop);
    uint64_t delay_ns = now_ns > ready_ns ? now_ns - ready_ns : 0;
    return (struct trace_entry){.kind = kind,
                                .start_ns = now_ns - execution->result->trace.origin_ns,
                                .wait_ns = delay_ns + wait->ns,
                                .delay_ns = delay_ns + wait->loop_ns,
                                .io = wait->io};
}

static bool may_have_blocker(const struct execution *execution, const struct trace_entry *entry,
                             const struct callback_wait *wait)
{
    return wait->pool.attribution || entry->delay_ns >= execution->result->trace.slow_ns / 16;
}

static void add_attribution(struct execution *execution, struct trace_entry *entry,
                            uint64_t ready_ns, const struct callback_wait *wait)
{
    uint64_t from_ns = wait->loop_ns ? ready_ns - wait->ns : ready_ns;
    entry->was_delayed = entry->delay_ns > execution->result->trace.slow_ns;
    if (entry->was_delayed)
        entry->blocked = attribute_delay(execution, from_ns, entry->delay_ns);
    entry->was_blocked_in_pool = wait->pool.attribution && wait->pool.ns > entry->blocked.ns;
    if (entry->was_blocked_in_pool)
        entry->blocked = wait->pool;
    entry->loop_blocked = attribute_delay_after_parent(execution, entry, from_ns);
}

static void add_entry(struct execution *execution, struct trace_entry *entry,
                      const struct callback_wait *wait)
{
    struct trace *trace = &execution->result->trace;
    const ls_task *task = ls_loop_get_task(execution->loop);
    entry->tick = ls_loop_get_tick_count(execution->loop) - trace->first_tick;
    entry->label = task->label;
    entry->scheduled_at = wait->scheduled_at;
    entry->parent = task->cause;
    entry->phase = (uint8_t)ls_loop_phase(execution->loop);
    if (may_have_blocker(execution, entry, wait))
        add_attribution(execution, entry, task->ready_ns, wait);
    uint32_t index = trace_get_length(trace);
    bool has_capacity = trace->entries.capacity - trace->entries.length > sizeof *entry;
    if (trace->is_full || index == MAX_TRACE_ENTRIES ||
        !(has_capacity ||
          memory_grow_trace(LS_OWNER(execution->result, struct job, result), execution->runner))) {
        trace->is_full = true;
        return;
    }
    *trace_get_entry(trace, index) = *entry;
    trace->entries.length += sizeof *entry;
    execution->result->trace.is_entry_open = true;
    ls_loop_set_cause(execution->loop, (uint16_t)index);
}

static const struct callback_wait no_wait;

static void trace_callback(struct execution *execution, const struct callback_kind *kind,
                           const struct callback_wait *wait)
{
    struct trace *trace = &execution->result->trace;
    struct trace_entry entry =
        create_timed_entry(execution, kind, ls_loop_get_task(execution->loop)->ready_ns, wait);
    uint64_t busy_ns = ls_scope_busy_ns(execution->scope);
    if (!trace->is_full)
        add_entry(execution, &entry, wait);
    if (trace->is_full)
        time_breakdown_add_untraced(trace, &entry, busy_ns);
    trace->time.last_start_ns = entry.start_ns;
    trace->time.busy_ns = busy_ns;
}

void tracer_begin_callback(struct execution *execution, const struct callback_kind *kind,
                           const struct callback_wait *wait)
{
    execution->result->trace.callback_count++;
    if (execution->result->trace.is_enabled)
        trace_callback(execution, kind, wait ? wait : &no_wait);
}

static void set_run_time(struct execution *execution, uint64_t now_ns)
{
    trace_get_last_entry(&execution->result->trace)->run_ns =
        now_ns - execution->result->trace.origin_ns -
        trace_get_last_entry(&execution->result->trace)->start_ns;
}

static void record_hottest_stack(struct execution *execution)
{
    const char *stack = stack_log_find_hottest(
        &execution->runner->stacks, execution->result->trace.origin_ns +
                                        trace_get_last_entry(&execution->result->trace)->start_ns);
    const char *copy = *stack ? arena_copy_text(execution->arena, text_from_string(stack)) : NULL;
    /* Allocating the copy may have truncated the trace. */
    if (execution->result->trace.is_entry_open)
        trace_get_last_entry(&execution->result->trace)->stack = copy;
}

void tracer_end_callback(struct execution *execution)
{
    if (!execution->result->trace.is_entry_open)
        return;
    set_run_time(execution, ls_finish_timing(execution->loop));
    if (trace_get_last_entry(&execution->result->trace)->run_ns > execution->result->trace.slow_ns)
        record_hottest_stack(execution);
    execution->result->trace.is_entry_open = false;
}

void tracer_respond_early(struct execution *execution, int status)
{
    uint64_t now_ns = ls_read_clock(execution->loop);
    if (execution->result->trace.is_entry_open)
        set_run_time(execution, now_ns);
    if (execution->on_respond)
        execution->on_respond(execution, status);
}

/* Returns whether a deadline or a cancellation stopped the execution while it was waiting, not
 * running. */
static bool was_wait_interrupted(const struct execution *execution)
{
    const struct trace *trace = &execution->result->trace;
    const ls_stop *stop = ls_scope_stopped(execution->scope);
    uint64_t ran_until_ns = trace->origin_ns + trace->time.last_start_ns +
                            ls_scope_busy_ns(execution->scope) - trace->time.busy_ns;
    return (stop->kind == LS_STOP_DEADLINE || stop->kind == LS_STOP_CANCELLED) &&
           stop->at_ns > ran_until_ns;
}

struct interrupted_io *tracer_record_interrupted_io(struct execution *execution,
                                                    const ls_task *task)
{
    if (!execution->result->trace.is_enabled || !was_wait_interrupted(execution))
        return NULL;
    if (!execution->interrupted_io)
        execution->interrupted_io =
            ls_arena_alloc(execution->arena, sizeof *execution->interrupted_io);
    if (execution->interrupted_io)
        *execution->interrupted_io =
            (struct interrupted_io){.label = task->label, .cause = task->cause};
    return execution->interrupted_io;
}

/* The callback that an execution was waiting for when it ended. It is traced as if it were about to
 * run. */
struct pending_callback {
    const struct callback_kind *kind;
    uint64_t ready_ns;
    struct callback_wait wait;
    uint32_t label;
    uint16_t parent;
};

static const struct callback_kind end_kind = {LITERAL("end"), 0},
                                  timer_kind = {LITERAL("timer"), KIND_TIMER},
                                  request_kind = {LITERAL("request"), KIND_READS},
                                  pool_work_kind = {LITERAL("pool work"), KIND_POOLED};

static struct pending_callback get_pending_io_callback(const struct interrupted_io *io,
                                                       uint64_t now_ns)
{
    struct pending_callback pending = {&request_kind, now_ns, io->wait, io->label, io->cause};
    const ls_work *work = io->work;
    if (!work)
        return pending;
    pending.kind = &pool_work_kind;
    if (work->finished_ns && work->finished_ns < now_ns)
        pending.ready_ns = work->finished_ns;
    pending.wait.ns = pending.ready_ns - work->queued_ns;
    if (work->started_ns && work->started_ns < pending.ready_ns)
        pending.wait.io.pool_run_ns = pending.ready_ns - work->started_ns;
    return pending;
}

static struct pending_callback find_pending_callback(const struct execution *execution)
{
    const struct trace *trace = &execution->result->trace;
    const ls_stop *stop = ls_scope_stopped(execution->scope);
    uint64_t since_ns = trace->origin_ns + trace->time.last_start_ns;
    struct pending_callback pending = {&end_kind, since_ns,
                                       .parent = (uint16_t)(trace_get_length(trace) - 1)};
    if (execution->interrupted_io)
        return get_pending_io_callback(execution->interrupted_io, ls_now(execution->loop));
    if (!was_wait_interrupted(execution) || stop->next.ready_ns <= since_ns ||
        (stop->next.queue != LS_QUEUE_TIMERS && stop->next.queue != LS_QUEUE_IO))
        return pending;
    pending.kind = stop->next.queue == LS_QUEUE_TIMERS ? &timer_kind : &request_kind;
    pending.ready_ns = stop->next.ready_ns;
    pending.wait.ns = stop->next.ready_ns - since_ns;
    pending.label = stop->next.label;
    return pending;
}

void tracer_finish(struct execution *execution, uint64_t arrived_ns)
{
    struct trace *trace = &execution->result->trace;
    if (!trace->is_enabled)
        return;
    struct pending_callback pending =
        trace->callback_count
            ? find_pending_callback(execution)
            : (struct pending_callback){&end_kind, arrived_ns, .parent = NO_PARENT};
    struct trace_entry entry =
        create_timed_entry(execution, pending.kind, pending.ready_ns, &pending.wait);
    entry.label = pending.label;
    entry.parent = pending.parent;
    if (trace->is_full && trace->callback_count)
        time_breakdown_add_untraced(trace, &entry, ls_scope_busy_ns(execution->scope));
    else
        time_breakdown_add_chain(trace, &entry);
    if (may_have_blocker(execution, &entry, &pending.wait))
        add_attribution(execution, &entry, pending.ready_ns, &pending.wait);
    struct trace_entry *copy = entry.kind != &end_kind || entry.loop_blocked
                                   ? ls_arena_alloc(execution->arena, sizeof entry)
                                   : NULL;
    trace->time.interrupted_wait = copy ? memcpy(copy, &entry, sizeof entry) : NULL;
}

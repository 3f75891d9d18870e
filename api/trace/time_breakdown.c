#include "api/trace/time_breakdown.h"

const struct text time_part_names[] = {LITERAL("running"),  LITERAL("loop_wait"),
                                       LITERAL("timers"),   LITERAL("pool_wait"),
                                       LITERAL("pool_run"), LITERAL("upstream")};

static uint64_t get_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Visits the parts of the last `idle_ns` of the wait of `entry`. During the rest of that wait, the
 * job was running. */
static void visit_wait(const struct trace_entry *entry, uint64_t idle_ns, span_visitor *visit,
                       void *data)
{
    unsigned traits = entry->kind->traits;
    uint64_t operation_ns =
        get_min(entry->wait_ns - entry->delay_ns, idle_ns - get_min(idle_ns, entry->delay_ns));
    if (traits & KIND_POOLED) {
        uint64_t run_ns = get_min(operation_ns, entry->io.pool_run_ns);
        visit(data, TIME_POOL_RUN, run_ns, entry);
        visit(data, TIME_POOL_WAIT, operation_ns - run_ns, entry);
    } else if (traits & KIND_READS) {
        /* A request makes no progress while the loop is blocked, so its delay may precede its
         * upstream time. */
        operation_ns = get_min(entry->wait_ns - entry->delay_ns, idle_ns);
        visit(data, TIME_UPSTREAM, operation_ns, entry);
    } else if (operation_ns) {
        visit(data, TIME_TIMERS, operation_ns, entry);
    }
    visit(data, TIME_LOOP_WAIT, idle_ns - operation_ns, entry);
}

/* Visits the interval from the request's arrival to its first callback. */
static void visit_first_wait(const struct trace *trace, const struct trace_entry *first,
                             span_visitor *visit, void *data)
{
    uint64_t compile_ns = get_min(trace->time.compile_ns, first->wait_ns);
    visit(data, TIME_LOOP_WAIT, first->wait_ns - compile_ns, first);
    visit(data, TIME_RUNNING, compile_ns, NULL);
}

void time_breakdown_walk(const struct trace *trace, const struct trace_entry *last,
                         span_visitor *visit, void *data)
{
    const struct trace_entry *entry = last;
    for (uint32_t index = trace_get_length(trace); index && entry != trace_get_entry(trace, 0);) {
        index = entry->parent < index ? entry->parent : 0;
        const struct trace_entry *parent = trace_get_entry(trace, index);
        uint64_t duration_ns = entry->start_ns - parent->start_ns;
        visit_wait(entry, duration_ns - get_min(duration_ns, parent->run_ns), visit, data);
        visit(data, TIME_RUNNING, get_min(duration_ns, parent->run_ns), parent);
        entry = parent;
    }
    visit_first_wait(trace, entry, visit, data);
}

static void add_span(void *breakdown, enum time_part part, uint64_t duration_ns,
                     const struct trace_entry *)
{
    ((struct time_breakdown *)breakdown)->ns[part] += duration_ns;
}

void time_breakdown_add_chain(struct trace *trace, const struct trace_entry *last)
{
    if (!last && trace_get_length(trace))
        last = trace_get_entry(trace, trace_get_length(trace) - 1);
    if (last && !trace->time.has_chain)
        time_breakdown_walk(trace, last, add_span, &trace->time);
    trace->time.has_chain = true;
}

void time_breakdown_add_untraced(struct trace *trace, const struct trace_entry *next,
                                 uint64_t busy_ns)
{
    struct time_breakdown *breakdown = &trace->time;
    if (!breakdown->has_chain && !trace_get_length(trace)) {
        time_breakdown_add_chain(trace, next);
        return;
    }
    time_breakdown_add_chain(trace, NULL);
    uint64_t duration_ns = next->start_ns - breakdown->last_start_ns;
    uint64_t running_ns = get_min(duration_ns, busy_ns - breakdown->busy_ns);
    breakdown->ns[TIME_RUNNING] += running_ns;
    visit_wait(next, duration_ns - running_ns, add_span, breakdown);
}

enum time_part time_breakdown_find_largest(const struct time_breakdown *breakdown)
{
    enum time_part largest = TIME_RUNNING;
    for (enum time_part part = largest; part < TIME_PART_COUNT; part++)
        largest = breakdown->ns[part] > breakdown->ns[largest] ? part : largest;
    return largest;
}

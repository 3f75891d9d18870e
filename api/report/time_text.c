/* Describes as text the largest part of a job's time breakdown, and its source location or
 * blocker. */
#include "api/report/format_text.h"
#include "api/report/result.h"
#include "api/trace/time_breakdown.h"

/* Statistics for one `part` of the time breakdown, collected along the chain of callbacks that
 * ended the job. */
struct part_analysis {
    const struct trace *trace;
    enum time_part part;
    /* An entry at the source location that accounts for most of the part's time, if any location
     * does. NULL represents compilation. */
    const struct trace_entry *candidate;
    uint64_t vote_balance_ns, candidate_ns;
    struct attributed_wait longest_wait; /* the longest wait that is attributed to a blocker */
    /* `traced_ns` is the part's time that the trace covers. `same_job_ns` is the share of it in
     * which the job's other callbacks ran. */
    uint64_t traced_ns, same_job_ns;
};

static bool is_same_location(const struct trace_entry *a, const struct trace_entry *b)
{
    return a && b ? a->label == b->label : a == b;
}

/* One step of the Boyer-Moore majority vote over source locations, weighted by `ns`. */
static void vote_for_location(void *data, enum time_part part, uint64_t ns,
                              const struct trace_entry *entry)
{
    struct part_analysis *analysis = data;
    if (part != analysis->part)
        return;
    if (is_same_location(entry, analysis->candidate)) {
        analysis->vote_balance_ns += ns;
    } else if (ns <= analysis->vote_balance_ns) {
        analysis->vote_balance_ns -= ns;
    } else {
        analysis->candidate = entry;
        analysis->vote_balance_ns = ns - analysis->vote_balance_ns;
    }
}

/* Returns the total run time of the job's callbacks in the `ns` nanoseconds before `entry`
 * started. */
static uint64_t sum_run_time_before(const struct trace *trace, const struct trace_entry *entry,
                                    uint64_t ns)
{
    const struct trace_entry *first = trace_get_entry(trace, 0);
    const struct trace_entry *earlier_entry =
        entry == trace->time.interrupted_wait ? first + trace_get_length(trace) : entry;
    uint64_t same_job_ns = 0;
    while (earlier_entry > first &&
           trace_entry_get_end_ns(--earlier_entry) + ns > entry->start_ns) {
        uint64_t overlap_ns = trace_entry_get_end_ns(earlier_entry) + ns - entry->start_ns;
        same_job_ns += earlier_entry->run_ns < overlap_ns ? earlier_entry->run_ns : overlap_ns;
    }
    return same_job_ns;
}

static void accumulate_span(void *data, enum time_part part, uint64_t ns,
                            const struct trace_entry *entry)
{
    struct part_analysis *analysis = data;
    if (part != analysis->part)
        return;
    analysis->traced_ns += ns;
    analysis->candidate_ns += is_same_location(entry, analysis->candidate) ? ns : 0;
    struct attributed_wait blocked = {};
    if (part == TIME_POOL_WAIT && entry->was_blocked_in_pool)
        blocked = entry->blocked;
    if (part == TIME_LOOP_WAIT && entry->loop_blocked)
        blocked = *entry->loop_blocked;
    if (part == TIME_LOOP_WAIT)
        analysis->same_job_ns += sum_run_time_before(analysis->trace, entry, ns);
    blocked.ns = blocked.ns < ns ? blocked.ns : ns;
    if (blocked.ns > analysis->longest_wait.ns)
        analysis->longest_wait = blocked;
}

static void visit_chain(struct part_analysis *analysis, span_visitor *visit)
{
    const struct trace *trace = analysis->trace;
    uint32_t length = trace_get_length(trace);
    if (trace->time.interrupted_wait && length == trace->callback_count) {
        time_breakdown_walk(trace, trace->time.interrupted_wait, visit, analysis);
    } else if (length) {
        const struct trace_entry *last = trace_get_entry(trace, length - 1);
        visit(analysis, TIME_RUNNING, last->run_ns, last);
        time_breakdown_walk(trace, last, visit, analysis);
    }
}

static void append_wait_cause(struct buffer *out, const struct part_analysis *analysis,
                              const struct result *result)
{
    uint64_t ns = result->trace.time.ns[analysis->part];
    bool is_pool_wait = analysis->part == TIME_POOL_WAIT;
    if (!is_pool_wait && analysis->same_job_ns > ns / 2 && analysis->longest_wait.ns <= ns / 2) {
        append_ms(out, ", while its own other callbacks ran for ", analysis->same_job_ns);
    } else if (analysis->longest_wait.attribution) {
        append_ms(out, is_pool_wait ? ", which was filled for " : ", which was held for ",
                  analysis->longest_wait.ns);
        append_attribution(out, analysis->longest_wait.attribution);
    } else if (!is_pool_wait && analysis->traced_ns > ns / 2 && ns > result->trace.slow_ns) {
        append_string(out, ", which no one callback held for long");
    }
}

static void append_dominant_location(struct buffer *out, const struct part_analysis *analysis,
                                     const struct result *result)
{
    uint64_t ns = result->trace.time.ns[analysis->part];
    if (analysis->candidate_ns <= ns / 2)
        return;
    append_string(out, analysis->candidate_ns < ns - ns / 100 ? ", mostly " : ", ");
    char location[LOCATION_SIZE];
    *result_write_location(location, result,
                           analysis->candidate ? analysis->candidate->label : MAIN_LABEL) = '\0';
    append_format(out, "%s%s", analysis->candidate ? "at " : "to be compiled",
                  analysis->candidate ? location : "");
}

void append_time_summary(struct buffer *out, const struct result *result)
{
    static const char *const part_descriptions[] = {
        [TIME_RUNNING] = "running",
        [TIME_LOOP_WAIT] = "waiting for the loop",
        [TIME_TIMERS] = "waiting for timers",
        [TIME_POOL_WAIT] = "waiting for the thread pool",
        [TIME_POOL_RUN] = "working on the thread pool",
        [TIME_UPSTREAM] = "waiting for an upstream",
    };
    struct part_analysis analysis = {&result->trace,
                                     .part = time_breakdown_find_largest(&result->trace.time)};
    uint64_t ns = result->trace.time.ns[analysis.part];
    if (!ns)
        return;
    visit_chain(&analysis, vote_for_location);
    visit_chain(&analysis, accumulate_span);
    append_ms(out, "\nlargest part: ", ns);
    append_format(out, " %s", part_descriptions[analysis.part]);
    if (analysis.part == TIME_LOOP_WAIT || analysis.part == TIME_POOL_WAIT)
        append_wait_cause(out, &analysis, result);
    else
        append_dominant_location(out, &analysis, result);
    const char *prefix = "\nother parts: ";
    for (size_t part = 0; part < TIME_PART_COUNT; part++) {
        if (part == analysis.part || result->trace.time.ns[part] < LS_NS_PER_US)
            continue;
        append_ms(out, prefix, result->trace.time.ns[part]);
        append_format(out, " %s", time_part_names[part].bytes);
        prefix = ", ";
    }
}

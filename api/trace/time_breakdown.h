/* Breaks a job's duration down along the chain of callbacks that ended it: the last callback, its
 * parent, and so on back to the request. Callbacks beyond the end of a full trace have no recorded
 * parent, so each is assumed to have waited since the end of the previous one. */
#pragma once

#include "api/trace/trace.h"

extern const struct text time_part_names[TIME_PART_COUNT];

/* Receives one span of the chain: the run time of `entry`, or a part of its wait. `entry` is NULL
 * for the job's compile time. */
typedef void span_visitor(void *data, enum time_part part, uint64_t duration_ns,
                          const struct trace_entry *entry);

/* Visits the spans of the chain in reverse order, from the start of `last`. `last` need not be in
 * the trace. */
void time_breakdown_walk(const struct trace *trace, const struct trace_entry *last,
                         span_visitor *visit, void *data);

/* Adds the chain up to the start of `last` to `trace->time`. A NULL `last` means the last entry.
 * Only the first call has an effect. */
void time_breakdown_add_chain(struct trace *trace, const struct trace_entry *last);

/* Adds the time from the start of the latest callback to the start of `next`, which is not stored
 * in the trace. `busy_ns` is the current value of ls_scope_busy_ns. */
void time_breakdown_add_untraced(struct trace *trace, const struct trace_entry *next,
                                 uint64_t busy_ns);

enum time_part time_breakdown_find_largest(const struct time_breakdown *breakdown);

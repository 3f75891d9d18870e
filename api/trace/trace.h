/* The trace of an execution, which has one entry for each callback. */
#pragma once

#include <loopscope.h>

#include "api/support/buffer.h"
#include "api/trace/attribution.h"

enum {
    MAX_TRACE_ENTRIES = 10000,
    NO_PARENT = UINT16_MAX,
    /* A call stack is a string with a line for each frame, innermost first. */
    STACK_SIZE = 1024,
};

enum callback_trait {
    KIND_TIMER = 1 << 0,
    KIND_POOLED = 1 << 1,    /* the callback completes thread pool work */
    KIND_READS = 1 << 2,     /* it completes I/O that can fail and that has a byte count */
    KIND_MICROTASK = 1 << 3, /* or a nextTick; only in a language that samples its stack */
};

/* A kind of callback, which reports show as `op`. `traits` determines which metrics it has. */
struct callback_kind {
    struct text name;
    unsigned traits;
};

/* The metrics of the I/O or pool work that a callback waited for. */
struct io_detail {
    uint64_t pool_wait_ns, pool_run_ns;
    uint32_t bytes;
    uint16_t thread, http_status;
};

/* The longest part of a callback's wait that is attributed to one blocker. */
struct attributed_wait {
    const struct attribution *attribution; /* NULL if there was none */
    uint64_t ns;
};

struct trace_entry {
    const struct callback_kind *kind;
    uint64_t start_ns, tick;    /* relative to the start of the top-level code */
    uint64_t wait_ns, delay_ns; /* from scheduling, and from readiness, to its start */
    uint64_t run_ns;
    struct io_detail io;
    struct attributed_wait blocked;
    /* The longest stall of the loop after the entry's parent had ended, or NULL. */
    const struct attributed_wait *loop_blocked;
    const char *stack; /* the hottest stack of a slow callback, if the language samples stacks */
    uint32_t label, scheduled_at;
    uint16_t parent, line_count;
    uint8_t phase;
    bool was_delayed;         /* `delay_ns` exceeds --slow-ms */
    bool was_blocked_in_pool; /* `blocked` refers to the pool, not to the loop */
};

/* The parts of a time breakdown. */
enum time_part {
    TIME_RUNNING,
    TIME_LOOP_WAIT,
    TIME_TIMERS,
    TIME_POOL_WAIT,
    TIME_POOL_RUN,
    TIME_UPSTREAM,
    TIME_PART_COUNT
};

/* See time_breakdown.h. */
struct time_breakdown {
    uint64_t ns[TIME_PART_COUNT];
    uint64_t compile_ns;
    /* The start time of the latest callback, and ls_scope_busy_ns at that time. */
    uint64_t last_start_ns, busy_ns;
    /* The wait that was pending when the job ended, or NULL. */
    const struct trace_entry *interrupted_wait;
    bool has_chain; /* `ns` includes the chain of entries */
};

struct trace {
    struct buffer entries;
    uint64_t callback_count; /* including those without an entry */
    uint64_t origin_ns, first_tick;
    struct time_breakdown time;
    uint64_t slow_ns; /* the threshold of a slow callback and of a long delay */
    ls_arena *arena;  /* holds the data that the entries point to */
    const struct attribution *last_attribution;
    bool is_enabled;
    bool is_entry_open; /* the last entry belongs to the running callback */
    bool is_full;       /* it reached MAX_TRACE_ENTRIES or a memory limit */
};

static inline bool trace_is_recording(const struct trace *trace)
{
    return trace->is_enabled && !trace->is_full;
}

static inline uint32_t trace_get_length(const struct trace *trace)
{
    return (uint32_t)(trace->entries.length / sizeof(struct trace_entry));
}

static inline uint64_t trace_entry_get_end_ns(const struct trace_entry *entry)
{
    return entry->start_ns + entry->run_ns;
}

static inline struct trace_entry *trace_get_entry(const struct trace *trace, uint32_t index)
{
    return (struct trace_entry *)(void *)trace->entries.bytes + index;
}

static inline struct trace_entry *trace_get_last_entry(const struct trace *trace)
{
    return (struct trace_entry *)(void *)(trace->entries.bytes + trace->entries.length) - 1;
}

/* Returns a copy of `blocker` that lives as long as the trace. On allocation failure, marks the
 * trace as full and returns NULL. */
const struct attribution *trace_copy_attribution(struct trace *trace,
                                                 const struct blocker *blocker);

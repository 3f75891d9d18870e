/* These definitions of the loop and the scope are shared by the core's files. */
#pragma once

#include <loopscope.h>
#include <stdatomic.h>
#include <uv.h>

#include "core/backend.h"
#include "core/timers.h"

/* A task's `queue_id` is an ls_queue or one of these values, which have no metrics. */
enum {
    LS_QUEUE_ID_NONE = LS_QUEUE_COUNT,
    LS_QUEUE_ID_ALARM,
    LS_QUEUE_ID_POSTED, /* This also covers scripts and after-drain tasks. */
    LS_QUEUE_ID_SENT,
    LS_QUEUE_ID_HELD,
};

enum { LS_SIZE_CLASS_COUNT = 37, LS_READ_BUFFER_BYTES = 256 * 1024 };

struct ls_scope {
    ls_loop *loop;
    /* Its scheduled tasks, except nextTicks and microtasks, which never outlive a drain. */
    ls_link tasks;
    ls_link cleanups;
    ls_link maybe_ended; /* Its node in the loop's `maybe_ended` list. */
    ls_stop stop;
    atomic_bool cancelled;
    bool ended;
    uint32_t last_label;
    uint64_t tag;
    uint64_t deadline_ns, max_block_ns;
    uint64_t busy_ns;
    uint64_t blocked_ns, blocked_tick; /* How long it has blocked the loop, and in which tick. */
    uint64_t since_poll_ns, polled_ns; /* Its run time since a poll, and that poll's time. */
    void (*on_end)(ls_scope *scope);
    void *data;
    ls_arena arena;
    void *free_lists[LS_SIZE_CLASS_COUNT];
    ls_task deadline, cancel_message;
};

/* The mailbox holds what other threads pass to the loop. The pool shares its lock, so that a thread
 * locks only once to deliver a result and dequeue its next work. */
typedef struct {
    uv_mutex_t lock;
    ls_link messages; /* A list of ls_task. */
    ls_link results;  /* A list of ls_work. */
    atomic_bool has_pending;
    bool is_loop_sleeping;
    uv_async_t wakeup_async;
} ls_mailbox;

typedef struct {
    ls_link queue;
    uv_cond_t has_work, has_cancel;
    unsigned idle_count, next_thread_index;
    bool is_waking, is_closing;
    uint64_t full_time_updated_ns; /* The time up to which `pool_full_ns` has been accumulated. */
    /* Only the loop's thread accesses the remaining fields. */
    struct ls_pool_thread *threads;
    unsigned started_count;
    size_t outstanding; /* The number of work items that are queued, running or in the mailbox. */
} ls_pool;

typedef struct {
    uv_loop_t uv;
    uv_poll_t wake_watch;
    int wake_fd;
    uint64_t wake_ns;      /* The expiry of `wake_fd`, or UINT64_MAX if it is disarmed. */
    uint64_t next_wake_ns; /* The earliest expiry for which it may be armed. */
    bool wake_timer_fired, awaiting_events, must_poll;
    bool in_event; /* True if the running callback belongs to a stream or a watch. */
    char read_buffer[LS_READ_BUFFER_BYTES];
} ls_poller;

/* The loop is always in one state: a phase, or idle. */
enum { LS_STATE_IDLE = LS_PHASE_COUNT, LS_STATE_COUNT };

/* The time that the loop has spent in each state. `version` is a sequence lock, which is odd while
 * the other fields change. */
typedef struct {
    _Atomic uint64_t version;
    _Atomic uint64_t spent_ns[LS_STATE_COUNT];
    _Atomic uint64_t state, since_ns, polled_ns;
    /* The thread's CPU time at `polled_ns`, and the id of its CPU clock. */
    _Atomic uint64_t polled_cpu_ns, cpu_clock;
    _Atomic uint64_t reported_ns[LS_STATE_COUNT]; /* The highest value returned to any reader. */
    /* The time up to which a reader has counted the open span. */
    _Atomic uint64_t reported_until_ns;
} ls_timeline;

typedef struct {
    uint64_t now;                 /* The cached time, from the latest clock read. */
    uint64_t slice_start_ns;      /* All earlier time has been charged to a task. */
    uint64_t cpu_ns, cpu_read_ns; /* The thread's CPU time, and when it was read. */
    uint64_t scripts_ended_ns;    /* The loop's active time when it last ran main scripts. */
    /* The running callback sets this with ls_finish_timing or ls_skip_timing. */
    enum { LS_READ_CLOCK, LS_REUSE_CLOCK_READ, LS_SKIP_CLOCK_READ } end_action;
    ls_timeline timeline;
} ls_timing;

struct ls_loop {
    const ls_backend *backend;
    struct ls_simulation *simulation; /* NULL unless the loop is simulated. */
    struct ls_oracle *oracle;         /* The simulation's oracle, or NULL. */
    ls_task *task;                    /* The running task. */
    uint16_t cause;
    struct { /* Other threads read these properties of the running task. */
        _Atomic uint64_t tag, scope_since_ns;
        _Atomic uint32_t label, queue_id;
    } running;
    _Atomic ls_phase phase;

    ls_link next_ticks, microtasks, after_drain, rejections, maybe_ended;
    ls_link abandoned_waiters; /* Promises that waited for one that can never settle. */
    bool is_freeing_waiters;
    ls_link scripts, pending, after_event, posted, io, immediates, closes;
    ls_timers timers, alarms;
    size_t refs;           /* The count of open handles, held tasks and ls_loop_ref calls. */
    size_t reserved_bytes; /* These are charged to the budget but not yet allocated. */
    ls_loop_options options;
    ls_scope scope;
    ls_scope close_scope; /* This scope is never stopped, so closing a stream always frees it. */

    ls_timing timing;
    ls_mailbox mailbox;
    ls_pool pool;
    ls_figures metrics;
    ls_poller poller;
};

static inline ls_queue ls_queue_from_id(unsigned queue_id)
{
    return queue_id < LS_QUEUE_COUNT ? (ls_queue)queue_id : LS_QUEUE_COUNT;
}

static inline ls_task *ls_list_get_first_task(const ls_link *list)
{
    return LS_OWNER(list->next, ls_task, link);
}

/* Returns whether any phase has a runnable task, in which case the loop must not sleep. */
static inline bool ls_loop_has_ready_work(const ls_loop *loop)
{
    return !ls_list_is_empty(&loop->immediates) || !ls_list_is_empty(&loop->pending) ||
           !ls_list_is_empty(&loop->posted) || !ls_list_is_empty(&loop->io) ||
           !ls_list_is_empty(&loop->closes) || !ls_list_is_empty(&loop->scripts) ||
           atomic_load_explicit(&loop->mailbox.has_pending, memory_order_relaxed);
}

/* Makes the next drain check whether `scope` has ended or has cleanups to run. */
static inline void ls_scope_schedule_end_check(ls_scope *scope)
{
    bool may_end = scope->on_end && ls_list_is_empty(&scope->tasks);
    if ((may_end || scope->stop.kind) && ls_list_is_empty(&scope->maybe_ended))
        ls_list_append(&scope->loop->maybe_ended, &scope->maybe_ended);
}

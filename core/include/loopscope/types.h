/* These types and macros are shared by the other headers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LS_API extern "C" __attribute__((visibility("default")))
#else
#define LS_API __attribute__((visibility("default")))
#endif

#define LS_NS_PER_US UINT64_C(1000)
#define LS_NS_PER_MS UINT64_C(1000000)
#define LS_NS_PER_S UINT64_C(1000000000)

typedef struct ls_loop ls_loop;
typedef struct ls_scope ls_scope;
typedef struct ls_task ls_task;
typedef struct ls_work ls_work;

typedef enum {
    LS_PHASE_TIMERS,
    LS_PHASE_PENDING,
    LS_PHASE_IDLE_PREPARE,
    LS_PHASE_POLL,
    LS_PHASE_CHECK,
    LS_PHASE_CLOSE,
    LS_PHASE_COUNT,
    /* Main scripts run just before the timers phase, whose metrics include them. */
    LS_PHASE_SCRIPT = LS_PHASE_COUNT,
} ls_phase;

typedef enum {
    LS_QUEUE_NEXT_TICK,
    LS_QUEUE_MICROTASK,
    LS_QUEUE_TIMERS,
    LS_QUEUE_IMMEDIATE,
    LS_QUEUE_IO,
    LS_QUEUE_PENDING,
    LS_QUEUE_CLOSE,
    LS_QUEUE_THREAD_POOL,
    LS_QUEUE_COUNT,
} ls_queue;

LS_API const char *ls_phase_name(ls_phase phase);
LS_API const char *ls_queue_get_name(ls_queue queue);

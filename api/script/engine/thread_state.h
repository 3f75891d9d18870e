/* The state that the engine and its host share on each thread. */
#pragma once

#include <quickjs.h>
#include <signal.h>
#include <stdatomic.h>

/* The patched engine's view of the instance that is running on this thread. */
struct engine_thread {
    uintptr_t snapshot_base;              /* the address of its snapshot's copy */
    void (*on_job)(JSContext *context);   /* called when a microtask is queued */
    JSValue (*read_date)(void);           /* optional: Date.now() */
    void (*on_taint_use)(uint32_t taint); /* see taint.h */
    /* Optional. Returns the heap size that triggers the next garbage collection. */
    size_t (*get_gc_threshold)(size_t size_before, size_t size_after);
    volatile sig_atomic_t in_critical_section, unresponsive_ticks;
    bool is_building_snapshot; /* freed blocks are then zeroed */
};

extern thread_local struct engine_thread engine_thread;

/* Outside a critical section, a signal may terminate a script at any instruction. All code that
 * changes state outside the engine's heap must therefore be in one. Returns the previous state, to
 * pass to leave_critical_section. */
static inline bool enter_critical_section(void)
{
    bool was_critical = engine_thread.in_critical_section;
    engine_thread.in_critical_section = true;
    atomic_signal_fence(memory_order_seq_cst);
    return was_critical;
}

static inline void leave_critical_section(bool was_critical)
{
    atomic_signal_fence(memory_order_seq_cst);
    engine_thread.unresponsive_ticks = 0;
    engine_thread.in_critical_section = was_critical;
}

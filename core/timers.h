/* Timers are stored as in Node.js: one list for each delay, and a heap of the lists by expiry. */
#pragma once

#include <loopscope/task.h>

#include "core/map.h"

typedef struct ls_timer_list {
    ls_link tasks;
    ls_map_node delay_ms;
    uint64_t expiry_ns;
    uint64_t sequence; /* Breaks ties between equal expiries: the lower value runs first. */
    size_t heap_index;
    uint32_t time_variable; /* Only the observer uses this field. */
} ls_timer_list;

/* A simulation observes each comparison that affects the order of the timers. */
typedef struct {
    void (*on_expiry_set)(ls_loop *loop, ls_timer_list *list, const ls_task *head);
    /* This is called before a pass checks whether `head` is due, or with NULL, whether any list is.
     */
    void (*on_check)(ls_loop *loop, const ls_task *head);
} ls_timers_observer;

typedef struct {
    ls_loop *loop;
    const ls_timers_observer *observer; /* NULL unless the loop is simulated. */
    ls_map by_delay;
    ls_timer_list **heap;
    size_t count, capacity;
    uint64_t next_sequence;
    /* The remaining fields describe the pass in progress. */
    uint64_t pass_ns;
    ls_timer_list *running; /* The list being processed, or NULL. */
    const ls_task *due;     /* The timer whose callback is running, or NULL. */
    uint32_t due_delay_ms;
} ls_timers;

bool ls_timers_init(ls_timers *timers, ls_loop *loop);
void ls_timers_free(ls_timers *timers);

/* Inserts `task` and sets its `ready_ns`. Returns false on allocation failure. */
bool ls_timers_add(ls_timers *timers, ls_task *task, uint32_t delay_ms, uint64_t start_ns);

void ls_timers_remove(ls_timers *timers, ls_task *task);

/* Returns the next due timer of a pass that began at `now_ns`, without removing it from its list.
 * Call it until it returns NULL. */
ls_task *ls_timers_get_next_due(ls_timers *timers, uint64_t now_ns);

/* Call this when the due timer is cancelled in its own callback. */
void ls_timers_clear_due(ls_timers *timers);

/* Call this when the due timer's callback has returned. As in Node.js, a list with no more due
 * timers gets its next expiry here, so the following nextTicks and microtasks cannot change it. */
void ls_timers_end_callback(ls_timers *timers);

/* Returns the earliest expiry of any list, or UINT64_MAX if there are no timers. */
uint64_t ls_timers_get_expiry(const ls_timers *timers);

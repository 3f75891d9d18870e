/* This file decides when Node.js would run a timers pass. The timer lists and their order are the
 * same as on a real loop. */
#include "core/simulation/simulation.h"
#include "core/simulation/state.h"

struct candidate_set {
    ls_timer_candidate items[LS_MAX_CANDIDATES];
    size_t count;
    bool is_partial;
};

static ls_instant make_instant(uint64_t ns, uint32_t time_variable)
{
    return (ls_instant){(int64_t)(ns / LS_NS_PER_MS), time_variable};
}

static ls_instant get_expiry(const ls_timer_list *list)
{
    return make_instant(list->expiry_ns, list->time_variable);
}

static ls_instant get_due_time(ls_loop *loop, const ls_task *timer)
{
    return make_instant(timer->ready_ns,
                        loop->oracle ? loop->oracle->get_time_variable(loop->oracle, timer) : 0);
}

/* After a pass, Node.js arms its timer for at least a millisecond after its last clock read. It
 * does so before the last callback's drain. */
static void update_earliest_pass(ls_simulation *state)
{
    state->timers.earliest_pass = ls_instant_add_ms(state->timers.last_clock_read, 1);
}

uint64_t ls_simulation_start_timer(ls_loop *loop, const ls_task *task, bool repeats)
{
    ls_simulation *state = loop->simulation;
    state->timers.last_clock_read = ls_simulation_inject_delay(loop, LS_BEFORE_TIMER_START, task);
    if (repeats || (loop->task && loop->running.queue_id == LS_QUEUE_TIMERS))
        update_earliest_pass(state);
    return (uint64_t)state->timers.last_clock_read.ms * LS_NS_PER_MS;
}

static void collect_candidates(const ls_loop *loop, size_t index, struct candidate_set *candidates)
{
    const ls_timers *timers = &loop->timers;
    if (index >= timers->count || candidates->is_partial)
        return;
    ls_instant expiry = get_expiry(timers->heap[index]);
    if (expiry.ms > get_expiry(timers->heap[0]).ms + ls_simulation_get_spread_ms(loop))
        return;
    candidates->is_partial = candidates->count == LS_MAX_CANDIDATES;
    if (!candidates->is_partial)
        candidates->items[candidates->count++] = (ls_timer_candidate){
            expiry, timers->heap[index]->sequence - loop->simulation->timers.first_sequence};
    collect_candidates(loop, 2 * index + 1, candidates);
    collect_candidates(loop, 2 * index + 2, candidates);
}

/* Returns the expiry of the first list. Reports the candidates for first to the oracle whenever the
 * lists have changed. */
static ls_instant get_first_expiry(ls_loop *loop)
{
    ls_simulation *state = loop->simulation;
    const ls_timers *timers = &loop->timers;
    if (state->timers.ranked_sequence != timers->next_sequence ||
        state->timers.ranked_count != timers->count) {
        state->timers.ranked_sequence = timers->next_sequence;
        state->timers.ranked_count = timers->count;
        state->timers.is_due_known = false;
        if (loop->oracle && timers->count > 1) {
            struct candidate_set candidates = {.count = 0};
            collect_candidates(loop, 0, &candidates);
            loop->oracle->on_ranking(loop->oracle, candidates.items, candidates.count,
                                     candidates.is_partial);
        }
    }
    return get_expiry(timers->heap[0]);
}

/* Returns whether another callback could run instead of the first list's timer, which is due at
 * `due`. */
static bool is_contested(const ls_loop *loop, ls_instant due)
{
    const ls_timers *timers = &loop->timers;
    const ls_timer_list *current_list = timers->running ? timers->running : timers->heap[0];
    for (size_t i = 0; i < 3 && i < timers->count; i++) {
        if (timers->heap[i] != current_list &&
            get_expiry(timers->heap[i]).ms <= due.ms + ls_simulation_get_spread_ms(loop))
            return true;
    }
    return ls_loop_has_ready_work(loop) || loop->pool.outstanding;
}

ls_instant ls_simulation_get_next_pass(ls_loop *loop)
{
    ls_simulation *state = loop->simulation;
    ls_instant expiry = get_first_expiry(loop);
    if (!state->timers.is_due_known) {
        /* A timer that was not due in the last pass expires at least 1 ms after that pass
         * anyway. */
        ls_instant earliest_pass = state->timers.earliest_pass;
        bool may_constrain = earliest_pass.time_variable != state->timers.pass.time_variable ||
                             earliest_pass.ms > state->timers.pass.ms + 1;
        bool constrains =
            may_constrain && !ls_simulation_compare_times(loop, earliest_pass, expiry,
                                                          is_contested(loop, earliest_pass));
        state->timers.due = constrains ? earliest_pass : expiry;
        state->timers.is_due_known = true;
    }
    return state->timers.due;
}

/* Injecting a delay has no effect on a loop that is about to sleep, but it does affect a pass that
 * runs regardless. */
static void try_begin_pass(ls_loop *loop, ls_instant due)
{
    ls_simulation *state = loop->simulation;
    bool may_delay = ls_loop_has_ready_work(loop);
    ls_instant now = may_delay ? ls_simulation_inject_delay(loop, LS_BEFORE_TIMERS_PHASE,
                                                            ls_loop_get_first_timer(loop))
                               : ls_simulation_get_time(loop);
    if (!ls_simulation_compare_times(loop, due, now, is_contested(loop, due))) {
        state->timers.checked_time_variable = now.time_variable;
        return;
    }
    state->timers.pass = may_delay ? now
                                   : ls_simulation_inject_delay(loop, LS_BEFORE_TIMERS_PHASE,
                                                                ls_loop_get_first_timer(loop));
    state->timers.last_clock_read = state->timers.pass;
    state->timers.is_due_known = false;
    state->timers.checked_time_variable = UINT32_MAX;
    update_earliest_pass(state);
}

uint64_t ls_simulation_get_timers_due_ns(ls_loop *loop, ls_phase phase)
{
    if (!loop->timers.count)
        return UINT64_MAX;
    ls_instant due = ls_simulation_get_next_pass(loop);
    ls_instant now = ls_simulation_get_time(loop);
    if (phase == LS_PHASE_TIMERS)
        try_begin_pass(loop, due);
    else if (now.time_variable != loop->simulation->timers.checked_time_variable)
        ls_simulation_compare_times(loop, due, now, is_contested(loop, due));
    return (uint64_t)due.ms * LS_NS_PER_MS;
}

static void on_expiry_set(ls_loop *loop, ls_timer_list *list, const ls_task *head)
{
    list->time_variable = get_due_time(loop, head).time_variable;
}

static void on_check(ls_loop *loop, const ls_task *head)
{
    ls_instant due = head ? get_due_time(loop, head) : get_first_expiry(loop);
    bool is_due = ls_simulation_compare_times(loop, due, loop->simulation->timers.pass,
                                              is_contested(loop, due));
    if (is_due)
        update_earliest_pass(loop->simulation);
}

const ls_timers_observer ls_simulation_timers_observer = {on_expiry_set, on_check};

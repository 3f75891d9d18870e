/* This file implements the virtual clock. */
#include "core/simulation/state.h"

enum {
    CLOCK_READ_NS = 100,
    /* After this many steps without a sleep, the program is assumed to busy-wait on the clock. Each
     * step then adds a thousandth of the drift so far, up to a millisecond. */
    BUSY_WAIT_STEPS = 10000,
    DRIFT_DIVISOR = 1000,
    MAX_DELAYED_READS = 8, /* This limit is per tick. A busy-wait makes thousands of reads. */
};

static void set_clock(ls_loop *loop, uint64_t ns)
{
    loop->timing.now = ns;
    atomic_store_explicit(&loop->simulation->now_ns, ns, memory_order_relaxed);
}

void ls_simulation_set_time(ls_loop *loop, ls_instant instant)
{
    ls_simulation *state = loop->simulation;
    set_clock(loop, (uint64_t)instant.ms * LS_NS_PER_MS + state->now_ns % LS_NS_PER_MS);
    state->time_variable = instant.time_variable;
}

ls_instant ls_simulation_inject_delay(ls_loop *loop, ls_choice_point choice_point,
                                      const ls_task *task)
{
    if (loop->oracle)
        ls_simulation_set_time(loop, loop->oracle->inject_delay(loop->oracle,
                                                                ls_simulation_get_time(loop),
                                                                choice_point, task));
    return ls_simulation_get_time(loop);
}

void ls_simulation_apply_drift(ls_loop *loop, uint64_t min_ns)
{
    ls_simulation *state = loop->simulation;
    uint64_t ns = ++state->drift.steps > BUSY_WAIT_STEPS ? state->drift.ns / DRIFT_DIVISOR : 0;
    ns = ns < min_ns ? min_ns : ns < LS_NS_PER_MS ? ns : LS_NS_PER_MS;
    state->drift.ns += ns;
    set_clock(loop, state->now_ns + ns);
}

bool ls_simulation_compare_times(ls_loop *loop, ls_instant early, ls_instant late,
                                 bool is_contested)
{
    ls_order order = {early, late};
    bool holds = early.ms <= late.ms;
    if (loop->oracle && early.time_variable != late.time_variable)
        loop->oracle->on_comparison(loop->oracle, holds ? order : ls_order_negate(order),
                                    is_contested);
    return holds;
}

uint64_t ls_observe_clock(ls_loop *loop)
{
    if (!loop->simulation)
        return ls_read_clock(loop);
    ls_simulation_apply_drift(loop, CLOCK_READ_NS);
    if (loop->simulation->drift.clock_read_count++ < MAX_DELAYED_READS)
        ls_simulation_inject_delay(loop, LS_BEFORE_CLOCK_READ, NULL);
    if (loop->oracle)
        loop->oracle->on_clock_read(loop->oracle, ls_simulation_get_time(loop));
    return loop->timing.now;
}

bool ls_simulate_time(ls_loop *loop, uint64_t ns)
{
    if (loop->simulation)
        set_clock(loop, loop->simulation->now_ns + ns);
    return loop->simulation != NULL;
}

#include "api/explore/readings.h"

#include "api/explore/oracle.h"

static constexpr uint64_t WALL_CLOCK_START_MS = 1'735'689'600'000; /* 2025-01-01T00:00:00Z */

static void append_reading(struct simulation_run *run, struct path_reading reading)
{
    struct path *path = &run->path;
    uint32_t count = ARRAY_COUNT(path->readings, struct path_reading);
    struct path_reading *readings = ARRAY_ITEMS(path->readings, struct path_reading);
    if (count && readings[count - 1].instant.time_variable == reading.instant.time_variable)
        readings[count - 1].taint |= reading.taint;
    else if (path->is_truncated)
        run->readings.dropped_taint |= reading.taint;
    else
        ARRAY_PUSH(path->readings, struct path_reading, reading);
}

/* Maps `ns` into the last microsecond of its millisecond, and keeps readings in order. */
static uint64_t move_to_end_of_ms(uint64_t ns)
{
    uint64_t fraction_ns = ns % LS_NS_PER_MS;
    return ns - fraction_ns + LS_NS_PER_MS - LS_NS_PER_US + fraction_ns / LS_NS_PER_US;
}

struct clock_reading readings_read_clock(struct execution *execution, enum clock_kind kind,
                                         uint32_t (*get_label)(void))
{
    struct simulation_run *run = get_simulation_run(execution);
    struct reading_state *state = &run->readings;
    uint32_t label = get_label();
    uint32_t number = state->count++;
    uint32_t choice_count = run->choice_counts[LS_BEFORE_CLOCK_READ];
    state->label = label;
    uint64_t ns = ls_observe_clock(run->runner.loop);
    bool starts_variable = run->choice_counts[LS_BEFORE_CLOCK_READ] != choice_count;
    if (state->late_ms != state->now.ms &&
        oracle_choose_late_reading(run, number, label, starts_variable))
        state->late_ms = state->now.ms;
    bool is_late = state->late_ms == state->now.ms;
    /* Source locations that share a taint bit are marked as used together, which only adds runs. */
    uint32_t taint = run->records_path ? UINT32_C(1) << label % TAINT_BITS : 0;
    if (taint)
        append_reading(run,
                       (struct path_reading){state->now, number, label, taint, NO_STEP, is_late});
    ns = (is_late ? move_to_end_of_ms(ns) : ns) - execution->result->trace.origin_ns;
    if (kind == WALL_CLOCK) /* At a late reading, it ticks before the timers' clock. */
        ns = (WALL_CLOCK_START_MS + ns / LS_NS_PER_MS + is_late) * LS_NS_PER_MS;
    return (struct clock_reading){ns, taint};
}

static void record_use(struct path *path, uint32_t index)
{
    struct path_reading *reading = &ARRAY_ITEMS(path->readings, struct path_reading)[index];
    reading->step_index = path->step_count;
    path_add_step(path,
                  (struct path_step){READING_STEP, true, true,
                                     .subject = {"clock reading", reading->label},
                                     .reading_index = index},
                  encode_reading(reading->instant.ms, reading->is_late));
}

void readings_mark_used(struct execution *execution, uint32_t taint)
{
    struct simulation_run *run = get_simulation_run(execution);
    struct path *path = &run->path;
    const struct path_reading *readings = ARRAY_ITEMS(path->readings, struct path_reading);
    uint32_t count = ARRAY_COUNT(path->readings, struct path_reading);
    path->is_partial |= path->readings.failed || taint & run->readings.dropped_taint;
    for (uint32_t bits = count ? taint : 0; bits; bits &= bits - 1) {
        unsigned bit = (unsigned)__builtin_ctz(bits);
        for (uint32_t i = run->readings.cursors[bit]; i < count; i++) {
            if (readings[i].taint >> bit & 1 && readings[i].step_index == NO_STEP)
                record_use(path, i);
        }
        run->readings.cursors[bit] = count - 1; /* The last reading can still gain this bit. */
    }
}

#include "api/explore/simulation_run.h"

enum { MAX_CALLBACKS = 1'000'000 };

static constexpr int64_t MAX_VIRTUAL_MS = INT64_C(100) * 365 * 24 * 3600 * 1000;

static ls_stop_kind get_interruption_at(const struct simulation_run *run, uint64_t now_ns)
{
    return run->owner->registration.is_cancelled ? LS_STOP_CANCELLED
           : now_ns >= run->deadline_ns          ? LS_STOP_DEADLINE
                                                 : LS_STOP_NONE;
}

ls_stop_kind simulation_run_get_interruption(const struct simulation_run *run)
{
    return get_interruption_at(run, uv_hrtime());
}

/* The deadline and `max_block_ms` are measured on the real clock. */
ls_stop_kind simulation_run_get_stop_kind(ls_oracle *oracle)
{
    struct simulation_run *run = LS_OWNER(oracle, struct simulation_run, oracle);
    ls_loop *loop = run->runner.loop;
    uint64_t now_ns = uv_hrtime();
    uint64_t max_block_ns = run->runner.policy->max_block_ms * LS_NS_PER_MS;
    if (run->current_tick != ls_loop_get_tick_count(loop))
        run->tick_start_ns = now_ns;
    run->current_tick = ls_loop_get_tick_count(loop);
    if (run->job->result.trace.callback_count > MAX_CALLBACKS ||
        (int64_t)(ls_now(loop) / LS_NS_PER_MS) - run->start_ms > MAX_VIRTUAL_MS)
        return LS_STOP_FAILED;
    bool is_blocked = max_block_ns && now_ns - run->tick_start_ns > max_block_ns;
    return is_blocked ? LS_STOP_BLOCKED : get_interruption_at(run, now_ns);
}

struct buffer simulation_run_new_buffer(const struct simulation_run *run)
{
    return (struct buffer){.loop = run->runner.loop, .account = &run->owner->account};
}

struct schedule simulation_run_get_schedule(const struct simulation_run *run)
{
    return (struct schedule){ARRAY_ITEMS(run->deviations, struct deviation),
                             ARRAY_COUNT(run->deviations, struct deviation), run->schedule.io_ms,
                             run->schedule.seed};
}

void simulation_run_add_to_table(const struct simulation_run *run, struct operation_table *table,
                                 struct subject subject, uint64_t value, bool keeps_maximum)
{
    char location[LOCATION_SIZE];
    *result_write_location(location, &run->job->result, subject.label) = '\0';
    struct operation_row *row =
        operation_table_get_row(table, &run->owner->arena, subject.name, location);
    if (row)
        row->value = !keeps_maximum ? row->value + value : value > row->value ? value : row->value;
}

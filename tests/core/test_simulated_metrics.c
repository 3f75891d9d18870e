/* The loop's time metrics on the simulated clock, where a given load has exact values. */
#include <loopscope.h>

#include "tests/core/unit.h"

enum { P50, P95, P99, MAX, QUANTILE_COUNT };

/* An interval timer whose callback blocks the loop for `block_ms`, `run_count` times. */
struct periodic_load {
    ls_task task;
    ls_loop *loop;
    uint64_t period_ms, block_ms, run_count;
};

struct measurement {
    ls_figures metrics;
    uint64_t elapsed_ns;
    uint64_t lag_ns[QUANTILE_COUNT];
};

static void on_interval(ls_task *task)
{
    struct periodic_load *load = LS_OWNER(task, struct periodic_load, task);
    assert_true(ls_simulate_time(load->loop, load->block_ms * LS_NS_PER_MS));
    if (--load->run_count == 0)
        ls_cancel(task);
}

/* Runs `load` to completion on a new simulated loop. The result is valid until the next call. */
static const struct measurement *measure_load(struct periodic_load load)
{
    static const double quantiles[QUANTILE_COUNT] = {0.5, 0.95, 0.99, 1};
    static struct measurement result;
    load.loop = ls_loop_new(&(ls_loop_options){.is_simulated = true});
    assert_non_null(load.loop);
    uint64_t start_ns = ls_now(load.loop);
    ls_task_init(&load.task, ls_loop_scope(load.loop), on_interval);
    assert_int_equal(ls_set_interval(&load.task, (double)load.period_ms), 0);
    assert_true(ls_loop_run(load.loop));
    result.elapsed_ns = ls_now(load.loop) - start_ns;
    ls_loop_figures(load.loop, &result.metrics);
    ls_lag_quantiles(&result.metrics.spans, result.metrics.idle_ns, quantiles, QUANTILE_COUNT,
                     result.lag_ns);
    ls_loop_free(load.loop);
    return &result;
}

/* Truncation discards the microsecond by which a tick advances the simulated clock. */
static uint64_t truncate_to_ms(uint64_t ns)
{
    return ns / LS_NS_PER_MS;
}

TEST(a_load_of_7_ms_in_every_10_is_split_into_active_and_idle_time)
{
    const struct measurement *result =
        measure_load((struct periodic_load){.period_ms = 10, .block_ms = 7, .run_count = 100});
    assert_int_equal(truncate_to_ms(result->metrics.active_ns), 100 * 7);
    assert_int_equal(truncate_to_ms(result->metrics.idle_ns), 10 + 99 * 3);
    assert_int_equal(result->metrics.phases[LS_PHASE_TIMERS].time_ns, 700 * LS_NS_PER_MS);
    assert_int_equal(result->metrics.active_ns + result->metrics.idle_ns, result->elapsed_ns);
}

TEST(a_loop_blocked_half_of_the_time_has_a_p99_lag_of_nearly_one_block)
{
    const struct measurement *result =
        measure_load((struct periodic_load){.period_ms = 200, .block_ms = 100, .run_count = 6});
    /* The histogram represents a block of 100 ms by its bucket's midpoint, 98.566 ms. With 700 ms
     * of idle time, the period is 1291.4 ms, and quantile q is 98.566 - (1 - q) * 1291.4 / 6. */
    assert_int_equal(result->lag_ns[P50], 0);
    assert_int_equal(truncate_to_ms(result->lag_ns[P95]), 87);
    assert_int_equal(truncate_to_ms(result->lag_ns[P99]), 96);
    assert_int_equal(truncate_to_ms(result->lag_ns[MAX]), 98);
}

TEST(an_idle_loop_has_no_lag)
{
    const struct measurement *result =
        measure_load((struct periodic_load){.period_ms = 250, .block_ms = 0, .run_count = 40});
    assert_int_equal(result->lag_ns[P99], 0);
    assert_int_equal(truncate_to_ms(result->metrics.active_ns), 0);
    assert_int_equal(truncate_to_ms(result->elapsed_ns), 40 * 250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_of_7_ms_in_every_10_is_split_into_active_and_idle_time),
        cmocka_unit_test(a_loop_blocked_half_of_the_time_has_a_p99_lag_of_nearly_one_block),
        cmocka_unit_test(an_idle_loop_has_no_lag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

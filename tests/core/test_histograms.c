#include <loopscope.h>
#include <stdlib.h>

#include "tests/core/unit.h"

enum { QUANTILE_COUNT = 5, SAMPLE_COUNT = 10000 };

static const double quantiles[QUANTILE_COUNT] = {0, 0.5, 0.95, 0.99, 1};

static void expect_near(uint64_t ns, double exact, double tolerance)
{
    if ((double)ns < exact - tolerance - 1 || (double)ns > exact + tolerance + 1)
        fail_msg("%.0f is not within %.0f of %.0f", (double)ns, tolerance, exact);
}

TEST(buckets_are_contiguous_and_narrow)
{
    for (size_t i = 0; i < LS_HISTOGRAM_BUCKETS; i++) {
        uint64_t edges[] = {ls_histogram_get_lower_bound(i),
                            ls_histogram_get_lower_bound(i + 1) - 1};
        EACH(edge, edges) {
            assert_int_equal(ls_histogram_get_index(*edge), i);
            expect_near(ls_histogram_get_midpoint(i), (double)*edge, 0.032 * (double)*edge);
        }
    }
    assert_int_equal(ls_histogram_get_lower_bound(0), 0);
    assert_int_equal(ls_histogram_get_index(UINT64_MAX), LS_HISTOGRAM_BUCKETS - 1);
}

TEST(an_empty_histogram_returns_zeros)
{
    ls_histogram empty = {};
    uint64_t zeros[QUANTILE_COUNT] = {}, ns[QUANTILE_COUNT] = {1, 1, 1, 1, 1},
             lag_ns[QUANTILE_COUNT] = {1, 1, 1, 1, 1};
    ls_histogram_quantiles(&empty, quantiles, QUANTILE_COUNT, ns);
    ls_lag_quantiles(&empty, LS_NS_PER_S, quantiles, QUANTILE_COUNT, lag_ns);
    assert_memory_equal(ns, zeros, sizeof ns);
    assert_memory_equal(lag_ns, zeros, sizeof ns);
}

TEST(a_quantile_is_the_sample_of_its_rank)
{
    ls_histogram histogram = {};
    for (uint64_t sample = 1; sample <= 10; sample++)
        ls_histogram_record(&histogram, sample);
    uint64_t ns[QUANTILE_COUNT], expected[QUANTILE_COUNT] = {1, 5, 10, 10, 10};
    ls_histogram_quantiles(&histogram, quantiles, QUANTILE_COUNT, ns);
    assert_memory_equal(ns, expected, sizeof ns);
    assert_int_equal(histogram.sum_ns, 55);
}

static int compare_samples(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t samples[SAMPLE_COUNT];

/* Fills `samples` with sorted durations of many magnitudes, and returns their histogram. */
static ls_histogram record_samples(uint64_t seed)
{
    ls_histogram histogram = {};
    uint64_t exponent_count = 3 + seed;
    EACH(sample, samples) {
        *sample = generate_random_below(&seed, UINT64_C(1000)
                                                   << generate_random_below(&seed, exponent_count));
        ls_histogram_record(&histogram, *sample);
    }
    qsort(samples, SAMPLE_COUNT, sizeof *samples, compare_samples);
    return histogram;
}

TEST(quantiles_are_within_a_bucket_of_the_exact_ones)
{
    static const size_t ranks[QUANTILE_COUNT] = {1, 5000, 9500, 9900, SAMPLE_COUNT};
    for (uint64_t seed = 1; seed <= 20; seed++) {
        ls_histogram histogram = record_samples(seed);
        uint64_t ns[QUANTILE_COUNT];
        ls_histogram_quantiles(&histogram, quantiles, QUANTILE_COUNT, ns);
        for (size_t i = 0; i < QUANTILE_COUNT; i++)
            expect_near(ns[i], (double)samples[ranks[i] - 1],
                        0.032 * (double)samples[ranks[i] - 1]);
    }
}

TEST(a_loop_blocked_half_of_the_time_lags_nearly_a_block_at_p99)
{
    ls_histogram spans = {};
    for (int i = 0; i < 50; i++)
        ls_histogram_record(&spans, 100 * LS_NS_PER_MS);
    uint64_t ns[QUANTILE_COUNT];
    ls_lag_quantiles(&spans, 5 * LS_NS_PER_S, quantiles, QUANTILE_COUNT, ns);
    assert_int_equal(ns[0], 0);
    expect_near(ns[1], 0, 2e6);
    expect_near(ns[2], 90e6, 3e6);
    expect_near(ns[3], 98e6, 3e6);
    expect_near(ns[4], 100e6, 3e6);
}

/* Returns the total time, over all spans in `samples`, during which an arrival would wait longer
 * than `ns`. */
static double sum_time_waiting_over(double ns)
{
    double total = 0;
    EACH(span, samples)
        total += (double)*span > ns ? (double)*span - ns : 0;
    return total;
}

TEST(lag_quantiles_are_within_5_percent_of_the_exact_ones)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        ls_histogram spans = record_samples(seed);
        uint64_t idle_ns = spans.sum_ns / 4 * (seed % 3);
        uint64_t ns[QUANTILE_COUNT];
        ls_lag_quantiles(&spans, idle_ns, quantiles, QUANTILE_COUNT, ns);
        for (size_t i = 1; i < QUANTILE_COUNT; i++) {
            double above = (1 - quantiles[i]) * (double)(spans.sum_ns + idle_ns);
            assert_true(sum_time_waiting_over((double)ns[i] / 1.05) > above);
            assert_true(sum_time_waiting_over((double)ns[i] / 0.95) <= above);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_are_contiguous_and_narrow),
        cmocka_unit_test(an_empty_histogram_returns_zeros),
        cmocka_unit_test(a_quantile_is_the_sample_of_its_rank),
        cmocka_unit_test(quantiles_are_within_a_bucket_of_the_exact_ones),
        cmocka_unit_test(a_loop_blocked_half_of_the_time_lags_nearly_a_block_at_p99),
        cmocka_unit_test(lag_quantiles_are_within_5_percent_of_the_exact_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

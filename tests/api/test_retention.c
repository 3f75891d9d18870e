/* Which records the stall log and the pool log retain, with synthetic timestamps. */
#include "tests/api/runner_fixture.h"

static struct stall_log *const stall_log = &runners[0].stalls;
static struct pool_log *const pool_log = &runners[0].pool;

/* Records a stall in the server's own work that starts at `start_ms`, and returns its serial. */
static uint64_t record_stall(ls_queue queue, uint64_t start_ms, uint64_t duration_ms)
{
    ls_slow_span span = {ls_loop_scope(runners[0].loop), .queue = queue,
                         .start_ns = start_ms * LS_NS_PER_MS,
                         .end_ns = (start_ms + duration_ms) * LS_NS_PER_MS};
    stall_log_add_record(stall_log, &span, &(struct blocker){}, "");
    return stall_log_get_count(stall_log);
}

/* Returns whether `serial` is listed at `now_ms`. Also asserts that the list is newest first, and
 * begins with the latest 16 records. */
static bool is_listed(uint64_t serial, uint64_t now_ms)
{
    uint64_t serials[RETENTION_CAPACITY];
    uint64_t total_count = stall_log_get_count(stall_log);
    size_t count = stall_log_list_serials(stall_log, now_ms * LS_NS_PER_MS, serials);
    assert_true(count >= 16 || count == total_count);
    bool is_found = false;
    for (size_t i = 0; i < count; i++) {
        assert_true(i < 16 ? serials[i] == total_count - i : serials[i] < serials[i - 1]);
        is_found |= serials[i] == serial;
    }
    return is_found;
}

TEST(the_longest_stall_is_listed_for_a_minute_among_many_shorter_ones)
{
    uint64_t longest = record_stall(LS_QUEUE_TIMERS, 0, 2000);
    for (uint64_t start_ms = 2000; start_ms < 61'980; start_ms += 20)
        record_stall(LS_QUEUE_TIMERS, start_ms, 13);
    assert_true(is_listed(longest, 61'999));
    assert_false(is_listed(longest, 62'000));
    assert_int_equal(stall_log_find_longest(stall_log, 0), longest);
    assert_int_equal(stall_log_find_longest(stall_log, stall_log_get_count(stall_log)), 0);
    struct stall stall;
    assert_true(stall_log_copy(stall_log, longest, &stall));
    assert_int_equal(stall.end_ns - stall.start_ns, 2000 * LS_NS_PER_MS);
    assert_false(stall_log_copy(stall_log, 0, &stall));
}

TEST(the_three_longest_of_each_queue_are_listed_at_all_times)
{
    enum { STALL_COUNT = 1500, INTERVAL_MS = 200, WINDOW_LENGTH = 60'000 / INTERVAL_MS };
    static const ls_queue queues[] = {LS_QUEUE_TIMERS, LS_QUEUE_MICROTASK, LS_QUEUE_COUNT};
    static uint64_t durations_ms[STALL_COUNT];
    for (size_t n = 0; n < STALL_COUNT; n++) {
        uint64_t now_ms = (n + 1) * INTERVAL_MS;
        /* The ranges differ, so that one queue's longest is shorter than another's typical. */
        durations_ms[n] = 11 + n % 3 * 60 + mix_hash(1, n) % 60;
        record_stall(queues[n % 3], now_ms - durations_ms[n], durations_ms[n]);
        size_t first = n < WINDOW_LENGTH ? 0 : n - WINDOW_LENGTH + 1;
        for (size_t i = first; i <= n && n % 7 == 0; i++) {
            size_t longer_count = 0;
            for (size_t other = first; other <= n; other++)
                longer_count +=
                    other != i && other % 3 == i % 3 && durations_ms[other] >= durations_ms[i];
            assert_true(longer_count >= 3 || is_listed(i + 1, now_ms));
        }
    }
}

TEST(a_full_log_evicts_the_shortest_of_the_largest_queue)
{
    uint64_t only_immediate = record_stall(LS_QUEUE_IMMEDIATE, 0, 11);
    for (uint64_t n = 0; n < 200; n++)
        record_stall(LS_QUEUE_TIMERS, 20 + n * 250, 250 - n);
    assert_true(is_listed(only_immediate, 51'000));
    for (uint64_t n = 1; n <= 40; n++)
        assert_true(is_listed(only_immediate + n, 51'000));
    assert_false(is_listed(only_immediate + 100, 51'000));
}

static void record_wait(uint64_t job_number, uint64_t end_ms, uint64_t duration_ms)
{
    struct blocker blocker = {};
    *write_uint(blocker.job_id, job_number) = '\0';
    pool_log_record_wait(pool_log, job_number, &blocker, (end_ms - duration_ms) * LS_NS_PER_MS,
                         end_ms * LS_NS_PER_MS);
}

TEST(the_longest_pool_wait_is_listed_for_a_minute_among_many_shorter_ones)
{
    static struct pool_wait waits[RETENTION_CAPACITY];
    record_wait(1, 5000, 5000);
    for (uint64_t job_number = 2; job_number <= 500; job_number++)
        record_wait(job_number, 5000 + job_number * 20, 13);
    assert_int_equal(pool_log_copy_waits(pool_log, 64'999 * LS_NS_PER_MS, waits), 17);
    assert_string_equal(waits[0].blocker.job_id, "500");
    assert_string_equal(waits[15].blocker.job_id, "485");
    assert_string_equal(waits[16].blocker.job_id, "1");
    assert_int_equal(waits[16].longest_ns, 5000 * LS_NS_PER_MS);
    assert_int_equal(pool_log_copy_waits(pool_log, 65'000 * LS_NS_PER_MS, waits), 16);
}

TEST(a_job_has_one_pool_wait_with_its_latest_end_and_longest_duration)
{
    static struct pool_wait waits[RETENTION_CAPACITY];
    record_wait(1, 100, 90);
    record_wait(2, 200, 20);
    record_wait(1, 300, 30);
    record_wait(1, 250, 40);
    assert_int_equal(pool_log_copy_waits(pool_log, LS_NS_PER_S, waits), 2);
    assert_string_equal(waits[0].blocker.job_id, "1");
    assert_int_equal(waits[0].end_ns, 300 * LS_NS_PER_MS);
    assert_int_equal(waits[0].longest_ns, 90 * LS_NS_PER_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUNNER_TEST(the_longest_stall_is_listed_for_a_minute_among_many_shorter_ones),
        RUNNER_TEST(the_three_longest_of_each_queue_are_listed_at_all_times),
        RUNNER_TEST(a_full_log_evicts_the_shortest_of_the_largest_queue),
        RUNNER_TEST(the_longest_pool_wait_is_listed_for_a_minute_among_many_shorter_ones),
        RUNNER_TEST(a_job_has_one_pool_wait_with_its_latest_end_and_longest_duration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

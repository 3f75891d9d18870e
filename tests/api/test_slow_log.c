#include "api/job/runner.h"
#include "tests/api/budget_fixture.h"

#define SLOW_LOG_TEST(test) cmocka_unit_test_setup_teardown(test, open_log, close_log)

enum { RANKING_CAPACITY = 5, MAX_BYTES = 1024 * 1024, MAX_LISTED_JOBS = 256 };

static struct slow_log *slow_log;
static struct runner runners[2];
static struct program program;

static int open_log(void **state)
{
    program = (struct program){.ref_count = 1};
    memset(runners, 0, sizeof runners);
    slow_log = slow_log_new(RANKING_CAPACITY, 2, MAX_BYTES);
    return open_budget(state) || uv_mutex_init(&runners[0].stalls.lock) ||
           uv_mutex_init(&runners[1].stalls.lock);
}

static int close_log(void **state)
{
    slow_log_free(slow_log, test_loop);
    assert_int_equal(program.ref_count, 1);
    return close_budget(state);
}

/* Describes a finished job. The tests identify a job by its `duration_ns`. */
struct job_spec {
    uint64_t end_seconds, duration_ns;
    bool has_failed;
    bool has_blocked; /* it blocked its loop for all of `duration_ns` */
    size_t loop_number, output_bytes;
};

static void record_stall(struct stall_log *log, struct job *job)
{
    job->stall_log = log;
    log->count++;
    *write_uint(job->result.id, log->count) = '\0';
    struct retention_key key = {log->count, job->result.ended_ns,
                                .duration_ns = job->result.ended_ns - job->result.arrived_ns};
    *write_string(log->records[retention_insert_key(&log->retention, key)].blocker.job_id,
                  job->result.id) = '\0';
}

static void finish_job(struct job_spec spec)
{
    struct job *job = job_new(&program, test_loop);
    job->result.ended_ns = (spec.end_seconds + 1) * LS_NS_PER_S;
    job->result.arrived_ns = job->result.ended_ns - spec.duration_ns;
    job->result.verdict = spec.has_failed ? JOB_FAILED : JOB_DONE;
    if (spec.has_blocked)
        record_stall(&runners[spec.loop_number].stalls, job);
    assert_true(!spec.output_bytes || buffer_resize(&job->result.output.lines, spec.output_bytes));
    if (slow_log_accepts(slow_log, job))
        slow_log_add(slow_log, job, spec.loop_number, test_loop);
    job_release(job, test_loop);
}

static void evict_expired_at(uint64_t now_seconds)
{
    slow_log_evict_expired(slow_log, (now_seconds + 1) * LS_NS_PER_S, test_loop);
}

static bool has_job(uint64_t duration_ns)
{
    struct job *jobs[MAX_LISTED_JOBS];
    bool is_found = false;
    assert_in_range(slow_log_get_capacity(slow_log), 1, MAX_LISTED_JOBS);
    for (size_t count = slow_log_list(slow_log, jobs); count--;) {
        is_found |= jobs[count]->result.ended_ns - jobs[count]->result.arrived_ns == duration_ns;
        job_release(jobs[count], test_loop);
    }
    return is_found;
}

TEST(the_slowest_and_the_latest_failed_jobs_are_retained_for_ten_minutes)
{
    for (uint64_t n = 0; n < 20; n++) {
        finish_job((struct job_spec){.duration_ns = 1000 + n * 7 % 20});
        finish_job((struct job_spec){.end_seconds = n, .duration_ns = 100 - n, .has_failed = true});
    }
    evict_expired_at(599);
    for (uint64_t n = 0; n < 20; n++) {
        assert_int_equal(has_job(1000 + n), n >= 20 - RANKING_CAPACITY);
        assert_int_equal(has_job(100 - n), n >= 20 - RANKING_CAPACITY);
    }
    evict_expired_at(600);
    assert_false(has_job(1019));
    assert_true(has_job(81));
    evict_expired_at(619);
    assert_int_equal(slow_log_get_bytes(slow_log), 0);
}

/* Jobs arrive in bursts one minute apart. Each burst scales its durations by a random factor. */
TEST(the_log_always_contains_the_slowest_jobs_of_the_last_ten_minutes)
{
    enum { MINUTE_COUNT = 60, JOBS_PER_MINUTE = 12 };
    static uint64_t durations_ns[MINUTE_COUNT * JOBS_PER_MINUTE];
    uint64_t random_state = 1;
    for (uint64_t minute = 0; minute < MINUTE_COUNT; minute++) {
        uint64_t scale = (random_state = mix_hash(random_state, minute)) % 9 + 1;
        for (uint64_t n = minute * JOBS_PER_MINUTE; n < (minute + 1) * JOBS_PER_MINUTE; n++) {
            durations_ns[n] =
                scale * ((random_state = mix_hash(random_state, n)) % 100 + 1) * 1000 + n;
            finish_job((struct job_spec){minute * 60, .duration_ns = durations_ns[n]});
        }
        evict_expired_at(minute * 60);
        const uint64_t *first = &durations_ns[(minute < 9 ? 0 : minute - 9) * JOBS_PER_MINUTE];
        const uint64_t *last = &durations_ns[(minute + 1) * JOBS_PER_MINUTE];
        for (const uint64_t *job = durations_ns; job < last; job++) {
            size_t slower_count = 0, later_slower_count = 0;
            for (const uint64_t *other = first; other < last; other++) {
                slower_count += *other > *job;
                later_slower_count += *other > *job && other > job;
            }
            if (job >= first && slower_count < RANKING_CAPACITY)
                assert_true(has_job(*job));
            if (job < first || later_slower_count >= RANKING_CAPACITY)
                assert_false(has_job(*job));
        }
    }
}

TEST(a_job_is_retained_while_the_stall_log_of_its_loop_lists_it)
{
    for (uint64_t n = 0; n < RANKING_CAPACITY; n++)
        finish_job((struct job_spec){.duration_ns = 1000 + n});
    finish_job((struct job_spec){.duration_ns = 1, .has_blocked = true});
    for (uint64_t n = 0; n < 100; n++)
        finish_job((struct job_spec){.duration_ns = 2, .has_blocked = true, .loop_number = 1});
    for (uint64_t n = 1; n < RETAINED_LATEST; n++)
        finish_job((struct job_spec){.duration_ns = 2, .has_blocked = true});
    evict_expired_at(5000);
    assert_true(has_job(1));
    finish_job((struct job_spec){5000, .duration_ns = 2, .has_blocked = true});
    evict_expired_at(5000);
    assert_false(has_job(1));
}

TEST(the_job_of_the_longest_stall_is_retained_for_a_minute_among_many_shorter_ones)
{
    for (uint64_t n = 0; n < RANKING_CAPACITY; n++)
        finish_job((struct job_spec){.duration_ns = 1000 + n});
    finish_job((struct job_spec){.duration_ns = 500, .has_blocked = true});
    for (uint64_t n = 0; n < 300; n++)
        finish_job((struct job_spec){.duration_ns = 3, .has_blocked = true});
    finish_job((struct job_spec){.duration_ns = 2, .has_blocked = true});
    evict_expired_at(59);
    assert_true(has_job(500) && has_job(2));
    evict_expired_at(60);
    assert_false(has_job(500));
}

TEST(memory_is_bounded_and_the_fastest_jobs_are_evicted_first)
{
    finish_job((struct job_spec){.duration_ns = 1, .has_failed = true});
    for (uint64_t duration_ns = 10; duration_ns < 15; duration_ns++)
        finish_job((struct job_spec){.duration_ns = duration_ns, .output_bytes = MAX_BYTES / 4});
    finish_job((struct job_spec){.duration_ns = 99, .output_bytes = MAX_BYTES});
    assert_in_range(slow_log_get_bytes(slow_log), MAX_BYTES / 4 * 3, MAX_BYTES);
    assert_true(has_job(1) && has_job(14) && has_job(13) && has_job(12));
    assert_false(has_job(11) || has_job(99));
    assert_true(slow_log_evict_one(slow_log, test_loop));
    assert_false(has_job(12));
}

TEST(shared_memory_is_counted_once)
{
    program.cached_bytes = MAX_BYTES / 4;
    for (uint64_t duration_ns = 1; duration_ns <= RANKING_CAPACITY; duration_ns++)
        finish_job((struct job_spec){.duration_ns = duration_ns,
                                     .has_failed = true,
                                     .has_blocked = true,
                                     .output_bytes = MAX_BYTES / 10});
    assert_in_range(slow_log_get_bytes(slow_log), MAX_BYTES / 4 * 3, MAX_BYTES / 5 * 4);
    assert_true(has_job(1));
    while (slow_log_evict_one(slow_log, test_loop))
        continue;
    assert_int_equal(slow_log_get_bytes(slow_log), 0);
}

TEST(later_growth_of_a_program_counts_towards_the_limit)
{
    for (uint64_t duration_ns = 1; duration_ns <= 3; duration_ns++)
        finish_job((struct job_spec){.duration_ns = duration_ns, .output_bytes = MAX_BYTES / 4});
    program.cached_bytes = MAX_BYTES / 3;
    evict_expired_at(0);
    assert_in_range(slow_log_get_bytes(slow_log), MAX_BYTES / 2 + MAX_BYTES / 3, MAX_BYTES);
    assert_true(has_job(3) && has_job(2));
    assert_false(has_job(1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SLOW_LOG_TEST(the_slowest_and_the_latest_failed_jobs_are_retained_for_ten_minutes),
        SLOW_LOG_TEST(the_log_always_contains_the_slowest_jobs_of_the_last_ten_minutes),
        SLOW_LOG_TEST(a_job_is_retained_while_the_stall_log_of_its_loop_lists_it),
        SLOW_LOG_TEST(
            the_job_of_the_longest_stall_is_retained_for_a_minute_among_many_shorter_ones),
        SLOW_LOG_TEST(memory_is_bounded_and_the_fastest_jobs_are_evicted_first),
        SLOW_LOG_TEST(shared_memory_is_counted_once),
        SLOW_LOG_TEST(later_growth_of_a_program_counts_towards_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

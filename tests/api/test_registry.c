#include <stdio.h>

#include "api/job/registry.h"
#include "tests/api/budget_fixture.h"

#define REGISTRY_TEST(test) cmocka_unit_test_setup_teardown(test, open_registry, close_registry)

static struct registry registry;
static struct program program = {.ref_count = 1};

static int open_registry(void **state)
{
    return open_budget(state) || !registry_init(&registry);
}

static int close_registry(void **state)
{
    registry_free(&registry, test_loop);
    return close_budget(state);
}

static struct job *add_job(bool is_retained)
{
    struct job *job = job_new(&program, test_loop);
    job->is_retained = is_retained;
    registry_add(&registry, job);
    return job;
}

/* Finishes `job` at the time `end_seconds` and releases it. The returned pointer is valid only if
 * the job is retained. */
static struct job *finish_job(struct job *job, uint64_t end_seconds)
{
    job->result.ended_ns = end_seconds * LS_NS_PER_S;
    registry_finish(&registry, job, JOB_DONE);
    job_release(job, test_loop);
    return job;
}

static bool is_registered(const char *prefix, const char *suffix)
{
    char id[2 * JOB_ID_SIZE];
    (void)snprintf(id, sizeof id, "%s%s", prefix, suffix);
    struct job *job = registry_find(&registry, text_from_string(id));
    if (job)
        job_release(job, test_loop);
    return job != NULL;
}

/* Asserts the order of the listed jobs. Each decimal digit of `expected_digits` is a job's
 * number. */
static void expect_listed(size_t limit, uint64_t expected_digits, uint64_t expected_omitted_count)
{
    struct job *jobs[9];
    uint64_t actual_digits = 0, omitted_count = 0;
    size_t count = registry_list(&registry, jobs, limit, &omitted_count);
    for (size_t i = 0; i < count; i++) {
        actual_digits = actual_digits * 10 + jobs[i]->registration.number.key;
        job_release(jobs[i], test_loop);
    }
    assert_int_equal(actual_digits, expected_digits);
    assert_int_equal(omitted_count, expected_omitted_count);
}

TEST(a_job_is_found_by_its_id_and_by_no_other)
{
    static const char *const wrong_suffixes[] = {
        "", "-", "1", "-0", "-01", "-2", "-1 ", "-+1", "-18446744073709551617"};
    struct job *job = add_job(false);
    assert_true(is_registered(job->result.id, ""));
    assert_true(is_registered(registry.prefix, "-1"));
    EACH(suffix, wrong_suffixes)
        assert_false(is_registered(registry.prefix, *suffix));
    struct registry other_registry;
    assert_true(registry_init(&other_registry));
    assert_false(is_registered(other_registry.prefix, "-1"));
    registry_free(&other_registry, test_loop);
    finish_job(job, 0);
    assert_false(is_registered(registry.prefix, "-1"));
}

TEST(running_jobs_are_listed_before_retained_ones_and_newest_first)
{
    struct job *first = add_job(true), *second = add_job(true), *third = add_job(false);
    finish_job(add_job(true), 0);
    finish_job(second, 0);
    expect_listed(9, 3124, 0);
    expect_listed(3, 312, 1);
    finish_job(first, 0);
    finish_job(third, 0);
    expect_listed(9, 124, 0);
    assert_int_equal(registry_get_counts(&registry).by_status[JOB_RUNNING], 0);
    assert_int_equal(registry_get_counts(&registry).by_status[JOB_DONE], 4);
    assert_int_equal(registry_get_counts(&registry).retained, 3);
}

TEST(a_result_is_retained_for_ten_minutes_after_the_job_ends)
{
    struct job *running = add_job(true);
    finish_job(add_job(true), 5);
    finish_job(add_job(true), 5);
    finish_job(add_job(true), 6);
    registry_evict_expired(&registry, 605 * LS_NS_PER_S - 1, test_loop);
    expect_listed(9, 1432, 0);
    registry_evict_expired(&registry, 605 * LS_NS_PER_S, test_loop);
    expect_listed(9, 14, 0);
    finish_job(running, 700);
    registry_evict_expired(&registry, 1299 * LS_NS_PER_S, test_loop);
    expect_listed(9, 1, 0);
}

TEST(only_fetched_results_are_evicted_and_in_fetch_order)
{
    struct job *first = finish_job(add_job(true), 0), *second = add_job(true),
               *third = finish_job(add_job(true), 0);
    registry_mark_fetched(&registry, second);
    finish_job(second, 0);
    assert_false(registry_evict_fetched(&registry, test_loop));
    registry_mark_fetched(&registry, third);
    registry_mark_fetched(&registry, first);
    registry_mark_fetched(&registry, third);
    assert_true(registry_evict_fetched(&registry, test_loop));
    expect_listed(9, 21, 0);
    assert_true(registry_evict_fetched(&registry, test_loop));
    assert_false(registry_evict_fetched(&registry, test_loop));
    expect_listed(9, 2, 0);
}

TEST(a_removed_result_stays_valid_while_it_is_referenced)
{
    struct job *job = job_retain(add_job(true));
    registry_remove(&registry, job, test_loop);
    expect_listed(9, 1, 0);
    registry_mark_fetched(&registry, finish_job(job, 0));
    for (int i = 0; i < 2; i++)
        registry_remove(&registry, job, test_loop);
    registry_mark_fetched(&registry, job);
    assert_false(is_registered(job->result.id, ""));
    assert_false(registry_evict_fetched(&registry, test_loop));
    assert_int_equal(registry_get_counts(&registry).retained, 0);
    job_release(job, test_loop);
}

TEST(an_accepted_cancellation_overrides_the_final_status)
{
    struct job *ended = finish_job(add_job(true), 0), *job = add_job(true);
    assert_false(registry_cancel(&registry, ended));
    assert_true(registry_cancel(&registry, job));
    assert_int_equal(finish_job(job, 0)->result.status, JOB_CANCELLED);
    assert_int_equal(ended->result.status, JOB_DONE);
}

TEST(a_cancellation_applies_to_a_scope_that_is_attached_later)
{
    struct job *job = add_job(false);
    registry_cancel_all(&registry);
    ls_scope *scope = ls_scope_open(test_loop, &(ls_scope_options){});
    registry_attach(&registry, job, scope);
    assert_false(ls_scope_may_go_on(scope));
    finish_job(job, 0);
    ls_scope_close(scope);
}

TEST(each_of_5000_results_is_found_by_its_number)
{
    for (int i = 0; i < 5000; i++)
        finish_job(add_job(true), 0);
    for (uint64_t number = 1; number <= 5000; number++) {
        struct job *job = registry_find_by_number(&registry, number);
        assert_int_equal(job->registration.number.key, number);
        job_release(job, test_loop);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        REGISTRY_TEST(a_job_is_found_by_its_id_and_by_no_other),
        REGISTRY_TEST(running_jobs_are_listed_before_retained_ones_and_newest_first),
        REGISTRY_TEST(a_result_is_retained_for_ten_minutes_after_the_job_ends),
        REGISTRY_TEST(only_fetched_results_are_evicted_and_in_fetch_order),
        REGISTRY_TEST(a_removed_result_stays_valid_while_it_is_referenced),
        REGISTRY_TEST(an_accepted_cancellation_overrides_the_final_status),
        REGISTRY_TEST(a_cancellation_applies_to_a_scope_that_is_attached_later),
        REGISTRY_TEST(each_of_5000_results_is_found_by_its_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

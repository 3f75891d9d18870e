/* Timeouts are measured in sweeps. A connection starts to wait between two sweeps, so a timeout of
 * N sweeps expires only at sweep N + 1. */
#include <unistd.h>

#include "server/sweep.h"
#include "tests/server/connection_context.h"

static void run_sweep(void)
{
    connection_group_sweep(&context.fixture.connections);
}

static void sweep_for_seconds(int seconds)
{
    for (int ms = 0; ms < seconds * 1000; ms += SWEEP_INTERVAL_MS)
        run_sweep();
}

static void expect_connection_count(size_t count)
{
    fixture_run_until_idle(&context.fixture);
    assert_int_equal(context.fixture.connections.open_count, count);
}

/* Asserts that the connection is open after `seconds`, and closed one sweep later. */
static void expect_closed_after(int seconds)
{
    sweep_for_seconds(seconds);
    expect_connection_count(1);
    run_sweep();
    expect_connection_count(0);
}

TEST(an_idle_connection_is_closed_after_60_s_without_a_response)
{
    expect_closed_after(60);
    expect_ended();
}

TEST(each_request_resets_the_idle_timeout)
{
    sweep_for_seconds(60);
    send_string(GET("/healthz") "\r\n");
    expect_response(200);
    expect_closed_after(60);
}

TEST(blank_lines_do_not_reset_the_idle_timeout)
{
    sweep_for_seconds(30);
    send_string("\r\n");
    expect_closed_after(30);
}

TEST(a_request_may_take_10_s_from_its_first_byte)
{
    sweep_for_seconds(55);
    send_string("G");
    sweep_for_seconds(10);
    send_string("ET /healthz HTTP/1.0\r\n\r\n");
    expect_response(200);
}

TEST(a_request_that_takes_over_10_s_gets_408)
{
    send_string(POST);
    sweep_for_seconds(5);
    send_string("Content-Length: 100\r\n\r\n");
    sweep_for_seconds(5);
    send_string("{");
    expect_open();
    run_sweep();
    assert_true(response_has_header(expect_response(408), "Connection: close"));
    expect_ended();
}

TEST(a_pipelined_request_has_its_own_10_s_timeout)
{
    send_string(GET("/healthz"));
    sweep_for_seconds(9);
    send_string("\r\n" GET("/healthz"));
    expect_response(200);
    sweep_for_seconds(10);
    expect_open();
    run_sweep();
    expect_response(408);
}

TEST(a_rejected_client_has_5_s_to_close)
{
    send_string("nonsense\r\n");
    expect_response(400);
    sweep_for_seconds(2);
    send_string("and more");
    expect_closed_after(3);
}

TEST(timeouts_exclude_time_without_sweeps)
{
    send_string(GET("/healthz"));
    context.fixture.now_ns += 100 * LS_NS_PER_S;
    run_sweep();
    send_string("\r\n");
    expect_response(200);
}

TEST(the_idle_timeout_does_not_apply_while_a_job_runs)
{
    post_job("{'steps':[{'op':'setTimeout','ms':30}]}");
    sweep_for_seconds(200);
    assert_int_equal(service_count_running_jobs(context.fixture.service), 1);
    expect_response(200);
    expect_closed_after(60);
}

TEST(the_idle_timeout_does_not_apply_to_an_event_stream)
{
    send_string(GET("/events") "\r\n");
    expect_response(200);
    sweep_for_seconds(200);
    expect_open();
}

static void request_response_larger_than_socket_buffer(void)
{
    context.fixture.service->options.policy.max_block_ms = 0;
    context.fixture.service->options.policy.max_deadline_ms = 30000;
    post_job("{'steps':[{'op':'nextTick','times':9000}]}");
    fixture_run_until_idle(&context.fixture);
    assert_false(ls_list_is_empty(&context.fixture.connections.waiting[WAIT_SEND]));
}

TEST(a_client_that_reads_nothing_is_closed_after_60_s)
{
    request_response_larger_than_socket_buffer();
    expect_closed_after(60);
}

TEST(a_partial_read_resets_the_send_timeout)
{
    static char chunk[128 * 1024];
    request_response_larger_than_socket_buffer();
    sweep_for_seconds(59);
    assert_int_equal(read(context.client.fd, chunk, sizeof chunk), sizeof chunk);
    run_sweep();
    expect_closed_after(60);
}

TEST(the_send_timeout_is_2_s_under_memory_pressure)
{
    request_response_larger_than_socket_buffer();
    void *allocation = ls_alloc(context.fixture.loop, context.fixture.service->budget.limit / 2);
    expect_closed_after(2);
    ls_free(context.fixture.loop, allocation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTION_TEST(an_idle_connection_is_closed_after_60_s_without_a_response),
        CONNECTION_TEST(each_request_resets_the_idle_timeout),
        CONNECTION_TEST(blank_lines_do_not_reset_the_idle_timeout),
        CONNECTION_TEST(a_request_may_take_10_s_from_its_first_byte),
        CONNECTION_TEST(a_request_that_takes_over_10_s_gets_408),
        CONNECTION_TEST(a_pipelined_request_has_its_own_10_s_timeout),
        CONNECTION_TEST(a_rejected_client_has_5_s_to_close),
        CONNECTION_TEST(timeouts_exclude_time_without_sweeps),
        CONNECTION_TEST(the_idle_timeout_does_not_apply_while_a_job_runs),
        CONNECTION_TEST(the_idle_timeout_does_not_apply_to_an_event_stream),
        CONNECTION_TEST(a_client_that_reads_nothing_is_closed_after_60_s),
        CONNECTION_TEST(a_partial_read_resets_the_send_timeout),
        CONNECTION_TEST(the_send_timeout_is_2_s_under_memory_pressure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

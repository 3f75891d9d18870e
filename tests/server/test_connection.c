#include <sys/socket.h>
#include <unistd.h>

#include "server/sweep.h"
#include "tests/server/connection_context.h"

#define SLOW_JOB "{'steps':[{'op':'setTimeout','ms':30}]}"

static void expect_body(int status, const char *substring)
{
    struct text body = expect_response(status).body;
    assert_non_null(memmem(body.bytes, body.length, substring, strlen(substring)));
}

TEST(pipelined_responses_stay_in_order_after_a_slow_job)
{
    post_job(SLOW_JOB);
    send_string(GET("/nowhere") "\r\n" GET("/healthz") "\r\nGET /hea");
    expect_body(200, "\"done\"");
    expect_response(404);
    expect_body(200, "\"ok\"");
    expect_open();
    send_string("lthz HTTP/1.0\r\n\r\n");
    expect_response(200);
    expect_ended();
}

TEST(a_long_pipeline_has_bounded_read_ahead_and_gets_every_response)
{
    static const char request[] = GET("/healthz") "\r\n";
    static char batch[100 * (sizeof request - 1) + 1];
    for (char *out = batch; out < batch + sizeof batch - 1;)
        out = stpcpy(out, request);
    size_t sent_bytes = 0;
    for (int i = 0; i < 20; i++) {
        for (ssize_t length; (length = write(context.client.fd, batch, sizeof batch - 1)) > 0;)
            sent_bytes += (size_t)length;
        fixture_run_tick(&context.fixture);
    }
    assert_in_range(context.fixture.connections.input.used, 1, 512 * 1024);
    client_receive(&context.client);
    for (size_t i = 0; i < sent_bytes / strlen(request); i++)
        assert_int_equal(client_parse_response(&context.client, false).status, 200);
    expect_open();
}

TEST(bytes_after_connection_close_are_ignored)
{
    send_string(GET("/healthz") "Connection: close\r\n\r\n" GET("/healthz") "\r\n");
    assert_true(response_has_header(expect_response(200), "Connection: close"));
    expect_ended();
    assert_int_equal(context.fixture.worker->counters->http.requests, 1);
}

TEST(bytes_after_a_rejected_request_are_ignored)
{
    send_string(POST "Transfer-Encoding: gzip\r\n\r\n" GET("/healthz") "\r\n");
    assert_true(response_has_header(expect_response(400), "application/problem+json"));
    expect_ended();
}

TEST(http_1_0_can_request_keep_alive)
{
    send_string("GET /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    assert_true(response_has_header(expect_response(200), "Connection: keep-alive"));
    expect_open();
}

TEST(a_head_response_has_content_length_and_no_body)
{
    send_string("HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    client_receive(&context.client);
    assert_true(response_has_header(client_parse_response(&context.client, true),
                                    "Content-Length: 16\r\n"));
    expect_open();
}

TEST(expect_100_continue_gets_one_interim_response)
{
    send_string(POST "Expect: 100-continue\r\nContent-Length: 12\r\n\r\n");
    expect_response(100);
    send_string("{\"steps\"");
    send_string(":[]}");
    expect_body(200, "\"done\"");
}

TEST(a_client_that_continues_sending_can_still_read_its_413)
{
    static char body[2 * 1024 * 1024];
    send_string(POST "Content-Length: 2097152\r\n\r\n");
    client_send(&context.client, (struct text){body, sizeof body});
    assert_int_equal(context.fixture.connections.open_count, 1);
    assert_int_equal(context.fixture.connections.input.used, 0);
    expect_response(413);
}

TEST(a_truncated_request_gets_400)
{
    send_string(POST "Content-Length: 12\r\n\r\n{");
    shutdown(context.client.fd, SHUT_WR);
    expect_body(400, "in the middle");
    expect_ended();
}

TEST(a_client_that_half_closes_gets_each_of_its_results)
{
    post_job(SLOW_JOB);
    post_job(SLOW_JOB);
    shutdown(context.client.fd, SHUT_WR);
    expect_body(200, "\"done\"");
    expect_body(200, "\"done\"");
    expect_ended();
}

TEST(a_large_request_gets_503_while_the_input_quota_is_exceeded)
{
    static char partial_body[4096];
    struct client other_client;
    context.fixture.connections.input.limit = 0;
    client_open(&other_client, &context.fixture, connection_open);
    client_send(&other_client, text_from_string(POST));
    send_string(GET("/healthz"));
    send_string("\r\n");
    expect_response(200);
    send_string(POST "Content-Length: 9000\r\n\r\n");
    client_send(&context.client, (struct text){partial_body, sizeof partial_body});
    assert_true(response_has_header(expect_response(503), "Retry-After: "));
    client_close(&other_client);
}

TEST(an_over_limit_connection_gets_503_that_names_the_option)
{
    client_close(&context.client);
    client_open(&context.client, &context.fixture, connection_open_over_limit);
    post_job(SLOW_JOB);
    expect_body(503, "--max-connections");
    expect_ended();
    assert_int_equal(context.fixture.worker->counters->http.rejected_jobs, 1);
}

TEST(an_idle_over_limit_connection_gets_503_after_two_sweeps_or_on_eviction)
{
    for (int is_evicted = 0; is_evicted < 2; is_evicted++) {
        client_close(&context.client);
        fixture_run_until_idle(&context.fixture);
        client_open(&context.client, &context.fixture, connection_open_over_limit);
        connection_group_sweep(&context.fixture.connections);
        expect_open();
        (is_evicted ? connection_group_evict_over_limit
                    : connection_group_sweep)(&context.fixture.connections);
        expect_body(503, "--max-connections");
        expect_ended();
    }
}

TEST(shutdown_waits_for_the_response_of_a_running_job)
{
    post_job(SLOW_JOB);
    connection_group_close(&context.fixture.connections);
    expect_body(200, "\"done\"");
    expect_ended();
}

TEST(shutdown_ends_an_event_stream)
{
    send_string(GET("/events") "\r\n");
    expect_body(200, "event: metrics");
    connection_group_close(&context.fixture.connections);
    expect_ended();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTION_TEST(pipelined_responses_stay_in_order_after_a_slow_job),
        CONNECTION_TEST(a_long_pipeline_has_bounded_read_ahead_and_gets_every_response),
        CONNECTION_TEST(bytes_after_connection_close_are_ignored),
        CONNECTION_TEST(bytes_after_a_rejected_request_are_ignored),
        CONNECTION_TEST(http_1_0_can_request_keep_alive),
        CONNECTION_TEST(a_head_response_has_content_length_and_no_body),
        CONNECTION_TEST(expect_100_continue_gets_one_interim_response),
        CONNECTION_TEST(a_client_that_continues_sending_can_still_read_its_413),
        CONNECTION_TEST(a_truncated_request_gets_400),
        CONNECTION_TEST(a_client_that_half_closes_gets_each_of_its_results),
        CONNECTION_TEST(a_large_request_gets_503_while_the_input_quota_is_exceeded),
        CONNECTION_TEST(an_over_limit_connection_gets_503_that_names_the_option),
        CONNECTION_TEST(an_idle_over_limit_connection_gets_503_after_two_sweeps_or_on_eviction),
        CONNECTION_TEST(shutdown_waits_for_the_response_of_a_running_job),
        CONNECTION_TEST(shutdown_ends_an_event_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

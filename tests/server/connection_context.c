#include "tests/server/connection_context.h"

struct connection_context context;

int set_up_connection(void **)
{
    fixture_open(&context.fixture, (size_t)64 * 1024 * 1024, NULL);
    client_open(&context.client, &context.fixture, connection_open);
    return 0;
}

int tear_down_connection(void **)
{
    client_close(&context.client);
    fixture_close(&context.fixture);
    return 0;
}

void send_string(const char *bytes)
{
    client_send(&context.client, text_from_string(bytes));
}

void post_job(const char *job)
{
    struct buffer request = {.loop = context.fixture.loop};
    append_format(&request, POST "Content-Length: %zu\r\n\r\n", strlen(job));
    for (; *job; job++)
        append_text(&request, (struct text){*job == '\'' ? "\"" : job, 1});
    client_send(&context.client, buffer_get_text(&request));
    buffer_free(&request);
}

struct client_response expect_response(int status)
{
    client_receive(&context.client);
    struct client_response response = client_parse_response(&context.client, false);
    assert_int_equal(response.status, status);
    return response;
}

void expect_open(void)
{
    expect_response(0);
    assert_false(context.client.has_ended);
}

void expect_ended(void)
{
    expect_response(0);
    assert_true(context.client.has_ended);
}

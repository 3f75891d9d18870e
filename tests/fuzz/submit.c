#include "tests/fuzz/submit.h"

#include <stdio.h>

#include "api/route/router.h"
#include "tests/fuzz/content.h"

struct recorded_exchange {
    struct exchange exchange;
    int status;
};

/* A script's export is its own source, which may contain any bytes, so it is not validated. */
static struct text submitted_body;

static void on_response(struct exchange *exchange, const struct response *response)
{
    struct recorded_exchange *recorded = LS_OWNER(exchange, struct recorded_exchange, exchange);
    REQUIRE(recorded->status == 0);
    recorded->status = response->status;
    if (exchange->on_sent)
        exchange->on_sent(exchange, true);
    bool is_json = strstr(response->content_type, "json") != NULL;
    if (is_json || response->body.length != submitted_body.length ||
        memcmp(response->body.bytes, submitted_body.bytes, submitted_body.length) != 0)
        require_valid_body(response->body, is_json);
}

/* Returns the response's status, after all work that the request started has ended. */
static int send_request(struct fixture *fixture, enum method method, const char *path,
                        const char *query, struct text body)
{
    static const struct exchange_host host = {.respond = on_response};
    struct recorded_exchange recorded = {.exchange = {.host = &host, .worker = fixture->worker}};
    struct request request = {.method = method,
                              .path = text_from_string(path),
                              .query = text_from_string(query),
                              .body = body};
    api_handle_request(&recorded.exchange, &request);
    fixture_run_until_idle(fixture);
    REQUIRE(recorded.status != 0);
    return recorded.status;
}

static void expect_ok_or_unavailable(struct fixture *fixture, const char *path, const char *query)
{
    int status = send_request(fixture, METHOD_GET, path, query, text_from_string(""));
    REQUIRE(status == 200 || status == 503);
}

/* A fetched result may be evicted, but only after memory pressure. */
static void expect_ok_or_evicted(struct fixture *fixture, enum method method, const char *path,
                                 const char *query)
{
    const ls_budget *budget = &fixture->service->budget;
    int status = send_request(fixture, method, path, query, text_from_string(""));
    REQUIRE(status == 200 || (status == 404 && budget->peak > budget->limit / 4 * 3));
}

void submit_and_fetch_job(struct fixture *fixture, struct text body)
{
    static const char *const formats[] = {"format=json", "format=text", "format=chrome",
                                          "format=node"};
    submitted_body = body;
    int status = send_request(fixture, METHOD_POST, "/jobs", "wait=false", body);
    if (status != 202) {
        REQUIRE(status == 400 || status == 403 || status == 413 || status == 422 || status == 503);
        /* A job that the policy forbids can still be exported. */
        REQUIRE(send_request(fixture, METHOD_POST, "/jobs", "format=node", body) == status ||
                status == 403 || status == 503);
        REQUIRE(fixture->worker->runner.registry.last_number == 0);
        return;
    }
    char path[sizeof "/jobs/" + JOB_ID_SIZE];
    (void)snprintf(path, sizeof path, "/jobs/%s-1", fixture->worker->runner.registry.prefix);
    REQUIRE(send_request(fixture, METHOD_GET, path, formats[0], text_from_string("")) == 200);
    for (size_t i = 1; i < COUNT_OF(formats); i++)
        expect_ok_or_evicted(fixture, METHOD_GET, path, formats[i]);
    expect_ok_or_unavailable(fixture, "/jobs", "");
    expect_ok_or_evicted(fixture, METHOD_DELETE, path, "");

    /* Submit it again synchronously, so that a `respond` step responds while the job runs. */
    size_t format_index = body.length % COUNT_OF(formats);
    send_request(fixture, METHOD_POST, "/jobs",
                 format_index == 3 ? "trace=false&format=text" : formats[format_index], body);
    if (body.length % 5 == 0) /* Metrics cost more than most jobs. */
        expect_ok_or_unavailable(fixture, "/metrics", format_index % 2 ? "format=prometheus" : "");
}

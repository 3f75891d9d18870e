#include "api/route/exchange.h"

#include <stdarg.h>
#include <stdio.h>

#include "api/support/json.h"

#define RETRY_AFTER_HEADER "Retry-After: 1\r\n"

static const char problem_content_type[] = "application/problem+json";

const char *get_status_title(int status)
{
    static const struct {
        int status;
        const char *title;
    } titles[] = {
        {200, "OK"},
        {201, "Created"},
        {202, "Accepted"},
        {204, "No Content"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {413, "Content Too Large"},
        {414, "URI Too Long"},
        {417, "Expectation Failed"},
        {422, "Unprocessable Content"},
        {429, "Too Many Requests"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
        {504, "Gateway Timeout"},
        {507, "Insufficient Storage"},
    };
    for (size_t i = 0; i < COUNT_OF(titles); i++) {
        if (titles[i].status == status)
            return titles[i].title;
    }
    return "";
}

void exchange_respond(struct exchange *exchange, const struct response *response)
{
    struct worker *worker = exchange->worker;
    ls_counter_add(&worker->counters->http.requests, 1);
    ls_counter_add(&worker->counters->http.rejected_jobs, exchange->has_unaccepted_job);
    ls_counter_add(
        &worker->counters->responses[exchange->route_index][response->status - FIRST_HTTP_STATUS],
        1);
    ls_histogram_record(&worker->counters->http.latency,
                        ls_read_clock(worker->loop) - exchange->arrived_ns);
    if (!response->is_stream)
        exchange->on_abandon = NULL;
    exchange->host->respond(exchange, response);
}

void exchange_reject_out_of_memory(struct exchange *exchange)
{
    static const struct response response = {
        503, problem_content_type, RETRY_AFTER_HEADER,
        LITERAL("{\"title\":\"Service Unavailable\",\"status\":503,\"detail\":\"The server is "
                "short of memory (--max-memory-mb). Try again soon.\"}\n"),
        false};
    exchange_respond(exchange, &response);
}

void exchange_send(struct exchange *exchange, struct response response, struct buffer *body)
{
    response.body = buffer_get_text(body);
    if (body->failed)
        exchange_reject_out_of_memory(exchange);
    else
        exchange_respond(exchange, &response);
    buffer_reset(body);
}

void exchange_send_json(struct exchange *exchange, int status, const char *headers)
{
    struct buffer *out = &exchange->worker->out;
    append_string(out, "\n");
    exchange_send(exchange, (struct response){status, "application/json", .headers = headers}, out);
}

static void begin_problem(struct buffer *out, int status, const char *detail)
{
    append_string(out, "{");
    json_write_string(out, "title", get_status_title(status));
    json_write_uint(out, "status", (uint64_t)status);
    json_write_string(out, "detail", detail);
}

static struct response end_problem(struct buffer *out, int status)
{
    append_string(out, "}\n");
    return (struct response){status, problem_content_type,
                             .headers = status == 503 ? RETRY_AFTER_HEADER : NULL};
}

struct response write_problem(struct buffer *out, int status, const char *detail)
{
    begin_problem(out, status, detail);
    return end_problem(out, status);
}

void exchange_reject(struct exchange *exchange, int status, const char *detail, const char *headers)
{
    struct buffer *out = &exchange->worker->out;
    struct response response = write_problem(out, status, detail);
    response.headers = response.headers ? response.headers : headers;
    exchange_send(exchange, response, out);
}

void exchange_reject_formatted(struct exchange *exchange, int status, const char *detail_format,
                               ...)
{
    char detail[MAX_DETAIL_BYTES];
    va_list arguments;
    va_start(arguments, detail_format);
    (void)vsnprintf(detail, sizeof detail, detail_format, arguments);
    va_end(arguments);
    exchange_reject(exchange, status, detail, NULL);
}

void exchange_reject_with_error(struct exchange *exchange, const struct request_error *error)
{
    struct buffer *out = &exchange->worker->out;
    begin_problem(out, error->status, error->detail);
    if (error->has_pointer)
        json_write_string(out, "pointer", error->pointer);
    if (error->line) {
        json_write_uint(out, "line", error->line);
        json_write_uint(out, "column", error->column);
    }
    exchange_send(exchange, end_problem(out, error->status), out);
}

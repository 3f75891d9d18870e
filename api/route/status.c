/* The status routes: /metrics, /healthz, /readyz and /info. */
#include "api/report/metrics.h"
#include "api/route/handlers.h"
#include "api/route/query.h"
#include "api/support/json.h"

enum { UNREADY_STALL_MS = 1000 };

static bool prefers_prometheus(struct text accept)
{
    unsigned json_rank = get_accept_rank(accept, "application/json");
    return get_accept_rank(accept, "text/plain") > json_rank ||
           get_accept_rank(accept, "application/openmetrics-text") > json_rank;
}

void get_metrics(struct exchange *exchange, const struct request *request)
{
    static const char vary_header[] = "Vary: Accept\r\n";
    struct worker *worker = exchange->worker;
    struct text format = query_get_value(request, "format");
    if (format.bytes ? text_equals_ignoring_case(format, "prometheus")
                     : prefers_prometheus(request->accept)) {
        write_prometheus(&worker->out, worker->service->metrics);
        exchange_send(exchange,
                      (struct response){200, "text/plain; version=0.0.4; charset=utf-8",
                                        .headers = vary_header},
                      &worker->out);
    } else if (!format.bytes || text_equals_ignoring_case(format, "json")) {
        write_metrics_json(&worker->out, worker->service->metrics);
        exchange_send_json(exchange, 200, vary_header);
    } else {
        query_reject_value(exchange, request, "format", "json or prometheus");
    }
}

void get_health(struct exchange *exchange, const struct request *)
{
    static const struct response ok_response = {200, "application/json",
                                                .body = LITERAL("{\"status\":\"ok\"}\n")};
    exchange_respond(exchange, &ok_response);
}

void get_readiness(struct exchange *exchange, const struct request *request)
{
    struct service *service = exchange->worker->service;
    struct worker *worker = service->workers;
    while (worker < service->admin &&
           ls_loop_activity(worker->loop).since_poll_ns >= UNREADY_STALL_MS * LS_NS_PER_MS)
        worker++;
    if (service->stage != SERVING)
        exchange_reject(exchange, 503, "The server is stopping.", NULL);
    else if (worker == service->admin)
        exchange_reject(exchange, 503, "Every loop has been stalled for a second.", NULL);
    else
        get_health(exchange, request);
}

void get_info(struct exchange *exchange, const struct request *)
{
    const struct service_options *options = &exchange->worker->service->options;
    struct buffer *out = &exchange->worker->out;
    append_string(out, "{");
    json_write_string(out, "version", LOOPSCOPE_VERSION);
    json_write_string(out, "port", exchange->worker->is_admin ? "admin" : "main");
    json_write_uint(out, "admin_port", (uint64_t)options->admin_port);
    json_write_uint(out, "slow_ms", options->policy.slow_ms);
    append_string(out,
                  options->policy.allows_scripts ? ",\"scripts\":true}" : ",\"scripts\":false}");
    exchange_send_json(exchange, 200, NULL);
}

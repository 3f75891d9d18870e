/* GET /events. */
#include "api/service/events.h"

#include "api/report/metrics.h"
#include "api/route/handlers.h"

struct stream_subscriber {
    struct subscriber subscriber;
    struct exchange *exchange;
};

static void send_event(struct subscriber *subscriber, struct text event)
{
    struct exchange *exchange =
        LS_OWNER(subscriber, struct stream_subscriber, subscriber)->exchange;
    exchange->host->write_stream(exchange, event);
}

static void close_event_stream(struct exchange *exchange)
{
    struct stream_subscriber *subscriber = exchange->data;
    events_unsubscribe(exchange->worker, &subscriber->subscriber);
    ls_free(exchange->worker->loop, subscriber);
    exchange->on_abandon = NULL;
    exchange->host->end_stream(exchange);
}

void get_events(struct exchange *exchange, const struct request *request)
{
    struct worker *worker = exchange->worker;
    struct response response = {200, "text/event-stream", "X-Accel-Buffering: no\r\n",
                                .is_stream = true};
    struct stream_subscriber *subscriber = ls_alloc(worker->loop, sizeof *subscriber);
    write_metrics_json(event_begin(worker, "metrics"), worker->service->metrics);
    append_string(&worker->out, "\n\n");
    if (!subscriber || worker->out.failed) {
        ls_free(worker->loop, subscriber);
        buffer_reset(&worker->out);
        exchange_reject_out_of_memory(exchange);
        return;
    }
    *subscriber = (struct stream_subscriber){{.send = send_event}, exchange};
    events_subscribe(worker, &subscriber->subscriber);
    exchange->data = subscriber;
    exchange->on_abandon = close_event_stream;
    exchange_send(exchange, response, &worker->out);
    if (request->method == METHOD_HEAD)
        close_event_stream(exchange);
}

/* The interface between the API and the server that hosts it: requests, responses and the functions
 * that send them. */
#pragma once

#include "api/service/service.h"

enum method { METHOD_GET, METHOD_HEAD, METHOD_POST, METHOD_PUT, METHOD_DELETE, METHOD_OTHER };

/* The `struct text` fields are valid only until the function that receives the request returns. */
struct request {
    enum method method;
    struct text path, query, body;
    struct text host, origin, accept, authorization, content_type;
    /* These headers identify a browser and the page that made the request. */
    struct text fetch_site, referer, user_agent, accept_language;
    bool prefers_async;
    /* The time that the request's bytes waited for the server to read them. */
    uint64_t wait_ns;
};

struct response {
    int status;
    const char *content_type;
    const char *headers; /* additional header lines, each terminated by CRLF, or NULL */
    struct text body;
    bool is_stream; /* the host's `write_stream` continues the body until `end_stream` */
};

struct exchange;

/* Call these functions on the loop of `exchange->worker`. They copy any bytes that they cannot send
 * immediately. */
struct exchange_host {
    void (*respond)(struct exchange *exchange, const struct response *response);
    /* Discards `bytes` if the client has too much unread data. */
    void (*write_stream)(struct exchange *exchange, struct text bytes);
    void (*end_stream)(struct exchange *exchange);
};

/* One request and its response. Every exchange gets exactly one response, even if its client has
 * disconnected, and the host must not move or free the exchange before then. */
struct exchange {
    const struct exchange_host *host;
    struct worker *worker;

    /* The API owns the remaining fields. The host calls `on_abandon`, if set, when the client stops
     * waiting. It calls `on_sent` once, if set, when the response has been sent completely
     * (`is_complete` is true) or can no longer be sent. */
    void (*on_abandon)(struct exchange *exchange);
    void (*on_sent)(struct exchange *exchange, bool is_complete);
    void *data;
    uint64_t arrived_ns;
    uint8_t route_index;
    /* True if the request submits a job that has not been accepted. A response in this state counts
     * the job as rejected. */
    bool has_unaccepted_job;
};

/* Sends `response`, and records it in the worker's HTTP metrics. */
void exchange_respond(struct exchange *exchange, const struct response *response);

/* Sends `response` with the contents of `body`, or 503 if `body` had an allocation failure. Resets
 * `body`. */
void exchange_send(struct exchange *exchange, struct response response, struct buffer *body);

/* Sends the contents of `exchange->worker->out` as JSON. `headers` may be NULL. */
void exchange_send_json(struct exchange *exchange, int status, const char *headers);

/* Writes an RFC 9457 problem details object to `out`, and returns the response to pass to
 * exchange_send. */
struct response write_problem(struct buffer *out, int status, const char *detail);

/* These functions respond with a problem details object. `headers` may be NULL. */
void exchange_reject(struct exchange *exchange, int status, const char *detail,
                     const char *headers);
[[gnu::cold, gnu::format(printf, 3, 4)]] void
exchange_reject_formatted(struct exchange *exchange, int status, const char *detail_format, ...);
void exchange_reject_with_error(struct exchange *exchange, const struct request_error *error);
void exchange_reject_out_of_memory(struct exchange *exchange);

/* Returns the reason phrase of the HTTP `status`, or "" if `status` is unknown. */
const char *get_status_title(int status);

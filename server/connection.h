/* The state machine of the HTTP/1.1 connections on one loop. A connection handles one request at a
 * time: requests.c reads it, and responses.c writes the response. */
#pragma once

#include "server/input.h"
#include "server/parser.h"
#include "server/response_head.h"

/* The event that a connection is waiting for. sweep.c enforces the timeouts. */
enum wait_state {
    WAIT_REQUEST,     /* for the first byte of a request */
    WAIT_REQUEST_END, /* for the rest of a partially received request */
    WAIT_RESPONSE,    /* for the API's response, or for `next_request_task` */
    WAIT_SEND,        /* for the client to read a response */
    WAIT_PEER_CLOSE,  /* after the last response, while the client may still be sending */
    WAIT_CLOSE,       /* for the stream to close */
    WAIT_EVICTION,    /* the same, to free its response; the loop starts no request until then */
    WAIT_STATE_COUNT,
};

/* The API holds the exchange in every state but NO_EXCHANGE. */
enum exchange_state { NO_EXCHANGE, AWAITING_RESPONSE, STREAMING };

enum input_state { READING, PAUSED, INPUT_ENDED };

/* The action that follows the response. A close while the client is still sending would reset the
 * connection and could lose the response, so LINGER waits for the client to close first. */
enum after_response { KEEP_ALIVE, CLOSE, LINGER };

struct connection_group {
    struct worker *worker;
    ls_link waiting[WAIT_STATE_COUNT]; /* each ordered by the start of the wait */
    ls_link over_limit;                /* over-limit connections not yet closing, oldest first */
    size_t open_count, over_limit_count;
    /* Timeouts count sweeps, so they exclude the time for which the loop is blocked. */
    uint32_t sweep_count;
    struct connection *dispatching; /* whose request the API call is handling, or NULL */
    bool has_pipelined_input;       /* more bytes follow that request */
    struct input_quota input;
    bool is_closing;
    struct date_cache date;
};

struct connection {
    struct exchange exchange;
    struct connection_group *group;
    ls_stream *stream; /* NULL after the stream has closed */
    ls_link link, over_limit_link;
    enum { ADMITTED, OVER_LIMIT } admission;
    enum wait_state wait_state;
    enum exchange_state exchange_state;
    enum input_state input_state;
    enum after_response after_response;
    uint32_t wait_start_sweep, last_probe_sweep;
    size_t unreceived_bytes; /* at the last sweep, in WAIT_SEND */

    struct parser parser;
    struct input input;
    uint64_t waited_ns;       /* the request's queueing delay */
    uint64_t parsed_ns;       /* the time of the last parse, up to which `waited_ns` counts */
    uint8_t probe_byte_count; /* response bytes sent early by connection_probe */
    enum method method;       /* of the current request */
    uint8_t http_minor;       /* of the current request */
    ls_task next_request_task;
    ls_task uncork_task; /* scheduled while the stream is corked */
};

void connection_group_init(struct connection_group *group, struct worker *worker,
                           size_t input_limit);

void connection_set_wait_state(struct connection *connection, enum wait_state wait_state);

/* Selects the connection's next state. Call it after every event. */
void connection_advance(struct connection *connection);

/* Records that the API has released the exchange. Frees `connection` if its stream has closed. */
void connection_end_exchange(struct connection *connection);

/* The stream's close callback. Frees the connection `data` unless the API holds its exchange. */
void connection_on_close(void *data);

/* Asks the API to end the response, if that is an event stream. */
void connection_abandon_stream(struct connection *connection);

/* Closes `connection` immediately. It is freed later, after the API has released its exchange. */
void connection_close(struct connection *connection);

/* Closes each connection in `group` after responding to all requests that it has received. Event
 * streams end immediately. */
void connection_group_close(struct connection_group *group);

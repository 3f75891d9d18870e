#include "server/responses.h"

#include "api/job/memory.h"

enum { STREAM_BACKLOG_BYTES = 64 * 1024 };

static struct connection *get_connection(struct exchange *exchange)
{
    return LS_OWNER(exchange, struct connection, exchange);
}

/* Unsent responses must not exhaust the memory that running jobs need. Under memory pressure, this
 * closes the oldest connections in WAIT_SEND until the remaining backlog fits the buffer limit. */
static void evict_slow_clients(struct connection_group *group)
{
    if (!memory_is_nearly_exhausted(&group->worker->runner))
        return;
    size_t backlog_bytes = 0;
    ls_link *list = &group->waiting[WAIT_SEND];
    for (ls_link *link = list->prev, *older; link != list; link = older) {
        older = link->prev;
        struct connection *connection = LS_OWNER(link, struct connection, link);
        backlog_bytes += ls_stream_backlog(connection->stream);
        if (backlog_bytes > group->input.limit) {
            connection_close(connection);
            connection_set_wait_state(connection, WAIT_EVICTION);
        }
    }
}

void connection_uncork(ls_task *task)
{
    ls_cancel(task);
    ls_stream_set_corked(LS_OWNER(task, struct connection, uncork_task)->stream, false);
}

/* Responses to pipelined requests are coalesced. The stream stays corked for 1 ms, or up to the
 * kernel's limit if the loop is blocked. The last response is flushed when the stream ends. */
static void write_response(struct connection *connection, struct text head, struct text body)
{
    bool is_corked = ls_task_is_scheduled(&connection->uncork_task);
    bool has_pipelined_input =
        connection != connection->group->dispatching && input_get_length(&connection->input) > 0;
    bool is_last =
        connection->after_response != KEEP_ALIVE && connection->exchange_state != STREAMING;
    if (!is_corked &&
        (is_last || (has_pipelined_input && ls_set_alarm(&connection->uncork_task, 1) == 0)))
        ls_stream_set_corked(connection->stream, true);
    ls_stream_write_pair(connection->stream, head.bytes, head.length, body.bytes, body.length);
    if (is_corked && !has_pipelined_input)
        connection_uncork(&connection->uncork_task);
}

static void send_response(struct exchange *exchange, const struct response *response)
{
    struct connection *connection = get_connection(exchange);
    if (response->is_stream)
        connection->exchange_state = STREAMING;
    struct connection_group *group = connection->group;
    bool has_pipelined_input = connection == group->dispatching
                                   ? group->has_pipelined_input
                                   : input_get_length(&connection->input) > 0;
    bool is_stopping = exchange->worker->service->stage == REJECTING || group->is_closing;
    if (response->is_stream || (is_stopping && !has_pipelined_input))
        connection->after_response = LINGER;
    if (connection->wait_state < WAIT_CLOSE) {
        char head[RESPONSE_HEAD_SIZE];
        const char *connection_header = connection->after_response != KEEP_ALIVE ? "close"
                                        : connection->http_minor == 0            ? "keep-alive"
                                                                                 : NULL;
        char *end =
            write_response_head(head, response, connection_header, &connection->group->date);
        bool has_body = connection->method != METHOD_HEAD && status_has_body(response->status);
        char *start = head + connection->probe_byte_count;
        connection->probe_byte_count = 0;
        write_response(connection, (struct text){start, (size_t)(end - start)},
                       has_body ? response->body : (struct text){});
        if (ls_stream_backlog(connection->stream))
            evict_slow_clients(connection->group);
    }
    if (!response->is_stream)
        connection_end_exchange(connection);
}

static void write_stream_bytes(struct exchange *exchange, struct text bytes)
{
    struct connection *connection = get_connection(exchange);
    if (ls_stream_backlog(connection->stream) < STREAM_BACKLOG_BYTES)
        ls_stream_write(connection->stream, bytes.bytes, bytes.length);
    connection_advance(connection);
}

static void end_stream(struct exchange *exchange)
{
    connection_end_exchange(get_connection(exchange));
}

const struct exchange_host connection_host = {send_response, write_stream_bytes, end_stream};

/* A half-closed client still waits for its response. Every response has the same prefix, so its
 * first byte is sent early: only a fully closed client resets the connection. A later close is not
 * signalled either, so the next bytes follow with exponential backoff. */
void connection_probe(struct connection *connection)
{
    static const char status_line_prefix[] = "HTTP/1.1 ";
    uint8_t sent_bytes = connection->probe_byte_count;
    connection_abandon_stream(connection);
    if (connection->exchange_state != AWAITING_RESPONSE || connection->wait_state >= WAIT_CLOSE)
        return;
    if (!sent_bytes ||
        (status_line_prefix[sent_bytes] &&
         connection->group->sweep_count - connection->last_probe_sweep >= 1U << sent_bytes)) {
        connection->last_probe_sweep = connection->group->sweep_count;
        ls_stream_write(connection->stream, &status_line_prefix[connection->probe_byte_count++], 1);
        if (ls_task_is_scheduled(&connection->uncork_task))
            connection_uncork(&connection->uncork_task);
    }
    if (ls_stream_get_peer_state(connection->stream) == LS_PEER_DISCONNECTED)
        connection_close(connection);
}

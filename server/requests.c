#include "server/requests.h"

#include <unistd.h>

#include "api/route/router.h"
#include "server/responses.h"

static const char over_limit_detail[] = "The server has too many connections (--max-connections).";

/* Passes the request in `message` to the API, which rejects it with `status` and `detail` unless
 * `status` is 0. */
static void begin_exchange(struct connection *connection, const char *message, int status,
                           const char *detail)
{
    struct parser *parser = &connection->parser;
    struct request request = parser_get_request(parser, message);
    request.wait_ns = connection->waited_ns;
    connection->waited_ns = connection->parsed_ns = 0;
    connection->method = request.method;
    connection->http_minor = parser->llhttp.http_minor;
    connection->after_response = status ? LINGER : parser->keeps_alive ? KEEP_ALIVE : CLOSE;
    connection->exchange_state = AWAITING_RESPONSE;
    connection->group->dispatching = connection;
    parser_reset(parser);
    connection_set_wait_state(connection, WAIT_RESPONSE);
    if (status)
        api_reject_request(&connection->exchange, &request, status, detail);
    else
        api_handle_request(&connection->exchange, &request);
    connection->group->dispatching = NULL;
    connection->group->has_pipelined_input = false;
    if (connection->input_state == INPUT_ENDED)
        connection_probe(connection);
}

void connection_reject_request(struct connection *connection, int status, const char *detail)
{
    begin_exchange(connection,
                   input_get_length(&connection->input) ? input_get_bytes(&connection->input) : "",
                   status, detail);
    connection_advance(connection);
}

/* The queueing delay of a fragmented request is the total time for which its segments were unread.
 * It excludes the gaps between segments, which the client causes. */
static void add_queueing_delay(struct connection *connection, uint64_t arrived_ns)
{
    uint64_t now_ns = ls_now(connection->group->worker->loop);
    uint64_t from_ns = arrived_ns > connection->parsed_ns ? arrived_ns : connection->parsed_ns;
    if (connection->parser.has_started && now_ns > from_ns)
        connection->waited_ns += now_ns - from_ns;
    connection->parsed_ns = now_ns;
}

/* Processes at most one request. `message` points into the input buffer unless that is empty.
 * Returns the part of `message` that the caller must retain. */
static struct text process_request(struct connection *connection, char *message, size_t length)
{
    static const char continue_response[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct parser *parser = &connection->parser;
    enum parse_result result = parser_feed(parser, message, length);
    size_t consumed_bytes = result == PARSE_REJECTED ? length : parser->length;
    size_t remaining_bytes = result == PARSE_DONE ? length - consumed_bytes : 0;
    add_queueing_delay(connection, input_get_length(&connection->input)
                                       ? input_take_arrival_ns(&connection->input, remaining_bytes)
                                       : ls_stream_arrival_ns(connection->stream));
    if (connection->admission == OVER_LIMIT) {
        begin_exchange(connection, message, 503, over_limit_detail);
        return (struct text){message + length, 0};
    }
    if (result != PARSE_INCOMPLETE) {
        connection->group->has_pipelined_input = remaining_bytes > 0;
        begin_exchange(connection, message, parser->status, parser->detail);
        return (struct text){message + consumed_bytes, remaining_bytes};
    }
    if (parser->expects_continue)
        ls_stream_write(connection->stream, continue_response, strlen(continue_response));
    parser->expects_continue = false;
    return (struct text){message, consumed_bytes};
}

static void process_buffered_request(struct connection *connection)
{
    struct input *input = &connection->input;
    input_shrink_to(input,
                    process_request(connection, input_get_bytes(input), input_get_length(input)));
}

static bool is_evicting(const struct connection_group *group)
{
    return !ls_list_is_empty(&group->waiting[WAIT_EVICTION]);
}

static void on_next_request(ls_task *task)
{
    struct connection *connection = LS_OWNER(task, struct connection, next_request_task);
    if (is_evicting(connection->group)) {
        ls_queue_pending(task);
        return;
    }
    bool is_closing = connection->group->is_closing && connection->input_state != INPUT_ENDED;
    if (is_closing)
        ls_stream_read_now(connection->stream);
    if (connection->after_response == KEEP_ALIVE && connection->wait_state < WAIT_CLOSE) {
        bool is_unused = !connection->exchange.arrived_ns; /* A request may be in transit. */
        if (input_get_length(&connection->input) > connection->parser.length)
            process_buffered_request(connection);
        else if (is_closing && (connection->parser.has_started || is_unused))
            connection_reject_request(connection, 503, "The server is stopping.");
        else if (connection->parser.has_started)
            connection_reject_request(connection, 400,
                                      "The connection ended in the middle of the request.");
        else
            connection->after_response = is_closing ? LINGER : CLOSE;
    }
    connection_advance(connection);
}

static void handle_buffering_failure(struct connection *connection, const char *unbuffered_bytes)
{
    static const char detail[] = "The server has no memory for this request now.";
    if (connection->wait_state != WAIT_REQUEST && connection->wait_state != WAIT_REQUEST_END) {
        connection->after_response = LINGER; /* The response in progress is still sent. */
    } else if (input_get_length(&connection->input)) {
        connection_reject_request(connection, 503, detail);
    } else {
        begin_exchange(connection, unbuffered_bytes, 503, detail);
    }
}

static void on_data(void *data, char *bytes, size_t length)
{
    struct connection *connection = data;
    if (connection->after_response != KEEP_ALIVE) {
        connection->after_response = LINGER;
        return;
    }
    bool can_parse =
        (connection->wait_state == WAIT_REQUEST || connection->wait_state == WAIT_REQUEST_END) &&
        !is_evicting(connection->group);
    bool has_input = input_get_length(&connection->input) > 0;
    struct text rest = can_parse && !has_input ? process_request(connection, bytes, length)
                                               : (struct text){bytes, length};
    if (rest.length &&
        !input_append(&connection->input, rest, ls_stream_arrival_ns(connection->stream)))
        handle_buffering_failure(connection, rest.bytes);
    else if (can_parse && has_input)
        process_buffered_request(connection);
    connection_advance(connection);
}

static void on_end(void *data, int error)
{
    struct connection *connection = data;
    connection->input_state = INPUT_ENDED;
    if (error || connection->wait_state == WAIT_PEER_CLOSE ||
        connection->wait_state == WAIT_REQUEST) {
        connection_close(connection);
        return;
    }
    connection_probe(connection);
    connection_advance(connection);
}

static void on_flushed(void *connection)
{
    connection_advance(connection);
}

static struct connection *create_connection(struct connection_group *group, int fd)
{
    static const ls_stream_handlers handlers = {on_data, on_end, on_flushed, connection_on_close};
    ls_loop *loop = group->worker->loop;
    struct connection *connection = ls_alloc(loop, sizeof *connection);
    if (!connection) {
        close(fd);
        return NULL;
    }
    *connection = (struct connection){
        .exchange = {.host = &connection_host, .worker = group->worker},
        .group = group,
        .stream = ls_stream_open(loop, fd, &handlers, connection),
        .wait_state = WAIT_STATE_COUNT,
        .input = {.buffer.loop = loop, .arrivals.loop = loop, .quota = &group->input}};
    if (!connection->stream) {
        ls_free(loop, connection);
        return NULL;
    }
    parser_reset(&connection->parser);
    ls_task_init(&connection->next_request_task, ls_loop_scope(loop), on_next_request);
    ls_task_init(&connection->uncork_task, ls_loop_scope(loop), connection_uncork);
    ls_list_init(&connection->link);
    ls_list_init(&connection->over_limit_link);
    connection_set_wait_state(connection, WAIT_REQUEST);
    group->open_count++;
    ls_loop_ref(loop);
    connection_advance(connection);
    return connection;
}

/* A client must be able to fetch a retained result even when memory is exhausted. --max-connections
 * bounds the overcommit. */
static struct connection *create_connection_with_overcommit(struct connection_group *group, int fd)
{
    bool was_allowed = ls_loop_set_overcommit(group->worker->loop, true);
    struct connection *connection = create_connection(group, fd);
    ls_loop_set_overcommit(group->worker->loop, was_allowed);
    return connection;
}

void connection_open(struct connection_group *group, int fd)
{
    if (!create_connection_with_overcommit(group, fd))
        __atomic_fetch_sub(&group->worker->counters->http.connections, 1, __ATOMIC_RELAXED);
}

void connection_open_over_limit(struct connection_group *group, int fd)
{
    struct connection *connection = create_connection_with_overcommit(group, fd);
    if (!connection)
        return;
    connection->admission = OVER_LIMIT;
    ls_list_append(&group->over_limit, &connection->over_limit_link);
    group->over_limit_count++;
}

void connection_reject_over_limit(struct connection *connection)
{
    ls_stream_read_now(connection->stream);
    if (connection->after_response == KEEP_ALIVE && connection->wait_state < WAIT_PEER_CLOSE)
        connection_reject_request(connection, 503, over_limit_detail);
}

void connection_group_evict_over_limit(struct connection_group *group)
{
    struct connection *oldest =
        LS_OWNER(group->over_limit.next, struct connection, over_limit_link);
    connection_reject_over_limit(oldest);
    connection_close(oldest);
}

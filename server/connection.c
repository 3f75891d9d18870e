#include "server/connection.h"

enum { READ_AHEAD_BYTES = 32 * 1024 }; /* the limit on buffered pipelined requests */

void connection_set_wait_state(struct connection *connection, enum wait_state wait_state)
{
    if (connection->wait_state == wait_state)
        return;
    connection->wait_state = wait_state;
    connection->wait_start_sweep = connection->group->sweep_count;
    ls_list_remove(&connection->link);
    ls_list_append(&connection->group->waiting[wait_state], &connection->link);
}

/* Notifies the API that the client no longer waits for the response. */
static void abandon_exchange(struct connection *connection)
{
    if (connection->exchange_state && connection->exchange.on_abandon)
        connection->exchange.on_abandon(&connection->exchange);
}

void connection_abandon_stream(struct connection *connection)
{
    if (connection->exchange_state == STREAMING)
        abandon_exchange(connection);
}

static void notify_sent(struct connection *connection, bool is_complete)
{
    void (*on_sent)(struct exchange *, bool) = connection->exchange.on_sent;
    connection->exchange.on_sent = NULL;
    if (on_sent)
        on_sent(&connection->exchange, is_complete);
}

static void free_connection(struct connection *connection)
{
    struct connection_group *group = connection->group;
    ls_loop *loop = group->worker->loop;
    notify_sent(connection, false);
    input_clear(&connection->input);
    group->open_count--;
    if (connection->admission == ADMITTED)
        __atomic_fetch_sub(&group->worker->counters->http.connections, 1, __ATOMIC_RELAXED);
    ls_free(loop, connection);
    ls_loop_unref(loop);
}

void connection_close(struct connection *connection)
{
    connection_set_wait_state(connection, WAIT_CLOSE);
    connection->group->over_limit_count -= !ls_list_is_empty(&connection->over_limit_link);
    ls_list_remove(&connection->over_limit_link);
    ls_cancel(&connection->next_request_task);
    ls_cancel(&connection->uncork_task);
    ls_stream_close(connection->stream);
    abandon_exchange(connection);
}

static void set_paused(struct connection *connection, bool is_paused)
{
    if (connection->input_state != (is_paused ? READING : PAUSED))
        return;
    ls_stream_set_reading(connection->stream, !is_paused);
    connection->input_state = is_paused ? PAUSED : READING;
}

static void begin_graceful_close(struct connection *connection)
{
    /* Ending the stream flushes a corked response, which a close could discard. */
    ls_stream_end(connection->stream);
    if (connection->input_state == INPUT_ENDED ||
        (connection->after_response == CLOSE && !input_get_length(&connection->input))) {
        connection_close(connection);
        return;
    }
    input_clear(&connection->input);
    set_paused(connection, false);
    connection_set_wait_state(connection, WAIT_PEER_CLOSE);
}

void connection_advance(struct connection *connection)
{
    if (connection->wait_state >= WAIT_PEER_CLOSE || connection == connection->group->dispatching)
        return;
    bool has_unparsed_input = input_get_length(&connection->input) > connection->parser.length;
    bool has_backlog = ls_stream_backlog(connection->stream) > 0;
    if (!has_backlog)
        notify_sent(connection, true);
    if (has_backlog) {
        connection_set_wait_state(connection, WAIT_SEND);
    } else if (connection->exchange_state) {
        connection_set_wait_state(connection, WAIT_RESPONSE);
    } else if (connection->after_response != KEEP_ALIVE) {
        begin_graceful_close(connection);
        return;
    } else if (has_unparsed_input || connection->input_state == INPUT_ENDED ||
               connection->group->is_closing) {
        /* Handle one request per tick, so that a long pipeline cannot starve other connections. */
        connection_set_wait_state(connection, WAIT_RESPONSE);
        if (!ls_task_is_scheduled(&connection->next_request_task))
            ls_queue_pending(&connection->next_request_task);
    } else {
        connection_set_wait_state(connection,
                                  connection->parser.has_started ? WAIT_REQUEST_END : WAIT_REQUEST);
    }
    set_paused(connection,
               has_unparsed_input && input_get_length(&connection->input) >= READ_AHEAD_BYTES);
}

void connection_end_exchange(struct connection *connection)
{
    connection->exchange_state = NO_EXCHANGE;
    if (connection->stream)
        connection_advance(connection);
    else
        free_connection(connection);
}

void connection_on_close(void *data)
{
    struct connection *connection = data;
    connection->stream = NULL;
    ls_list_remove(&connection->link);
    if (!connection->exchange_state)
        free_connection(connection);
}

void connection_group_init(struct connection_group *group, struct worker *worker,
                           size_t input_limit)
{
    *group = (struct connection_group){.worker = worker, .input.limit = input_limit};
    ls_list_init(&group->over_limit);
    for (size_t i = 0; i < WAIT_STATE_COUNT; i++)
        ls_list_init(&group->waiting[i]);
}

void connection_group_close(struct connection_group *group)
{
    ls_link pending;
    ls_list_init(&pending);
    group->is_closing = true;
    for (size_t wait_state = 0; wait_state < WAIT_PEER_CLOSE; wait_state++)
        ls_list_splice(&pending, &group->waiting[wait_state]);
    while (!ls_list_is_empty(&pending)) {
        struct connection *connection = LS_OWNER(pending.next, struct connection, link);
        connection->wait_state = WAIT_STATE_COUNT;
        connection_set_wait_state(connection, WAIT_RESPONSE);
        connection_abandon_stream(connection);
        connection_advance(connection);
    }
}

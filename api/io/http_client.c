#include "api/io/http_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "api/support/libraries.h"
#include "core/map.h"
#include "core/receive.h"

enum { LATE_TIMEOUT_MS = 5 };

struct http_client {
    ls_loop *loop;
    CURLM *multi;
    ls_task timeout, reaper;
    ls_cleanup cleanup;
    ls_link active;
    ls_link aborted;    /* These transfers are not yet removed from `multi`. */
    ls_map connections; /* The key is the file descriptor. */
    ls_link connected;
};

/* The memory that is accounted for one socket. libcurl 7.88 closes a socket that never connected
 * without calling close_socket, so the transfer owns this struct until the socket connects. */
struct connection {
    ls_map_node fd;
    ls_link link; /* It is in the transfer's `connecting`, and then in the client's `connected`. */
    size_t bytes;
};

struct socket {
    struct http_client *client;
    ls_watch *watch;
    int fd;
    unsigned watched_events;
    struct transfer *owner; /* The last transfer that used it, or NULL. */
    ls_link link;           /* It is in the owner's `sockets`. */
};

static void remove_connection(struct http_client *client, struct connection *connection)
{
    ls_memory_update_usage(client->loop, 0, connection->bytes);
    ls_map_remove(&client->connections, &connection->fd);
    ls_list_remove(&connection->link);
    ls_free(client->loop, connection);
}

static void remove_connections(struct http_client *client, const ls_link *list)
{
    while (!ls_list_is_empty(list))
        remove_connection(client, LS_OWNER(list->next, struct connection, link));
}

static void remove_connection_by_fd(struct http_client *client, int fd)
{
    ls_map_node *found = ls_map_find(&client->connections, (uint64_t)fd);
    if (found)
        remove_connection(client, LS_OWNER(found, struct connection, fd));
}

static void finish_transfer(struct transfer *transfer, CURLcode code)
{
    get_libcurl()->multi_remove_handle(transfer->client->multi, transfer->easy);
    remove_connections(transfer->client, &transfer->connecting);
    while (!ls_list_is_empty(&transfer->sockets)) { /* HTTP/2 transfers share sockets. */
        LS_OWNER(transfer->sockets.next, struct socket, link)->owner = NULL;
        ls_list_remove(transfer->sockets.next);
    }
    ls_list_remove(&transfer->link);
    ls_cancel(&transfer->step_task);
    /* libcurl reports an allocation failure in open_socket as a connection failure. */
    transfer->on_done(transfer, code && transfer->allocation_failed ? CURLE_OUT_OF_MEMORY : code);
}

static void on_failure(ls_task *task)
{
    finish_transfer(LS_OWNER(task, struct transfer, step_task), CURLE_OUT_OF_MEMORY);
}

static void run_socket_action(struct http_client *client, curl_socket_t socket, int events)
{
    int count;
    get_libcurl()->multi_socket_action(client->multi, socket, events, &count);
    for (const CURLMsg *message;
         (message = get_libcurl()->multi_info_read(client->multi, &count));) {
        char *transfer = NULL;
        get_libcurl()->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish_transfer((void *)transfer, message->data.result);
    }
}

/* Returns the time since `fd` became ready, limited to `max_ns`. */
static uint64_t get_event_age_ns(int fd, uint64_t max_ns)
{
    int unread_bytes = 0;
    uint64_t age_ns = 0;
    struct tcp_info info;
    socklen_t size = sizeof info;
    /* If no bytes are unread, even a peek would clear the socket's error before libcurl reads
     * it. */
    if (ioctl(fd, FIONREAD, &unread_bytes) == 0 && unread_bytes) {
        ls_socket_receive(fd, &(char){}, 1, MSG_PEEK, &age_ns);
    } else if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) {
        /* The connection has opened or closed. That took at least one round trip, and coincided
         * with the last acknowledgement, whose age is only approximate. */
        uint64_t round_trip_ns = info.tcpi_rtt * LS_NS_PER_US;
        max_ns -= round_trip_ns < max_ns ? round_trip_ns : max_ns;
        age_ns = info.tcpi_last_ack_recv * LS_NS_PER_MS;
    }
    return age_ns < max_ns ? age_ns : max_ns;
}

static void add_loop_wait(struct transfer *transfer, int fd)
{
    uint64_t ns = ls_now(transfer->client->loop) - transfer->step_start_ns;
    transfer->loop_wait_ns += fd == CURL_SOCKET_TIMEOUT ? ns : get_event_age_ns(fd, ns);
    transfer->step_start_ns += ns;
}

void transfer_add_loop_wait(struct transfer *transfer)
{
    if (!transfer->has_started)
        add_loop_wait(transfer, CURL_SOCKET_TIMEOUT);
    for (ls_link *link = transfer->sockets.next; link != &transfer->sockets; link = link->next) {
        const struct socket *socket = LS_OWNER(link, struct socket, link);
        struct pollfd probe = {socket->fd,
                               .events = socket->watched_events & LS_WRITABLE ? POLLOUT : POLLIN};
        if (poll(&probe, 1, 0) > 0)
            add_loop_wait(transfer, socket->fd);
    }
}

/* libcurl may read for any transfer in this callback. If the loop was blocked, their wait is
 * recorded first. */
static void on_timeout(ls_task *task)
{
    struct http_client *client = LS_OWNER(task, struct http_client, timeout);
    if (ls_now(client->loop) > task->ready_ns + LATE_TIMEOUT_MS * LS_NS_PER_MS) {
        for (ls_link *link = client->active.next; link != &client->active; link = link->next)
            transfer_add_loop_wait(LS_OWNER(link, struct transfer, link));
    }
    run_socket_action(client, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timeout(CURLM *, long ms, void *data)
{
    struct http_client *client = data;
    ls_cancel(&client->timeout);
    /* The alarm is relative to the loop's cached time. Updating that keeps it from expiring
     * early. */
    ls_read_clock(client->loop);
    if (ms == 0 || (ms > 0 && ls_set_alarm(&client->timeout, (double)ms) != 0))
        ls_queue_pending(&client->timeout);
    return 0;
}

static void step_transfer(ls_task *task)
{
    struct transfer *transfer = LS_OWNER(task, struct transfer, step_task);
    add_loop_wait(transfer, transfer->socket);
    transfer->has_started = true;
    if (transfer->socket == CURL_SOCKET_TIMEOUT &&
        get_libcurl()->multi_add_handle(transfer->client->multi, transfer->easy) != CURLM_OK)
        finish_transfer(transfer, CURLE_OUT_OF_MEMORY);
    else
        run_socket_action(transfer->client, transfer->socket, transfer->events);
}

static void on_event(void *data, int fd, unsigned events)
{
    struct socket *socket = data;
    struct transfer *owner = socket->owner;
    int flags = (events & LS_READABLE ? CURL_CSELECT_IN : 0) |
                (events & LS_WRITABLE ? CURL_CSELECT_OUT : 0);
    if (events & LS_BROKEN) {
        /* A complete response may have arrived before the reset, and must still be read. */
        flags = CURL_CSELECT_IN | CURL_CSELECT_OUT | CURL_CSELECT_ERR;
        ls_watch_set_events(socket->watch, socket->watched_events);
    }
    if (owner && owner->is_aborted && !owner->is_resolving)
        return; /* The reaper task will finish it. */
    if (!owner) {
        run_socket_action(socket->client, fd, flags);
    } else if (!ls_task_is_scheduled(&owner->step_task)) {
        owner->socket = fd;
        owner->events = flags;
        ls_post(&owner->step_task);
    }
}

/* An aborted DNS lookup can take a long time, so these watches do not keep the loop alive. */
static struct socket *open_watch(struct http_client *client, curl_socket_t fd)
{
    struct socket *socket = ls_alloc(client->loop, sizeof *socket);
    ls_watch *watch = socket ? ls_watch_fd(client->loop, fd, on_event, socket) : NULL;
    if (!watch) {
        ls_free(client->loop, socket);
        return NULL;
    }
    *socket = (struct socket){.client = client, .watch = watch, .fd = fd};
    ls_list_init(&socket->link);
    ls_loop_unref(client->loop);
    get_libcurl()->multi_assign(client->multi, fd, socket);
    return socket;
}

static void close_watch(struct socket *socket)
{
    ls_loop_ref(socket->client->loop);
    ls_watch_close(socket->watch);
    ls_list_remove(&socket->link);
    ls_free(socket->client->loop, socket);
}

static int watch_socket(CURL *easy, curl_socket_t fd, int action, void *client, void *socket_data)
{
    if (action == CURL_POLL_REMOVE) {
        if (socket_data)
            close_watch(socket_data);
        return 0;
    }
    char *data = NULL;
    get_libcurl()->easy_getinfo(easy, CURLINFO_PRIVATE, &data);
    struct transfer *transfer = (void *)data;
    struct socket *socket = socket_data ? socket_data : open_watch(client, fd);
    if (socket) {
        socket->owner = transfer;
        ls_list_remove(&socket->link);
        if (transfer)
            ls_list_append(&transfer->sockets, &socket->link);
        socket->watched_events = (action & CURL_POLL_IN ? LS_READABLE : 0U) |
                                 (action & CURL_POLL_OUT ? LS_WRITABLE : 0U);
        ls_watch_set_events(socket->watch, socket->watched_events);
    } else if (transfer) { /* Returning an error would fail all transfers. */
        transfer->step_task.callback = on_failure;
        ls_queue_pending(&transfer->step_task);
    }
    return 0;
}

/* Aborting a TLS handshake costs about as much as completing it, so this task is limited to 1 ms
 * per tick. Removing a transfer during its DNS lookup would block, so such a transfer ends when
 * open_socket rejects it. */
static void reap_aborted_transfers(ls_task *task)
{
    struct http_client *client = LS_OWNER(task, struct http_client, reaper);
    uint64_t end_ns = ls_now(client->loop) + LS_NS_PER_MS;
    for (ls_link *link = client->aborted.next, *next; link != &client->aborted; link = next) {
        next = link->next;
        struct transfer *transfer = LS_OWNER(link, struct transfer, link);
        if (transfer->is_resolving)
            continue;
        finish_transfer(transfer, CURLE_ABORTED_BY_CALLBACK);
        if (ls_read_clock(client->loop) > end_ns) {
            ls_queue_pending(task);
            return;
        }
    }
}

static void free_client(ls_cleanup *cleanup)
{
    struct http_client *client = LS_OWNER(cleanup, struct http_client, cleanup);
    for (ls_link *link = client->aborted.next, *next; link != &client->aborted; link = next) {
        next = link->next;
        struct transfer *transfer = LS_OWNER(link, struct transfer, link);
        /* This keeps libcurl from waiting for a pending DNS lookup. */
        get_libcurl()->easy_setopt(transfer->easy, CURLOPT_QUICK_EXIT, 1L);
        finish_transfer(transfer, CURLE_ABORTED_BY_CALLBACK);
    }
    get_libcurl()->multi_cleanup(client->multi);
    remove_connections(client, &client->connected);
    ls_map_free(&client->connections);
    ls_cancel(&client->timeout);
    ls_cancel(&client->reaper);
    ls_free(client->loop, client);
}

struct http_client *http_client_new(ls_loop *loop, unsigned max_connections)
{
    struct http_client *client = ls_alloc(loop, sizeof *client);
    CURLM *multi = client ? get_libcurl()->multi_init() : NULL;
    ls_map connections;
    if (!multi || !ls_map_init(&connections)) {
        get_libcurl()->multi_cleanup(multi);
        ls_free(loop, client);
        return NULL;
    }
    *client = (struct http_client){.loop = loop, .multi = multi, .connections = connections};
    ls_list_init(&client->connected);
    ls_task_init(&client->timeout, ls_loop_scope(loop), on_timeout);
    ls_task_init(&client->reaper, ls_loop_scope(loop), reap_aborted_transfers);
    ls_scope_add_cleanup(ls_loop_scope(loop), &client->cleanup, free_client);
    ls_list_init(&client->active);
    ls_list_init(&client->aborted);
    get_libcurl()->multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    get_libcurl()->multi_setopt(multi, CURLMOPT_SOCKETDATA, client);
    get_libcurl()->multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timeout);
    get_libcurl()->multi_setopt(multi, CURLMOPT_TIMERDATA, client);
    get_libcurl()->multi_setopt(multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)max_connections);
    get_libcurl()->multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)max_connections);
    return client;
}

static int on_resolving(void *, void *, void *transfer)
{
    ((struct transfer *)transfer)->is_resolving = true;
    return 0;
}

static curl_socket_t open_socket(void *data, curlsocktype, struct curl_sockaddr *address)
{
    struct transfer *transfer = data;
    transfer->is_resolving = false;
    struct http_client *client = transfer->client;
    struct connection *connection =
        transfer->is_aborted ? NULL : ls_alloc(client->loop, sizeof *connection);
    int fd = connection
                 ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
                 : CURL_SOCKET_BAD;
    if (fd < 0) {
        transfer->allocation_failed |= !connection && !transfer->is_aborted;
        ls_free(client->loop, connection);
        return CURL_SOCKET_BAD;
    }
    setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
    remove_connection_by_fd(client,
                            fd); /* An attempt that lost a connection race may have left one. */
    *connection = (struct connection){.fd.key = (uint64_t)fd,
                                      .bytes = transfer->is_tls ? TLS_BYTES : CONNECTION_BYTES};
    ls_memory_update_usage(client->loop, connection->bytes, 0);
    ls_map_insert(&client->connections, &connection->fd);
    ls_list_append(&transfer->connecting, &connection->link);
    return fd;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libcurl's */
static int on_connected(void *data, char *, char *, int, int)
{
    struct transfer *transfer = data;
    ls_list_splice(&transfer->client->connected, &transfer->connecting);
    return CURL_PREREQFUNC_OK;
}

static int close_socket(void *client, curl_socket_t fd)
{
    remove_connection_by_fd(client, fd);
    return close(fd);
}

void transfer_start(struct transfer *transfer, struct http_client *client, const ls_task *owner)
{
    CURL *easy = transfer->easy;
    transfer->client = client;
    transfer->socket = CURL_SOCKET_TIMEOUT;
    transfer->step_start_ns = ls_now(client->loop);
    ls_list_append(&client->active, &transfer->link);
    ls_list_init(&transfer->sockets);
    ls_list_init(&transfer->connecting);
    get_libcurl()->easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    get_libcurl()->easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, on_resolving);
    get_libcurl()->easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, transfer);
    get_libcurl()->easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    get_libcurl()->easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    get_libcurl()->easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    get_libcurl()->easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    get_libcurl()->easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    get_libcurl()->easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, client);
    ls_task_init(&transfer->step_task, owner->scope, step_transfer);
    transfer->step_task.label = owner->label;
    ls_queue_pending(&transfer->step_task);
}

void transfer_perform(struct transfer *transfer, const ls_scope *scope)
{
    enum { POLL_TIMEOUT_MS = 20 };
    CURLM *multi = get_libcurl()->multi_init();
    bool is_ok = multi && get_libcurl()->multi_add_handle(multi, transfer->easy) == CURLM_OK;
    int count = 1;
    while (is_ok && !ls_scope_must_stop(scope) &&
           get_libcurl()->multi_perform(multi, &count) == CURLM_OK && count)
        is_ok = get_libcurl()->multi_poll(multi, NULL, 0, POLL_TIMEOUT_MS, NULL) == CURLM_OK;
    const CURLMsg *message = is_ok ? get_libcurl()->multi_info_read(multi, &count) : NULL;
    CURLcode code = message ? message->data.result
                    : is_ok ? CURLE_ABORTED_BY_CALLBACK
                            : CURLE_OUT_OF_MEMORY;
    /* This keeps libcurl from waiting for a pending DNS lookup. */
    get_libcurl()->easy_setopt(transfer->easy, CURLOPT_QUICK_EXIT, 1L);
    get_libcurl()->multi_remove_handle(multi, transfer->easy);
    get_libcurl()->multi_cleanup(multi);
    transfer->on_done(transfer, code);
}

void transfer_abort(struct transfer *transfer)
{
    struct http_client *client = transfer->client;
    transfer->is_aborted = true;
    ls_cancel(&transfer->step_task);
    /* The owner's scope may end before the transfer does. */
    ls_task_init(&transfer->step_task, ls_loop_scope(client->loop), step_transfer);
    ls_list_remove(&transfer->link);
    ls_list_append(&client->aborted, &transfer->link);
    if (!ls_task_is_scheduled(&client->reaper))
        ls_queue_pending(&client->reaper);
}

#include "server/port.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/job/memory.h"
#include "api/job/stall.h"
#include "server/sweep.h"

/* The listener and the connections of one loop. */
struct acceptor {
    struct port *port;
    struct connection_group connections;
    ls_listener *listener;
    ls_task sweep_task, close_task;
};

struct port {
    int socket;
    struct port_limits limits;
    atomic_size_t listener_count;
    size_t acceptor_count;
    struct acceptor acceptors[];
};

struct handoff {
    ls_task task;
    struct acceptor *acceptor;
    int fd;
};

static uint64_t *get_connection_counter(const struct acceptor *acceptor)
{
    return &acceptor->connections.worker->counters->http.connections;
}

static uint64_t get_connection_count(const struct acceptor *acceptor)
{
    return __atomic_load_n(get_connection_counter(acceptor), __ATOMIC_RELAXED);
}

static uint64_t count_port_connections(const struct port *port)
{
    uint64_t total = 0;
    for (size_t i = 0; i < port->acceptor_count; i++)
        total += get_connection_count(&port->acceptors[i]);
    return total;
}

static void on_sweep_alarm(ls_task *task)
{
    struct acceptor *acceptor = LS_OWNER(task, struct acceptor, sweep_task);
    /* Its timer list still exists, so this cannot fail. */
    if (acceptor->connections.open_count)
        ls_set_alarm(task, SWEEP_INTERVAL_MS);
    connection_group_sweep(&acceptor->connections);
}

static void serve_connection(struct acceptor *acceptor, int fd,
                             void (*open_connection)(struct connection_group *group, int fd))
{
    open_connection(&acceptor->connections, fd);
    /* If ls_set_alarm fails, the next connection retries it. */
    if (!ls_task_is_scheduled(&acceptor->sweep_task))
        ls_set_alarm(&acceptor->sweep_task, SWEEP_INTERVAL_MS);
}

static void on_handoff(ls_task *task)
{
    struct handoff *handoff = LS_OWNER(task, struct handoff, task);
    serve_connection(handoff->acceptor, handoff->fd, connection_open);
    ls_free(ls_scope_loop(task->scope), handoff);
}

static struct acceptor *find_least_loaded_acceptor(struct acceptor *local)
{
    struct acceptor *least_loaded = local;
    for (struct acceptor *acceptor = local->port->acceptors;
         acceptor < local->port->acceptors + local->port->acceptor_count; acceptor++) {
        if (get_connection_count(acceptor) < get_connection_count(least_loaded) &&
            !stall_get_duration_ns(&acceptor->connections.worker->runner))
            least_loaded = acceptor;
    }
    return least_loaded;
}

static void on_accept(void *data, int fd)
{
    struct acceptor *local = data;
    const struct port *port = local->port;
    if (count_port_connections(port) >= port->limits.connections) {
        if (local->connections.over_limit_count >= port->limits.over_limit)
            connection_group_evict_over_limit(&local->connections);
        serve_connection(local, fd, connection_open_over_limit);
        return;
    }
    struct acceptor *acceptor = find_least_loaded_acceptor(local);
    struct handoff *handoff =
        acceptor == local ? NULL : ls_alloc(local->connections.worker->loop, sizeof *handoff);
    __atomic_fetch_add(get_connection_counter(handoff ? acceptor : local), 1, __ATOMIC_RELAXED);
    if (!handoff) {
        serve_connection(local, fd, connection_open);
        return;
    }
    *handoff = (struct handoff){.acceptor = acceptor, .fd = fd};
    ls_task_init(&handoff->task, ls_loop_scope(acceptor->connections.worker->loop), on_handoff);
    ls_send(&handoff->task);
}

static void close_acceptor(ls_task *task)
{
    struct acceptor *acceptor = LS_OWNER(task, struct acceptor, close_task);
    ls_listener_accept_now(acceptor->listener);
    ls_listener_close(acceptor->listener);
    acceptor->listener = NULL;
    if (--acceptor->port->listener_count == 0)
        shutdown(acceptor->port->socket, SHUT_RDWR); /* The kernel now rejects connections. */
    connection_group_close(&acceptor->connections);
}

struct port *port_open(int socket, struct worker *workers, size_t worker_count,
                       struct port_limits limits)
{
    struct port *port = calloc(1, sizeof *port + worker_count * sizeof(struct acceptor));
    if (!port) {
        close(socket);
        return NULL;
    }
    port->socket = socket;
    port->limits = limits;
    port->listener_count = worker_count;
    size_t input_limit =
        memory_get_buffer_limit(&workers->service->budget, worker_count, MAX_BODY_BYTES);
    for (; port->acceptor_count < worker_count; port->acceptor_count++) {
        struct acceptor *acceptor = &port->acceptors[port->acceptor_count];
        struct worker *worker = &workers[port->acceptor_count];
        acceptor->port = port;
        connection_group_init(&acceptor->connections, worker, input_limit);
        ls_task_init(&acceptor->sweep_task, ls_loop_scope(worker->loop), on_sweep_alarm);
        ls_task_init(&acceptor->close_task, ls_loop_scope(worker->loop), close_acceptor);
        acceptor->listener = ls_listener_open(worker->loop, socket, on_accept, acceptor);
        if (!acceptor->listener) {
            port_free(port);
            return NULL;
        }
    }
    return port;
}

void port_close(struct port *port)
{
    for (size_t i = 0; i < port->acceptor_count; i++)
        ls_send(&port->acceptors[i].close_task);
}

bool port_is_closed(const struct port *port)
{
    return port->listener_count == 0 && count_port_connections(port) == 0;
}

void port_free(struct port *port)
{
    for (struct acceptor *acceptor = port->acceptors;
         acceptor < port->acceptors + port->acceptor_count; acceptor++) {
        ls_cancel(&acceptor->sweep_task);
        if (acceptor->listener)
            ls_listener_close(acceptor->listener);
    }
    close(port->socket);
    free(port);
}

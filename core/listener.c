/* libuv's listener silently closes pending connections when descriptors are exhausted, and binds
 * every connection to the loop that accepted it. So this listener calls accept4 directly. */
#include <errno.h>
#include <loopscope.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ACCEPTS_PER_TICK = 256, RETRY_MS = 20 };

struct ls_listener {
    ls_watch *watch; /* NULL once the listener is closed. */
    ls_task retry;
    void (*on_accept)(void *data, int fd);
    void *data;
    int socket;
    bool is_accepting;
};

int ls_listen_socket(const struct sockaddr *address)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    const int enabled = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled);
    /* Accepted connections inherit these two options. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &enabled, sizeof enabled);
    socklen_t length =
        address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    if (bind(fd, address, length) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int error = errno;
    close(fd);
    return -error;
}

int ls_socket_port(int fd)
{
    struct sockaddr_in6 address = {}; /* The port has the same offset in both address families. */
    socklen_t length = sizeof address;
    return getsockname(fd, (struct sockaddr *)&address, &length) ? -errno
                                                                 : ntohs(address.sin6_port);
}

static void resume_accepting(ls_task *task)
{
    ls_watch_set_events(LS_OWNER(task, ls_listener, retry)->watch, LS_READABLE);
}

static void free_if_closed(ls_listener *listener)
{
    if (!listener->watch && !listener->is_accepting)
        ls_free(ls_scope_loop(listener->retry.scope), listener);
}

static void accept_pending(ls_listener *listener, int max_count)
{
    listener->is_accepting = true;
    for (int count = 0; count < max_count && listener->watch; count++) {
        int fd = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            listener->on_accept(listener->data, fd);
        } else if (errno != ECONNABORTED) {
            /* Descriptors are exhausted. Connections stay in the kernel's backlog until the retry,
             * so that the loop can sleep. */
            if (errno != EAGAIN && ls_set_alarm(&listener->retry, RETRY_MS) == 0)
                ls_watch_set_events(listener->watch, 0);
            break;
        }
    }
    listener->is_accepting = false;
    free_if_closed(listener);
}

static void on_readable(void *listener, int, unsigned)
{
    accept_pending(listener, ACCEPTS_PER_TICK);
}

void ls_listener_accept_now(ls_listener *listener)
{
    /* This covers a full backlog and the connections that arrive meanwhile. */
    accept_pending(listener, 2 * SOMAXCONN);
}

ls_listener *ls_listener_open(ls_loop *loop, int socket, void (*on_accept)(void *data, int fd),
                              void *data)
{
    ls_listener *listener = ls_alloc(loop, sizeof *listener);
    if (!listener)
        return NULL;
    *listener = (ls_listener){.on_accept = on_accept, .data = data, .socket = socket};
    ls_task_init(&listener->retry, ls_loop_scope(loop), resume_accepting);
    listener->watch = ls_watch_fd(loop, socket, on_readable, listener);
    if (!listener->watch) {
        ls_free(loop, listener);
        return NULL;
    }
    ls_watch_set_events(listener->watch, LS_READABLE);
    return listener;
}

void ls_listener_close(ls_listener *listener)
{
    ls_cancel(&listener->retry);
    ls_watch_close(listener->watch);
    listener->watch = NULL;
    free_if_closed(listener);
}

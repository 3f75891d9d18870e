#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/poller.h"
#include "core/receive.h"

enum { SMALL_WRITE_BYTES = 4096 };

struct ls_stream {
    uv_tcp_t tcp;
    const ls_stream_handlers *handlers; /* NULL if the stream could not be opened. */
    void *data;
    ls_task event;        /* This task runs each read, and finally the close. */
    ls_task write_result; /* This task reports a flush or a write error. */
    uint64_t arrival_ns;
    int write_error;
    bool is_reading;
};

typedef struct {
    uv_write_t request;
    char bytes[];
} queued_write;

static ls_loop *get_loop(const ls_stream *stream)
{
    return stream->tcp.loop->data;
}

static uv_stream_t *get_handle(ls_stream *stream)
{
    return (uv_stream_t *)&stream->tcp;
}

static bool is_closing(const ls_stream *stream)
{
    return uv_is_closing((const uv_handle_t *)&stream->tcp);
}

static int get_fd(const ls_stream *stream)
{
    uv_os_fd_t fd = -1;
    uv_fileno((const uv_handle_t *)&stream->tcp, &fd);
    return fd;
}

void ls_stream_read_now(ls_stream *stream)
{
    ls_loop *loop = get_loop(stream);
    char *bytes = loop->poller.read_buffer;
    uint64_t age_ns;
    if (is_closing(stream) || !stream->is_reading)
        return;
    ssize_t length = ls_socket_receive(get_fd(stream), bytes, LS_READ_BUFFER_BYTES, 0, &age_ns);
    if (length > 0) {
        uint64_t now_ns = ls_read_clock(loop);
        stream->arrival_ns = age_ns < now_ns ? now_ns - age_ns : now_ns;
        stream->handlers->on_data(stream->data, bytes, (size_t)length);
    } else if (length == 0 || (errno != EAGAIN && errno != EINTR)) {
        int error = length ? -errno : 0;
        ls_stream_set_reading(stream, false);
        stream->handlers->on_end(stream->data, error);
    }
}

uint64_t ls_stream_arrival_ns(const ls_stream *stream)
{
    return stream->arrival_ns;
}

static void on_read_event(ls_task *task)
{
    ls_stream_read_now(LS_OWNER(task, ls_stream, event));
}

/* libuv's read would discard the kernel's timestamp. With an empty buffer, libuv only reports that
 * the socket is readable. */
static void on_alloc(uv_handle_t *, size_t, uv_buf_t *buffer)
{
    *buffer = (uv_buf_t){};
}

static void on_readable(uv_stream_t *handle, ssize_t, const uv_buf_t *)
{
    ls_stream *stream = LS_OWNER(handle, ls_stream, tcp);
    ls_poller_dispatch_event(get_loop(stream), &stream->event);
}

static void deliver_write_result(ls_task *task)
{
    ls_stream *stream = LS_OWNER(task, ls_stream, write_result);
    if (stream->write_error)
        stream->handlers->on_end(stream->data, stream->write_error);
    else if (ls_stream_backlog(stream) == 0 && stream->handlers->on_flushed)
        stream->handlers->on_flushed(stream->data);
}

static void queue_write_result(ls_stream *stream, int error)
{
    if (!stream->write_error)
        stream->write_error = error;
    if (!ls_task_is_scheduled(&stream->write_result) && !is_closing(stream))
        ls_queue_pending(&stream->write_result);
}

static void on_written(uv_write_t *request, int status)
{
    ls_stream *stream = LS_OWNER(request->handle, ls_stream, tcp);
    ls_poller_end_wait(get_loop(stream));
    ls_free(get_loop(stream), request);
    queue_write_result(stream, status);
}

static int queue_write(ls_stream *stream, const char *bytes, size_t length)
{
    queued_write *write = ls_alloc(get_loop(stream), sizeof *write + length);
    if (!write)
        return -ENOMEM;
    uv_buf_t rest = {.base = memcpy(write->bytes, bytes, length), .len = length};
    int error = uv_write(&write->request, get_handle(stream), &rest, 1, on_written);
    if (error)
        ls_free(get_loop(stream), write);
    return error;
}

/* For small writes, one send of the concatenated `parts` costs less than writev. */
static int try_write(ls_stream *stream, const uv_buf_t parts[2])
{
    char joined[SMALL_WRITE_BYTES];
    size_t length = parts[0].len + parts[1].len;
    if (length > sizeof joined || !parts[1].len || ls_stream_backlog(stream))
        return uv_try_write(get_handle(stream), parts, parts[1].len ? 2 : 1);
    memcpy(mempcpy(joined, parts[0].base, parts[0].len), parts[1].base, parts[1].len);
    ssize_t sent = send(get_fd(stream), joined, length, 0);
    return sent < 0 ? -errno : (int)sent;
}

void ls_stream_write_pair(ls_stream *stream, const char *first, size_t first_length,
                          const char *second, size_t second_length)
{
    if (stream->write_error || is_closing(stream))
        return;
    uv_buf_t parts[] = {{.base = (char *)first, .len = first_length},
                        {.base = (char *)second, .len = second_length}};
    int result = try_write(stream, parts);
    size_t sent = result > 0 ? (size_t)result : 0;
    int error = result < 0 && result != UV_EAGAIN ? result : 0;
    for (size_t i = 0; i < 2 && !error; i++) {
        if (sent < parts[i].len)
            error = queue_write(stream, parts[i].base + sent, parts[i].len - sent);
        sent -= sent < parts[i].len ? sent : parts[i].len;
    }
    if (error)
        queue_write_result(stream, error);
}

void ls_stream_write(ls_stream *stream, const char *bytes, size_t length)
{
    ls_stream_write_pair(stream, bytes, length, NULL, 0);
}

size_t ls_stream_backlog(const ls_stream *stream)
{
    return stream->tcp.write_queue_size;
}

size_t ls_stream_get_unreceived_bytes(const ls_stream *stream)
{
    int kernel_bytes = 0;
    ioctl(get_fd(stream), TIOCOUTQ, &kernel_bytes);
    return ls_stream_backlog(stream) + (size_t)kernel_bytes;
}

void ls_stream_set_corked(ls_stream *stream, bool corked)
{
    setsockopt(get_fd(stream), IPPROTO_TCP, TCP_CORK, &(int){corked}, sizeof(int));
}

void ls_stream_set_reading(ls_stream *stream, bool reading)
{
    stream->is_reading = reading;
    if (reading)
        uv_read_start(get_handle(stream), on_alloc, on_readable);
    else
        uv_read_stop(get_handle(stream));
}

ls_peer_state ls_stream_get_peer_state(const ls_stream *stream)
{
    struct pollfd socket = {.fd = get_fd(stream), .events = POLLRDHUP};
    if (poll(&socket, 1, 0) != 1)
        return LS_PEER_SENDING;
    return socket.revents & (POLLERR | POLLHUP) ? LS_PEER_DISCONNECTED : LS_PEER_FINISHED;
}

void ls_stream_end(ls_stream *stream)
{
    shutdown(get_fd(stream), SHUT_WR);
}

static void finish_close(ls_task *task)
{
    ls_stream *stream = LS_OWNER(task, ls_stream, event);
    if (stream->handlers && stream->handlers->on_close)
        stream->handlers->on_close(stream->data);
    ls_free(get_loop(stream), stream);
}

static void on_closed(uv_handle_t *handle)
{
    ls_stream *stream = LS_OWNER(handle, ls_stream, tcp);
    ls_poller_end_wait(get_loop(stream));
    get_loop(stream)->refs--;
    ls_task_init(&stream->event, &get_loop(stream)->close_scope, finish_close);
    if (get_loop(stream)->scope.stop.kind) /* No more close phases will run. */
        finish_close(&stream->event);
    else
        ls_queue_close(&stream->event);
}

void ls_stream_close(ls_stream *stream)
{
    if (is_closing(stream))
        return;
    ls_cancel(&stream->write_result);
    uv_close((uv_handle_t *)&stream->tcp, on_closed);
}

ls_stream *ls_stream_open(ls_loop *loop, int fd, const ls_stream_handlers *handlers, void *data)
{
    ls_stream *stream = ls_alloc(loop, sizeof *stream);
    if (!stream) {
        close(fd);
        return NULL;
    }
    *stream = (ls_stream){.data = data};
    ls_task_init(&stream->event, &loop->scope, on_read_event);
    ls_task_init(&stream->write_result, &loop->scope, deliver_write_result);
    uv_tcp_init(&loop->poller.uv, &stream->tcp);
    loop->refs++;
    if (uv_tcp_open(&stream->tcp, fd)) {
        close(fd);
        ls_stream_close(stream);
        return NULL;
    }
    stream->handlers = handlers;
    ls_stream_set_reading(stream, true);
    return stream;
}

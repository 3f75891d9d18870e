/* These are TCP listeners and connections. Ignore SIGPIPE in a program that writes to streams. */
#pragma once

#include <loopscope/types.h>

struct sockaddr;

typedef struct ls_stream ls_stream;
typedef struct ls_listener ls_listener;

/* Returns a listening socket, or a negative errno value. The caller closes the socket after closing
 * its listeners. */
LS_API int ls_listen_socket(const struct sockaddr *address);
LS_API int ls_socket_port(int fd);

/* Accepts connections on `socket`, which several loops may share. `on_accept` takes ownership of
 * `fd`. Returns NULL and sets errno on failure. */
LS_API ls_listener *ls_listener_open(ls_loop *loop, int socket,
                                     void (*on_accept)(void *data, int fd), void *data);
LS_API void ls_listener_close(ls_listener *listener);

/* Accepts all pending connections, which closing the socket would reset. */
LS_API void ls_listener_accept_now(ls_listener *listener);

/* Only `on_data` and `on_end` are required. */
typedef struct {
    /* This is called in the poll phase. `bytes` is writable, and valid until the call returns. */
    void (*on_data)(void *data, char *bytes, size_t length);
    /* `error` is 0 when the peer has finished sending, and negative when the stream is broken. */
    void (*on_end)(void *data, int error);
    /* This is called in the pending phase, once all data that ls_stream_write buffered has been
     * sent. */
    void (*on_flushed)(void *data);
    /* This is called in the close phase. No handler is called after it. */
    void (*on_close)(void *data);
} ls_stream_handlers;

/* Opens a stream on `fd` and starts reading. Returns NULL on failure. Takes ownership of `fd` in
 * either case. `handlers` is not copied, and must outlive the stream. */
LS_API ls_stream *ls_stream_open(ls_loop *loop, int fd, const ls_stream_handlers *handlers,
                                 void *data);

/* Sends as much of `bytes` as possible without blocking, and buffers a copy of the rest. Errors are
 * reported later, through `on_end`. */
LS_API void ls_stream_write(ls_stream *stream, const char *bytes, size_t length);

/* Like ls_stream_write, but sends the buffers `first` and `second` together. */
LS_API void ls_stream_write_pair(ls_stream *stream, const char *first, size_t first_length,
                                 const char *second, size_t second_length);

/* Returns the number of buffered bytes that have not been sent. */
LS_API size_t ls_stream_backlog(const ls_stream *stream);

/* Returns the backlog plus the bytes in the kernel's send queue that the peer has not received.
 * This costs a system call. */
LS_API size_t ls_stream_get_unreceived_bytes(const ls_stream *stream);

/* While `stream` is corked, the kernel delays small writes by up to 200 ms to coalesce them. */
LS_API void ls_stream_set_corked(ls_stream *stream, bool corked);

LS_API void ls_stream_set_reading(ls_stream *stream, bool reading);

/* Reads available data without waiting for the poll phase, and calls `on_data` or `on_end` if there
 * is data, an EOF or an error. Does nothing unless `stream` is reading. Do not call it in
 * `on_data`. */
LS_API void ls_stream_read_now(ls_stream *stream);

/* Returns the time, on the loop's clock, at which the kernel received the bytes passed to
 * `on_data`. Call it only there. The time is earlier than now if the loop was busy. It is available
 * for connections to a socket from ls_listen_socket. */
LS_API uint64_t ls_stream_arrival_ns(const ls_stream *stream);

typedef enum { LS_PEER_SENDING, LS_PEER_FINISHED, LS_PEER_DISCONNECTED } ls_peer_state;

/* Returns the peer's state, for a stream that is not reading. A peer that has closed is reported as
 * LS_PEER_FINISHED until data is written to it. This costs a system call. */
LS_API ls_peer_state ls_stream_get_peer_state(const ls_stream *stream);

/* Shuts down the write side of `stream`. Wait until the backlog is 0 first. */
LS_API void ls_stream_end(ls_stream *stream);

/* Closes `stream` and discards its backlog. Only `on_close` is called afterwards. */
LS_API void ls_stream_close(ls_stream *stream);

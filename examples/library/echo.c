/* This is a TCP echo server on an ephemeral loopback port. After SIGINT or SIGTERM, it serves the
 * connected clients until they disconnect, and then prints the time spent in each phase.
 *
 *     cmake -S . -B build && cmake --build build && build/echo */
#include <inttypes.h>
#include <loopscope.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct server {
    ls_listener *listener;
    ls_watch *interrupt, *terminate;
};

struct client {
    ls_stream *stream;
};

/* Reading is paused while a reply is unsent, so a client that does not read cannot exhaust
 * memory. */
static void on_data(void *data, char *bytes, size_t length)
{
    struct client *client = data;
    ls_stream_write(client->stream, bytes, length);
    if (ls_stream_backlog(client->stream))
        ls_stream_set_reading(client->stream, false);
}

static void on_flushed(void *data)
{
    struct client *client = data;
    ls_stream_set_reading(client->stream, true);
}

static void on_end(void *data, int error)
{
    (void)error;
    struct client *client = data;
    ls_stream_close(client->stream);
}

static void on_accept(void *loop, int fd)
{
    static const ls_stream_handlers handlers = {
        .on_data = on_data, .on_flushed = on_flushed, .on_end = on_end, .on_close = free};
    struct client *client = malloc(sizeof *client);
    if (!client) {
        close(fd);
        return;
    }
    client->stream = ls_stream_open(loop, fd, &handlers, client);
    if (!client->stream)
        free(client);
}

/* Once the listener and the watches are closed, only the clients keep the loop alive. */
static void on_signal(void *data, int signal, unsigned events)
{
    (void)signal;
    (void)events;
    struct server *server = data;
    ls_listener_close(server->listener);
    ls_watch_close(server->interrupt);
    ls_watch_close(server->terminate);
}

static void print_phases(ls_loop *loop)
{
    static ls_figures figures;
    ls_loop_figures(loop, &figures);
    for (ls_phase phase = 0; phase < LS_PHASE_COUNT; phase++)
        printf("%-12s %8" PRIu64 " callbacks %10.3f ms\n", ls_phase_name(phase),
               figures.phases[phase].callbacks, (double)figures.phases[phase].time_ns / 1e6);
    printf("%-31s %10.3f ms\n", "idle", (double)figures.idle_ns / 1e6);
}

static void exit_unless(bool succeeded, const char *message)
{
    if (!succeeded) {
        perror(message);
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    ls_loop *loop = ls_loop_new(NULL);
    exit_unless(loop, "ls_loop_new");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int socket = ls_listen_socket((struct sockaddr *)&address);
    exit_unless(socket >= 0, "ls_listen_socket");

    struct server server;
    server.listener = ls_listener_open(loop, socket, on_accept, loop);
    server.interrupt = ls_watch_signal(loop, SIGINT, on_signal, &server);
    server.terminate = ls_watch_signal(loop, SIGTERM, on_signal, &server);
    exit_unless(server.listener && server.interrupt && server.terminate, "cannot start");
    printf("listening on 127.0.0.1:%d\n", ls_socket_port(socket));
    (void)fflush(stdout);

    ls_loop_run(loop);
    print_phases(loop);
    ls_loop_free(loop);
    close(socket);
    return EXIT_SUCCESS;
}

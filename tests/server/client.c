#include "tests/server/client.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_CHUNK_BYTES = 16 * 1024 };

void client_open(struct client *client, struct fixture *fixture,
                 void (*open_connection)(struct connection_group *, int))
{
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    *client = (struct client){.fixture = fixture, .fd = pair[0]};
    fixture->worker->counters->http.connections += open_connection == connection_open;
    open_connection(&fixture->connections, pair[1]);
}

/* Reads all available bytes without blocking, and returns whether there were any. */
static bool read_available(struct client *client)
{
    size_t initial_length = client->length;
    char chunk[READ_CHUNK_BYTES];
    ssize_t length;
    while ((length = read(client->fd, chunk, sizeof chunk)) > 0) {
        char *resized = realloc(client->received, client->length + (size_t)length);
        if (!resized)
            abort();
        client->received = resized;
        memcpy(resized + client->length, chunk, (size_t)length);
        client->length += (size_t)length;
    }
    client->has_ended = length == 0 || errno != EAGAIN;
    return client->length > initial_length;
}

void client_send(struct client *client, struct text bytes)
{
    for (size_t sent_bytes = 0; sent_bytes < bytes.length; fixture_run_tick(client->fixture)) {
        ssize_t length = write(client->fd, bytes.bytes + sent_bytes, bytes.length - sent_bytes);
        if (length >= 0)
            sent_bytes += (size_t)length;
        else if (errno == EAGAIN)
            read_available(client);
        else
            return;
    }
}

void client_receive(struct client *client)
{
    do
        fixture_run_until_idle(client->fixture);
    while (read_available(client));
}

/* Returns a pointer past the first occurrence of `string` in `text`, or NULL. */
static const char *find_end(struct text text, const char *string)
{
    const char *found = memmem(text.bytes, text.length, string, strlen(string));
    return found ? found + strlen(string) : NULL;
}

bool response_has_header(struct client_response response, const char *header)
{
    return find_end(response.head, header) != NULL;
}

struct client_response client_parse_response(struct client *client, bool is_head_request)
{
    struct client_response response = {};
    if (client->parsed_bytes == client->length)
        return response;
    struct text rest = {client->received + client->parsed_bytes,
                        client->length - client->parsed_bytes};
    const char *body = find_end(rest, "\r\n\r\n");
    REQUIRE(body && memcmp(rest.bytes, "HTTP/1.1 ", strlen("HTTP/1.1 ")) == 0);
    response.status = (int)strtol(rest.bytes + strlen("HTTP/1.1 "), NULL, 10);
    response.head = (struct text){rest.bytes, (size_t)(body - rest.bytes)};
    response.body = (struct text){body, rest.length - response.head.length};
    const char *content_length = find_end(response.head, "\r\nContent-Length: ");
    if (is_head_request || response.status < 200 || response.status == 204 ||
        response.status == 304)
        response.body.length = 0;
    else if (content_length)
        response.body.length = strtoul(content_length, NULL, 10);
    else
        REQUIRE(response_has_header(response, "\r\nConnection: close\r\n"));
    client->parsed_bytes += response.head.length + response.body.length;
    REQUIRE(client->parsed_bytes <= client->length);
    return response;
}

void client_close(struct client *client)
{
    close(client->fd);
    free(client->received);
}

/* The client side of a fixture's connection, over a socket pair. */
#pragma once

#include "tests/server/fixture.h"

struct client {
    struct fixture *fixture;
    int fd;
    char *received;
    size_t length, parsed_bytes;
    bool has_ended; /* the server has closed its sending side */
};

struct client_response {
    int status; /* 0 if no response has been received */
    struct text head, body;
};

/* `open_connection` is connection_open or connection_open_over_limit. */
void client_open(struct client *client, struct fixture *fixture,
                 void (*open_connection)(struct connection_group *, int));

/* Sends all of `bytes`, unless the server closes first, and runs at least one tick. */
void client_send(struct client *client, struct text bytes);

/* Runs the server until it is idle, and reads all that it sends. */
void client_receive(struct client *client);

/* Parses the next received response, which must be complete. The result is valid until more bytes
 * are received. */
struct client_response client_parse_response(struct client *client, bool is_head_request);

bool response_has_header(struct client_response response, const char *header);

void client_close(struct client *client);

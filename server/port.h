/* A listening socket, and the loops that serve it. Any loop may accept a connection, and passes it
 * to the loop that has the fewest connections and is not stalled. */
#pragma once

#include "server/requests.h"

struct port_limits {
    size_t connections;
    /* How many more connections each loop may hold open, only to respond with 503. */
    size_t over_limit;
};

struct port;

/* Call it before the workers' loops run. Takes ownership of `socket`. Returns NULL on allocation
 * failure. */
struct port *port_open(int socket, struct worker *workers, size_t worker_count,
                       struct port_limits limits);

/* Stops accepting, and closes each connection after its response. Call it once, on any thread. */
void port_close(struct port *port);

/* Returns whether all listeners and admitted connections have closed. Any thread may call it. */
bool port_is_closed(const struct port *port);

/* Call it after the loops have stopped. */
void port_free(struct port *port);

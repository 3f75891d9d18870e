/* Opens connections, and passes their requests to the API. */
#pragma once

#include "server/connection.h"

/* Takes ownership of `fd`. The caller has incremented the worker's `http.connections`, which is
 * decremented when the connection is freed or fails to open. */
void connection_open(struct connection_group *group, int fd);

/* Takes ownership of `fd`, only to reject its request with 503. */
void connection_open_over_limit(struct connection_group *group, int fd);

/* Sends 503 to the over-limit `connection` immediately, unless it already has a response. */
void connection_reject_over_limit(struct connection *connection);

/* Rejects and closes the oldest over-limit connection in `group`, to free its descriptor. */
void connection_group_evict_over_limit(struct connection_group *group);

/* Responds with `status` and `detail`, even to an incomplete request, and ends `connection`. */
void connection_reject_request(struct connection *connection, int status, const char *detail);

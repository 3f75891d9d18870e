/* Writes the API's responses to their connections. */
#pragma once

#include "server/connection.h"

extern const struct exchange_host connection_host;

/* The callback of a connection's `uncork_task`. */
void connection_uncork(ls_task *task);

/* Probes a client that has finished sending, and closes `connection` if it has disconnected. */
void connection_probe(struct connection *connection);

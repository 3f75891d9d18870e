/* Enforces the connection timeouts. */
#pragma once

#include "server/connection.h"

enum { SWEEP_INTERVAL_MS = 250 };

/* Call it every SWEEP_INTERVAL_MS while any connection in `group` is open. */
void connection_group_sweep(struct connection_group *group);

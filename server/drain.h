/* Graceful shutdown on SIGTERM or SIGINT. It runs on the admin loop, so a blocked worker cannot
 * delay it. */
#pragma once

#include "server/port.h"

struct drain {
    /* The caller initializes these fields. */
    struct service *service;
    struct port *main, *admin;
    uint32_t delay_ms, grace_ms;
    void (*on_drained)(struct drain *drain);

    ls_watch *signal_watch;
    ls_task check_task;
    uint64_t start_ns;
    enum { FINISHING_JOBS, AWAITING_FETCHES, CLOSING } stage;
};

/* Installs the signal handlers. Returns false if memory or a descriptor cannot be allocated. */
bool drain_watch_signals(struct drain *drain);
void drain_unwatch_signals(struct drain *drain);

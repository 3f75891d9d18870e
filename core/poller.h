/* The poller waits for events through libuv. */
#pragma once

#include "core/state.h"

int ls_poller_open(ls_loop *loop);
void ls_poller_close(ls_loop *loop);

/* These two implement ls_backend. The second dispatches the events of streams and watches. */
bool ls_poller_prepare_sleep(ls_loop *loop, uint64_t wake_ns);
void ls_poller_poll_events(ls_loop *loop, bool sleeps);

/* Every libuv callback must call this first. The first call in a poll ends the idle time. */
void ls_poller_end_wait(ls_loop *loop);

/* Runs an event's `task`, and then the tasks that it queued with ls_post. */
void ls_poller_dispatch_event(ls_loop *loop, ls_task *task);

/* A watch monitors a file descriptor or a signal. Its callback runs in the poll phase, and each
 * open watch keeps the loop alive. */
#pragma once

#include <loopscope/types.h>

typedef struct ls_watch ls_watch;

enum { LS_READABLE = 1, LS_WRITABLE = 2, LS_BROKEN = 4 };

/* `source` is the descriptor or the signal. For a signal, `events` is 0. */
typedef void (*ls_watch_callback)(void *data, int source, unsigned events);

/* Both return NULL and set errno on failure. A descriptor's watch reports no events until
 * ls_watch_set_events is called. */
LS_API ls_watch *ls_watch_fd(ls_loop *loop, int fd, ls_watch_callback callback, void *data);
LS_API ls_watch *ls_watch_signal(ls_loop *loop, int signal, ls_watch_callback callback, void *data);

/* Sets the `events` to report for a descriptor. After LS_BROKEN, no events are reported until it is
 * called again. */
LS_API void ls_watch_set_events(ls_watch *watch, unsigned events);

/* No callback runs after this call. The caller still owns the descriptor. */
LS_API void ls_watch_close(ls_watch *watch);

#pragma once

#include <limits.h>
#include <poll.h>
#include <unistd.h>

/* Writes up to PIPE_BUF bytes of `line` to standard error, unless that would block, as on a full
 * pipe. Returns whether it wrote anything. It is async-signal-safe. */
static inline bool log_try_write(const char *line, size_t length)
{
    struct pollfd descriptor = {.fd = STDERR_FILENO, .events = POLLOUT};
    return poll(&descriptor, 1, 0) == 1 &&
           write(descriptor.fd, line, length < PIPE_BUF ? length : PIPE_BUF) > 0;
}

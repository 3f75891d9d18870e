/* This reads from a socket, with the kernel's receive timestamp. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Like recv, but never blocks. Stores in `age_ns` the time since the kernel received the last of
 * the bytes, or 0 unless the socket has SO_TIMESTAMPNS. */
ssize_t ls_socket_receive(int fd, void *bytes, size_t size, int flags, uint64_t *age_ns);

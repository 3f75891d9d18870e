/* Writes to the standard streams, which another process may have made non-blocking. */
#pragma once

#include "api/support/text.h"

/* Writes all of `text` to `fd`, and waits whenever `fd` is full. */
void write_to_fd(struct text text, int fd);

/* Returns the errno value of the first failed write to standard output, or 0. */
int get_stdout_error(void);

/* Returns true if the failed call that set errno should be repeated. On EAGAIN, first waits for
 * the poll `events` on `fd`. */
bool wait_for_retry(int fd, short events);

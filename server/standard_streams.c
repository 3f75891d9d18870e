#include "server/standard_streams.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static int stdout_error;

bool wait_for_retry(int fd, short events)
{
    return (errno == EAGAIN && poll(&(struct pollfd){fd, events, 0}, 1, -1) >= 0) || errno == EINTR;
}

void write_to_fd(struct text text, int fd)
{
    while (text.length) {
        ssize_t length = write(fd, text.bytes, text.length);
        if (length >= 0) {
            text = (struct text){text.bytes + length, text.length - (size_t)length};
        } else if (!wait_for_retry(fd, POLLOUT)) {
            if (fd == STDOUT_FILENO && !stdout_error)
                stdout_error = errno;
            return;
        }
    }
}

int get_stdout_error(void)
{
    return stdout_error;
}

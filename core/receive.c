#include "core/receive.h"

#include <loopscope/types.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

static uint64_t get_age_ns(struct msghdr *message)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    struct timespec received, now;
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_TIMESTAMPNS)
        return 0;
    memcpy(&received, CMSG_DATA(control), sizeof received);
    (void)clock_gettime(CLOCK_REALTIME, &now);
    int64_t ns =
        (now.tv_sec - received.tv_sec) * (int64_t)LS_NS_PER_S + (now.tv_nsec - received.tv_nsec);
    return ns > 0 ? (uint64_t)ns : 0;
}

ssize_t ls_socket_receive(int fd, void *bytes, size_t size, int flags, uint64_t *age_ns)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t length = recvmsg(fd, &message, flags | MSG_DONTWAIT);
    *age_ns = length > 0 ? get_age_ns(&message) : 0;
    return length;
}

#include "api/metrics/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static uint64_t count_open_fds(void)
{
    /* Since Linux 6.2, the directory's size is the number of descriptors, which avoids listing one
     * entry for each connection. */
    struct stat status;
    if (stat("/proc/self/fd", &status) == 0 && status.st_size > 0)
        return (uint64_t)status.st_size;
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return 0;
    uint64_t count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count - 3; /* excludes ".", ".." and the descriptor of `directory` */
}

static void read_memory_usage(struct process_metrics *process)
{
    char statm[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (read(fd, statm, sizeof statm - 1) > 0) {
        char *rest;
        process->virtual_bytes = strtoul(statm, &rest, 10) * (uint64_t)getpagesize();
        process->resident_bytes = strtoul(rest, NULL, 10) * (uint64_t)getpagesize();
    }
    close(fd);
}

void read_process_metrics(struct process_metrics *process)
{
    struct timespec cpu_time = {};
    struct rlimit fd_limit = {};
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu_time);
    getrlimit(RLIMIT_NOFILE, &fd_limit);
    process->cpu_ns = (uint64_t)cpu_time.tv_sec * LS_NS_PER_S + (uint64_t)cpu_time.tv_nsec;
    process->max_fds = fd_limit.rlim_cur;
    process->open_fds = count_open_fds();
    read_memory_usage(process);
}

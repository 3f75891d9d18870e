#include "server/descriptors.h"

#include <sys/resource.h>

#include "server/print_error.h"

enum { FDS_PER_PROCESS = 16, FDS_PER_LOOP = 6 };

static size_t clamp(size_t value, size_t min, size_t max)
{
    return value < min ? min : value > max ? max : value;
}

bool partition_descriptors(const struct options *options, struct descriptor_limits *limits)
{
    struct rlimit file_limit = {};
    getrlimit(RLIMIT_NOFILE, &file_limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){file_limit.rlim_max, file_limit.rlim_max}) == 0)
        file_limit.rlim_cur = file_limit.rlim_max;
    size_t limit = file_limit.rlim_cur;
    size_t worker_count = options->workers;
    size_t over_limit = clamp(limit / 32 / (worker_count + 1), 1, 64);
    size_t upstream = options->host_count ? clamp(limit / 16 / worker_count, 1, 1024) : 0;
    size_t admin = clamp(limit / 16, 4, 256);
    /* An upstream request may connect to two addresses at once, or hold a DNS lookup's socket
     * pair. */
    size_t reserved = FDS_PER_PROCESS + admin + (worker_count + 1) * (FDS_PER_LOOP + over_limit) +
                      worker_count * (options->pool_size + 2 * upstream);
    if (limit <= reserved)
        return print_error("the limit of %zu open files is too low: raise it with ulimit -n",
                           limit);
    size_t connections = clamp(limit - reserved, 1, options->max_connections);
    *limits = (struct descriptor_limits){
        .main = {connections, over_limit},
        .admin = {admin, over_limit},
        .upstream = (unsigned)upstream,
    };
    return true;
}

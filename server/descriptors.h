/* Partitions the process's file descriptors, so that no consumer can starve the others. */
#pragma once

#include "server/options.h"
#include "server/port.h"

struct descriptor_limits {
    struct port_limits main, admin;
    unsigned upstream; /* httpGet connections per worker */
};

/* Raises the soft RLIMIT_NOFILE to the hard limit, and fills in `limits`. Prints an error and
 * returns false if the limit is too low. */
bool partition_descriptors(const struct options *options, struct descriptor_limits *limits);

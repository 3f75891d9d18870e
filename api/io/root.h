/* Maps the paths that a program sees to files under the policy's root. */
#pragma once

#include "api/job/policy.h"

enum { MAX_READ_BYTES = 64 * 1024 * 1024 };

/* Any thread. A relative `path` starts at the root, and an absolute one is a path as scripts see
 * it. Returns what ls_root_read returns, with -EXDEV for any path outside the root, whether or not
 * it exists, and -ENOTSUP if the policy has no root. */
int64_t root_read_file(const struct policy *policy, const char *path, ls_file_sink sink,
                       void *data);

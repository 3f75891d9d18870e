/* Counts the cores that the process may use. libuv's handling of CPU quotas varies by version. */
#pragma once

/* In both functions, `root` is the directory that contains proc/ and sys/. An unreadable file
 * imposes no limit. */

/* Returns the minimum CPU quota of the process's cgroup and its ancestors, rounded up to whole
 * cores, or UINT_MAX if there is none. */
unsigned cores_get_quota(const char *root);

/* Returns the minimum of that quota and the affinity mask's core count. It is at least 1. */
unsigned cores_count_usable(const char *root);

#include "server/cores.h"

#include <fnmatch.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Returns the number in field `index` of the file `name` of `cgroup`, or 0 if it is unreadable. */
static long long read_cgroup_number(const char *root, const char *mount, const char *cgroup,
                                    const char *name, int index)
{
    char path[PATH_MAX], fields[2][24];
    int length = snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, mount, cgroup, name);
    FILE *file = length < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    int field_count = fscanf(file, "%23s %23s", fields[0], fields[1]);
    (void)fclose(file);
    return index < field_count ? strtoll(fields[index], NULL, 10) : 0;
}

/* Returns the minimum quota of `cgroup` and its ancestors, in cores. Truncates `cgroup`. The
 * traversal also finds a container's own cgroup when that is mounted as the root. */
static unsigned find_min_quota(const char *root, char *cgroup, bool is_v2)
{
    const char *mount = is_v2 ? "" : "/cpu";
    long long min_cores = UINT_MAX;
    for (char *end = cgroup + strcspn(cgroup, "\n"); end; end = strrchr(cgroup, '/')) {
        *end = '\0';
        long long quota =
            read_cgroup_number(root, mount, cgroup, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
        long long period = is_v2 ? read_cgroup_number(root, mount, cgroup, "cpu.max", 1)
                                 : read_cgroup_number(root, mount, cgroup, "cpu.cfs_period_us", 0);
        if (quota > 0 && period > 0)
            min_cores = MIN(min_cores, (quota - 1) / period + 1);
    }
    return (unsigned)min_cores;
}

unsigned cores_get_quota(const char *root)
{
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *cgroup_file = fopen(line, "re");
    unsigned cores = UINT_MAX;
    /* A line is ID:CONTROLLERS:GROUP, and version 2 names no controllers. */
    while (cgroup_file && cores == UINT_MAX && fgets(line, sizeof line, cgroup_file)) {
        bool is_v2 = fnmatch("0::/*", line, 0) == 0;
        if (is_v2 || fnmatch("*[:,]cpu[:,]*/*", line, 0) == 0)
            cores = find_min_quota(root, strchr(line, '/'), is_v2);
    }
    if (cgroup_file)
        (void)fclose(cgroup_file);
    return cores;
}

unsigned cores_count_usable(const char *root)
{
    cpu_set_t mask[8]; /* One cpu_set_t is too small for a kernel with over 1,024 cores. */
    int affinity_count =
        sched_getaffinity(0, sizeof mask, mask) ? 1 : CPU_COUNT_S(sizeof mask, mask);
    unsigned quota = cores_get_quota(root);
    return MIN((unsigned)affinity_count, quota);
}

/* Tests the core count against fake /proc and /sys directories. */
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/cores.h"
#include "tests/core/unit.h"

struct cgroup_case {
    const char *name;
    unsigned expected_cores;
    const char *cgroups; /* the text of /proc/self/cgroup */
    struct {
        const char *path, *text;
    } files[4]; /* relative to /sys/fs/cgroup */
};

/* clang-format off */
static const struct cgroup_case cgroup_cases[] = {
    {"v2", 3, "0::/a\n", {{"a/cpu.max", "300000 100000\n"}}},
    {"v2, another period", 4, "0::/a\n", {{"a/cpu.max", "200000 50000\n"}}},
    {"v2, rounded up", 3, "0::/a\n", {{"a/cpu.max", "200001 100000\n"}}},
    {"v2, under a core", 1, "0::/a\n", {{"a/cpu.max", "1000 100000\n"}}},
    {"v2, no quota", UINT_MAX, "0::/a\n", {{"a/cpu.max", "max 100000\n"}}},
    {"v2, in a container", 2, "0::/\n", {{"cpu.max", "200000 100000\n"}}},
    {"v2, an ancestor with a lower quota", 2, "0::/a/b/c/d\n",
     {{"a/cpu.max", "200000 100000\n"}, {"a/b/cpu.max", "max 100000\n"},
      {"a/b/c/cpu.max", "500000 100000\n"}}},
    {"v2, an ancestor with a higher quota", 2, "0::/a/b\n",
     {{"a/cpu.max", "500000 100000\n"}, {"a/b/cpu.max", "200000 100000\n"}}},
    {"v2, another group's quota", UINT_MAX, "0::/ab\n", {{"a/cpu.max", "100000 100000\n"}}},
    {"v2, separators in the name", 2, "0::/a b:cpu:c\n", {{"a b:cpu:c/cpu.max", "200000 100000\n"}}},
    {"hybrid v1 and v2", 2, "3:cpu:/a\n0::/a\n",
     {{"cpu/a/cpu.cfs_quota_us", "75000\n"}, {"cpu/a/cpu.cfs_period_us", "50000\n"}}},
    {"v1, no quota", UINT_MAX, "3:cpu:/a\n",
     {{"cpu/a/cpu.cfs_quota_us", "-1\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"}}},
    {"v1, an ancestor", 3, "3:cpuacct,cpu:/a/b\n",
     {{"cpu/a/cpu.cfs_quota_us", "300000\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"},
      {"cpu/a/b/cpu.cfs_quota_us", "-1\n"}, {"cpu/a/b/cpu.cfs_period_us", "100000\n"}}},
    {"v1, in a container", 2, "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n",
     {{"cpu/cpu.cfs_quota_us", "200000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}},
    {"v1, other controllers' groups", UINT_MAX, "5:cpuset:/a\n4:cpuacct:/a\n3:cpu:/\n",
     {{"cpu/a/cpu.cfs_quota_us", "100000\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"}}},
    {"no period", UINT_MAX, "0::/a\n", {{"a/cpu.max", "100000\n"}, {"cpu.max", ""}}},
    {"a quota that overflows", UINT_MAX, "0::/\n", {{"cpu.max", "99999999999999999999 1\n"}}},
    {"lines that name no group", UINT_MAX, "\n0::\n3:cpu:\n", {{"cpu.max", "100000 100000\n"}}},
};
/* clang-format on */

static void write_file(const char *root, const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s/%s", root, directory, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    bool is_written = file && fputs(text, file) >= 0;
    assert_true(file && fclose(file) == 0 && is_written);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static unsigned count_in_fake_root(const struct cgroup_case *test_case,
                                   unsigned (*count_cores)(const char *root))
{
    char root[] = "/tmp/loopscope-XXXXXX";
    assert_non_null(mkdtemp(root));
    if (test_case->cgroups)
        write_file(root, "proc/self", "cgroup", test_case->cgroups);
    EACH(file, test_case->files) {
        if (file->path)
            write_file(root, "sys/fs/cgroup", file->path, file->text);
    }
    unsigned cores = count_cores(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return cores;
}

TEST(the_quota_is_the_minimum_of_the_cgroup_and_its_ancestors)
{
    EACH(test_case, cgroup_cases) {
        unsigned cores = count_in_fake_root(test_case, cores_get_quota);
        if (cores != test_case->expected_cores)
            fail_msg("%s: got %u cores, expected %u", test_case->name, cores,
                     test_case->expected_cores);
    }
}

TEST(usable_cores_are_the_minimum_of_the_quota_and_the_affinity_mask)
{
    const struct cgroup_case no_quota = {.cgroups = NULL};
    const struct cgroup_case half_core = {.cgroups = "0::/\n",
                                          .files = {{"cpu.max", "50000 100000\n"}}};
    const struct cgroup_case four_cores = {.cgroups = "0::/\n",
                                           .files = {{"cpu.max", "400000 100000\n"}}};
    cpu_set_t original_mask, single_core_mask;
    assert_int_equal(sched_getaffinity(0, sizeof original_mask, &original_mask), 0);
    assert_int_equal(count_in_fake_root(&no_quota, cores_count_usable), CPU_COUNT(&original_mask));
    assert_int_equal(count_in_fake_root(&half_core, cores_count_usable), 1);

    CPU_ZERO(&single_core_mask);
    CPU_SET((size_t)sched_getcpu(), &single_core_mask);
    assert_int_equal(sched_setaffinity(0, sizeof single_core_mask, &single_core_mask), 0);
    assert_int_equal(count_in_fake_root(&four_cores, cores_count_usable), 1);
    assert_int_equal(sched_setaffinity(0, sizeof original_mask, &original_mask), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quota_is_the_minimum_of_the_cgroup_and_its_ancestors),
        cmocka_unit_test(usable_cores_are_the_minimum_of_the_quota_and_the_affinity_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

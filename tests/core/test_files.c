#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <loopscope.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/core/unit.h"

#define ROOT_TEST(test) \
    cmocka_unit_test_setup_teardown(test, create_directories, remove_directories)

enum { LARGE_BYTES = 300000, NO_LIMIT = 1 << 30 };

/* The working directory, which contains "root" and its sibling "secret". */
static char directory[64];
static ls_root root;
static char first_bytes[16];

static void create_file(const char *path, const char *text, off_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    assert_int_equal(ftruncate(fd, size) | close(fd), 0);
}

static int create_directories(void **)
{
    (void)snprintf(directory, sizeof directory, "/tmp/loopscope-XXXXXX");
    if (!mkdtemp(directory) || chdir(directory) || mkdir("root", 0700) || mkdir("root/sub", 0700))
        return -1;
    create_file("secret", "secret", 6);
    create_file("root/hello", "hello", 5);
    create_file("root/empty", "", 0);
    create_file("root/sub/large", "large", LARGE_BYTES);
    return ls_root_open(&root, "root");
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static int remove_directories(void **)
{
    ls_root_close(&root);
    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool on_chunk(void *total, const char *bytes, size_t length)
{
    if (*(size_t *)total == 0)
        (void)snprintf(first_bytes, sizeof first_bytes, "%.*s", (int)length, bytes);
    *(size_t *)total += length;
    return true;
}

static int64_t read_with_limit(const char *path, uint64_t limit)
{
    size_t total = 0;
    first_bytes[0] = '\0';
    int64_t result = ls_root_read(&root, path, limit, on_chunk, &total);
    assert_int_equal(total, result < 0 ? 0 : result);
    return result;
}

static void expect_read(const char *path, int64_t result)
{
    assert_int_equal(read_with_limit(path, NO_LIMIT), result);
}

TEST(a_file_is_read_completely_by_any_path_inside_the_root)
{
    expect_read("empty", 0);
    expect_read("sub/large", LARGE_BYTES);
    expect_read("./sub/..//hello", 5);
    assert_string_equal(first_bytes, "hello");
    expect_read("missing", -ENOENT);
    expect_read("hello/below", -ENOTDIR);
    assert_string_equal(ls_file_describe_error(-ENOENT), "No such file or directory");
}

TEST(no_path_escapes_the_root)
{
    char absolute[sizeof directory + 16];
    (void)snprintf(absolute, sizeof absolute, "%s/secret", directory);
    expect_read(absolute, -EXDEV);
    expect_read("..", -EXDEV);
    expect_read("../secret", -EXDEV);
    expect_read("sub/../../secret", -EXDEV);
    expect_read("../root/hello", -EXDEV);
    assert_non_null(strstr(ls_file_describe_error(-EXDEV), "out of the root"));
}

TEST(a_symlink_is_followed_only_inside_the_root)
{
    assert_int_equal(symlink("../hello", "root/sub/inside") | symlink("../secret", "root/outside") |
                         symlink(directory, "root/absolute") | symlink("..", "root/up") |
                         symlink("loop", "root/loop") | symlink("sub/large", "root/down"),
                     0);
    expect_read("sub/inside", 5);
    expect_read("down", LARGE_BYTES);
    expect_read("outside", -EXDEV);
    expect_read("absolute/secret", -EXDEV);
    expect_read("up/secret", -EXDEV);
    expect_read("loop", -ELOOP);
}

static void *swap_links(void *is_done)
{
    while (!*(atomic_bool *)is_done)
        (void)renameat2(AT_FDCWD, "root/one", AT_FDCWD, "root/other", RENAME_EXCHANGE);
    return NULL;
}

TEST(swapping_a_symlink_during_reads_does_not_escape_the_root)
{
    assert_int_equal(symlink("hello", "root/one") | symlink("../secret", "root/other"), 0);
    pthread_t swapper;
    atomic_bool is_done = false;
    assert_int_equal(pthread_create(&swapper, NULL, swap_links, &is_done), 0);
    unsigned read_count = 0, rejected_count = 0, leaked_count = 0;
    while (read_count < 1000 || rejected_count < 1000) {
        int64_t result = read_with_limit("one", NO_LIMIT);
        read_count += result >= 0;
        rejected_count += result < 0;
        leaked_count += strcmp(first_bytes, "secret") == 0;
    }
    is_done = true;
    pthread_join(swapper, NULL);
    assert_int_equal(leaked_count, 0);
}

TEST(only_regular_files_are_read_and_a_fifo_does_not_hang)
{
    assert_int_equal(mkfifo("root/fifo", 0600), 0);
    expect_read("fifo", -ENODEV);
    expect_read("sub", -EISDIR);
    assert_non_null(strstr(ls_file_describe_error(-ENODEV), "not a regular file"));
    assert_non_null(strstr(ls_file_describe_error(-EISDIR), "directory"));
}

TEST(the_size_limit_is_exact)
{
    assert_int_equal(read_with_limit("sub/large", LARGE_BYTES), LARGE_BYTES);
    assert_int_equal(read_with_limit("sub/large", LARGE_BYTES - 1), -EFBIG);
}

static bool reject_chunk(void *call_count, const char *, size_t)
{
    ++*(int *)call_count;
    return false;
}

TEST(a_sink_can_cancel_the_read_and_no_descriptor_leaks)
{
    int lowest_fd = dup(root.fd);
    close(lowest_fd);
    int call_count = 0;
    assert_int_equal(ls_root_read(&root, "sub/large", NO_LIMIT, reject_chunk, &call_count),
                     -ECANCELED);
    assert_int_equal(call_count, 1);
    expect_read("sub", -EISDIR);
    expect_read("hello", 5);
    assert_int_equal(fcntl(lowest_fd, F_GETFD), -1);
}

TEST(a_root_must_be_a_directory)
{
    ls_root other;
    assert_int_equal(ls_root_open(&other, "missing"), -ENOENT);
    assert_int_equal(ls_root_open(&other, "secret"), -ENOTDIR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(a_file_is_read_completely_by_any_path_inside_the_root),
        ROOT_TEST(no_path_escapes_the_root),
        ROOT_TEST(a_symlink_is_followed_only_inside_the_root),
        ROOT_TEST(swapping_a_symlink_during_reads_does_not_escape_the_root),
        ROOT_TEST(only_regular_files_are_read_and_a_fifo_does_not_hang),
        ROOT_TEST(the_size_limit_is_exact),
        ROOT_TEST(a_sink_can_cancel_the_read_and_no_descriptor_leaks),
        ROOT_TEST(a_root_must_be_a_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

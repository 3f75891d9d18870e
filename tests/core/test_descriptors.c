/* The kernel reuses a closed descriptor's number for the next open in any thread. */
#include <fcntl.h>
#include <loopscope.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "unit.h"

enum { FD_COUNT = 16 }; /* This exceeds the number of descriptors that a loop opens. */

static void *create_and_free_loop(void *is_done)
{
    ls_loop_free(ls_loop_new(NULL));
    /* The store is relaxed, so that only the kernel synchronizes the two threads. */
    atomic_store_explicit((atomic_bool *)is_done, true, memory_order_relaxed);
    return NULL;
}

static void open_lowest_fds(int fds[FD_COUNT])
{
    for (int i = 0; i < FD_COUNT; i++)
        fds[i] = open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void close_fds(const int fds[FD_COUNT])
{
    for (int i = 0; i < FD_COUNT; i++)
        assert_int_equal(close(fds[i]), 0);
}

/* ThreadSanitizer reports a data race here unless it intercepts libuv's close calls. */
TEST(other_threads_can_reuse_the_descriptors_of_a_freed_loop)
{
    int before[FD_COUNT], after[FD_COUNT];
    ls_loop_free(ls_loop_new(NULL)); /* libuv keeps one pipe open for the whole process. */
    open_lowest_fds(before);
    close_fds(before);

    atomic_bool is_done = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, create_and_free_loop, &is_done), 0);
    while (!atomic_load_explicit(&is_done, memory_order_relaxed))
        sched_yield();
    open_lowest_fds(after);
    assert_memory_equal(after, before, sizeof before);
    close_fds(after);
    pthread_join(thread, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_threads_can_reuse_the_descriptors_of_a_freed_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

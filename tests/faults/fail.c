/* Fails the allocation that decrements a counter to 0. The counter starts at FAIL_ALLOCATION, or is
 * mapped from the file FAIL_COUNTDOWN, so that a test can reset it. The linker's --wrap redirects
 * only the project's own calls here, and not those of shared libraries. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(misc-use-internal-linkage): the linker calls them. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);
/* NOLINTEND(misc-use-internal-linkage) */

static atomic_int local_countdown, *countdown = &local_countdown;

[[gnu::constructor]] static void init_countdown(void)
{
    const char *initial_count = getenv("FAIL_ALLOCATION");
    const char *path = getenv("FAIL_COUNTDOWN");
    if (initial_count)
        local_countdown = (int)strtol(initial_count, NULL, 10);
    if (!path)
        return;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    countdown = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (countdown == MAP_FAILED || close(fd))
        abort();
}

static bool should_fail(void)
{
    if (atomic_fetch_sub(countdown, 1) != 1)
        return false;
    (void)fputs("an allocation fails\n", stderr);
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return should_fail() ? NULL : __real_realloc(memory, size);
}

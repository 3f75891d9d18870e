/* The kernel confines each path to the root, so a symlink race cannot escape it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <loopscope/file.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BUFFER_BYTES = 8 * 1024, HEAP_BUFFER_BYTES = 128 * 1024, RENAME_RETRIES = 16 };

/* Without O_NONBLOCK, a FIFO with no writer would block the thread indefinitely. */
static constexpr int OPEN_FLAGS = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

static int open_beneath(const ls_root *root, const char *path)
{
    struct open_how how = {.flags = OPEN_FLAGS, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    long fd;
    int attempt_count = 0;
    do /* EAGAIN means that a rename raced with a ".." in `path`. */
        fd = syscall(SYS_openat2, root->fd, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && ++attempt_count < RENAME_RETRIES);
    return fd < 0 ? -errno : (int)fd;
}

int ls_root_open(ls_root *root, const char *directory)
{
    root->fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root->fd < 0)
        return -errno;
    int probe = open_beneath(root, ".");
    if (probe >= 0) {
        close(probe);
    } else if (probe != -EACCES) {
        /* EACCES is ignored, since an unlistable directory may still contain readable files. */
        ls_root_close(root);
        return probe;
    }
    return 0;
}

void ls_root_close(ls_root *root)
{
    close(root->fd);
    root->fd = -1;
}

static int64_t read_chunks(int fd, uint64_t size, uint64_t limit, char *buffer, size_t capacity,
                           ls_file_sink sink, void *data)
{
    uint64_t total = 0;
    while (size <= limit && total <= limit) {
        /* As in Node.js, reading stops at the `size` from fstat. Files such as those in /proc
         * report 0, and are read until EOF. */
        ssize_t length = size && total >= size ? 0 : pread(fd, buffer, capacity, (off_t)total);
        if (length <= 0)
            return length < 0 ? -errno : (int64_t)total;
        if (!sink(data, buffer, (size_t)length))
            return -ECANCELED;
        total += (uint64_t)length;
    }
    return -EFBIG;
}

static int64_t read_file(int fd, uint64_t limit, ls_file_sink sink, void *data)
{
    struct stat status;
    if (fstat(fd, &status))
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ENODEV;
    uint64_t size = (uint64_t)status.st_size;
    /* Stack pages stay resident in every pool thread, so a larger file uses a heap buffer. On
     * allocation failure, it falls back to the stack buffer. */
    char stack_buffer[STACK_BUFFER_BYTES];
    size_t capacity = MIN(size, HEAP_BUFFER_BYTES);
    char *heap_buffer = capacity > sizeof stack_buffer ? malloc(capacity) : NULL;
    if (!heap_buffer)
        return read_chunks(fd, size, limit, stack_buffer, sizeof stack_buffer, sink, data);
    int64_t result = read_chunks(fd, size, limit, heap_buffer, capacity, sink, data);
    free(heap_buffer);
    return result;
}

int64_t ls_root_read(const ls_root *root, const char *path, uint64_t limit, ls_file_sink sink,
                     void *data)
{
    int fd = open_beneath(root, path);
    if (fd < 0)
        return fd;
    int64_t result = read_file(fd, limit, sink, data);
    close(fd);
    return result;
}

const char *ls_file_describe_error(int error)
{
    switch (-error) {
    case EXDEV:
        return "the path leads out of the root directory";
    case EISDIR:
        return "it is a directory, not a regular file";
    case ENODEV:
    case ENXIO:
        return "it is not a regular file";
    default:
        return strerrordesc_np(-error);
    }
}

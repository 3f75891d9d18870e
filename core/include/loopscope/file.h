/* These file reads are confined to a root directory. They block, so call them in pool work. */
#pragma once

#include <loopscope/types.h>

typedef struct {
    int fd;
} ls_root;

/* Opens `directory` as `root`. Returns -ENOSYS if the kernel cannot confine paths, which requires
 * Linux 5.6. */
LS_API int ls_root_open(ls_root *root, const char *directory);
LS_API void ls_root_close(ls_root *root);

/* A sink receives a file's content in chunks. If it returns false, the read fails with
 * -ECANCELED. */
typedef bool (*ls_file_sink)(void *data, const char *bytes, size_t length);

/* Passes the content of `path` to `sink`. Returns the number of bytes read, or a negative errno
 * value: -EXDEV if `path` escapes `root`, -EISDIR or -ENODEV if it is not a regular file, and
 * -EFBIG if it exceeds `limit` bytes. This function is thread-safe. */
LS_API int64_t ls_root_read(const ls_root *root, const char *path, uint64_t limit,
                            ls_file_sink sink, void *data);

/* Returns the message for an `error` from ls_root_read. */
LS_API const char *ls_file_describe_error(int error);

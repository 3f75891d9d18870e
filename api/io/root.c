#include "api/io/root.h"

#include <errno.h>
#include <stdlib.h>

#include "api/support/buffer.h"
#include "api/support/path.h"

/* Writes the absolute `path` to `out`, with its longest existing prefix replaced by the real path
 * of that prefix. Returns false if the result does not fit. */
static bool resolve_existing_prefix(const char *path, char out[PATH_MAX])
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    if (length >= PATH_MAX)
        return false;
    stpcpy(prefix, path);
    while (!realpath(length ? prefix : "/", out) && length) {
        length = (size_t)(strrchr(prefix, '/') - prefix);
        prefix[length] = '\0';
    }
    if (strlen(out) + strlen(path + length) >= PATH_MAX)
        return false;
    stpcpy(strchr(out, '\0'), path + length);
    return true;
}

static int64_t read_beneath(const struct policy *policy, const char *path, ls_file_sink sink,
                            void *data)
{
    const char *relative =
        *path == '/' ? path_strip_directory(policy_get_root_path(policy), path) : path;
    return relative ? ls_root_read(policy->root, relative, MAX_READ_BYTES, sink, data) : -EXDEV;
}

int64_t root_read_file(const struct policy *policy, const char *path, ls_file_sink sink, void *data)
{
    if (!policy->root)
        return -ENOTSUP;
    int64_t result = read_beneath(policy, path, sink, data);
    /* A real path can leave the root and re-enter it, through ".." or a symlink. The kernel still
     * confines the second attempt, so a race with the path resolution cannot escape the root. */
    char resolved[PATH_MAX];
    if (result == -EXDEV && policy->root_path && *path == '/' &&
        resolve_existing_prefix(path, resolved))
        return read_beneath(policy, resolved, sink, data);
    return result;
}

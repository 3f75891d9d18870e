#include "api/support/path.h"

#include "api/support/buffer.h"

/* Appends the segments of `path` to the path that ends at `end`. Returns the new end, or NULL if
 * it would exceed PATH_MAX. */
static char *append_segments(char *out, char *end, const char *path)
{
    for (const char *next; end && *path; path = next + (*next == '/')) {
        next = strchrnul(path, '/');
        struct text segment = {path, (size_t)(next - path)};
        char *last = memrchr(out, '/', (size_t)(end - out));
        bool has_parent =
            last && !text_equals_string((struct text){last, (size_t)(end - last)}, "/..");
        if (text_equals_string(segment, "..") && has_parent)
            end = last;
        else if (segment.length && !text_equals_string(segment, "."))
            end = (size_t)(end - out) + segment.length + 2 > PATH_MAX
                      ? NULL
                      : write_text(write_string(end, "/"), segment);
    }
    return end;
}

bool path_normalize(const char *directory, const char *path, char out[PATH_MAX])
{
    char *end =
        append_segments(out, append_segments(out, out, *path == '/' ? "" : directory), path);
    if (end)
        *(end == out ? write_string(end, "/") : end) = '\0';
    return end != NULL;
}

const char *path_strip_directory(const char *directory, const char *path)
{
    size_t length = directory[1] ? strlen(directory) : 0;
    if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    const char *rest = path + length + strspn(path + length, "/");
    return *rest ? rest : ".";
}

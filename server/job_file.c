#include "server/job_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/service/languages.h"
#include "server/print_error.h"
#include "server/standard_streams.h"

enum { READ_CHUNK_BYTES = 64 * 1024 };

/* Returns 0, or an errno value. */
static int read_to_end(int fd, struct buffer *text)
{
    for (char *cursor; (cursor = buffer_reserve(text, READ_CHUNK_BYTES));) {
        ssize_t length = read(fd, cursor, READ_CHUNK_BYTES);
        if (length > 0)
            buffer_commit(text, cursor + length);
        else if (!length || !wait_for_retry(fd, POLLIN))
            return length ? errno : 0;
    }
    return EFBIG;
}

static bool read_file(const char *path, struct buffer *text)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    int error = fd < 0 ? errno : read_to_end(fd, text);
    if (fd >= 0 && !is_stdin)
        close(fd);
    return !error || print_error("cannot read %s: %s", path, strerror(error));
}

/* Writes the path of the nearest package.json above `path` to `package_path`, as Node.js resolves
 * it. Returns false if there is none. */
static bool find_package_json(const char *path, char package_path[PATH_MAX + NAME_MAX])
{
    for (char *end = realpath(path, package_path) ? strrchr(package_path, '/') : NULL; end;
         end = strrchr(package_path, '/')) {
        *end = '\0';
        if (strcmp(basename(package_path), "node_modules") == 0)
            break;
        *write_string(end, "/package.json") = '\0';
        if (access(package_path, R_OK) == 0)
            return true;
        *end = '\0';
    }
    return false;
}

/* A .js file has its package's type, which determines how it is parsed and its startup order. The
 * package.json may be outside the root. Prints an error and returns false on failure. */
static bool apply_package_type(ls_loop *loop, const char *path, struct source *source)
{
    char package_path[PATH_MAX + NAME_MAX];
    if (!find_package_json(path, package_path))
        return true;
    struct buffer text = {.loop = loop};
    struct request_error error;
    bool is_read = read_file(package_path, &text) &&
                   (read_package_type(loop, buffer_get_text(&text), source, &error) ||
                    job_file_print_error(package_path, &error));
    buffer_free(&text);
    return is_read;
}

bool job_file_read(struct job_file *file, const char *path, struct source *source)
{
    struct text extension = text_from_string(strrchr(path, '.') ? strrchr(path, '.') : "");
    file->text.length = 0;
    if (!read_file(path, &file->text))
        return false;
    *source = (struct source){
        .body = buffer_get_text(&file->text),
        .content_type =
            text_from_string(text_equals_ignoring_case(extension, ".js") ? "text/javascript" : ""),
        .is_json = text_equals_ignoring_case(extension, ".json"),
        .type = text_equals_ignoring_case(extension, ".mjs")   ? TYPE_MODULE
                : text_equals_ignoring_case(extension, ".cjs") ? TYPE_COMMONJS
                                                               : TYPE_UNSPECIFIED,
    };
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) || !S_ISREG(status.st_mode) ||
        !realpath(path, file->real_path))
        *file->real_path = '\0';
    return !text_equals_ignoring_case(extension, ".js") ||
           apply_package_type(file->text.loop, path, source);
}

bool job_file_print_error(const char *path, const struct request_error *error)
{
    char location[2 * MAX_UINT_DIGITS + 3] = "";
    if (error->line)
        (void)snprintf(location, sizeof location, ":%u:%u", error->line, error->column);
    bool has_pointer = error->has_pointer && *error->pointer;
    return print_error("%s%s: %s%s%s", path, location, error->detail, has_pointer ? " At " : "",
                       has_pointer ? error->pointer : "");
}

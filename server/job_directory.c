#include "server/job_directory.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "api/support/path.h"
#include "server/job_file.h"
#include "server/print_error.h"

/* Hidden files are skipped, since editors, macOS and Kubernetes volumes create them. */
static int is_job_filename(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return *entry->d_name != '.' && extension &&
           text_list_contains(text_from_string(".json, .js, .cjs, .mjs"), extension) &&
           !text_list_contains(text_from_string("package.json, package-lock.json"), entry->d_name);
}

static bool load_file(struct service *service, struct job_file *file, const char *path,
                      const char *root)
{
    struct stat status;
    if (stat(path, &status))
        return print_error("cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return true;
    if (!S_ISREG(status.st_mode))
        return print_error("cannot read %s: it is not a regular file", path);
    struct source source;
    if (!job_file_read(file, path, &source))
        return false;
    char real_root[PATH_MAX];
    char filename[PATH_MAX + 1];
    const char *relative_path =
        root && realpath(root, real_root) ? path_strip_directory(real_root, file->real_path) : NULL;
    (void)snprintf(filename, sizeof filename, "/%s",
                   relative_path ? relative_path : basename(path));
    source.filename = filename;
    source.is_relocated = root && !relative_path;
    source.is_trusted = true;
    char name[NAME_MAX + 1];
    const char *base_name = basename(path);
    *write_text(name, (struct text){base_name, (size_t)(strrchr(base_name, '.') - base_name)}) =
        '\0';
    struct request_error error;
    bool was_replaced;
    ls_loop *loop = file->text.loop;
    const struct saved_job *job = saved_jobs_put(
        &service->saved_jobs, name, source, &service->options.policy, loop, &was_replaced, &error);
    if (!job)
        return job_file_print_error(path, &error);
    program_release(job->program, loop);
    return !was_replaced ||
           print_error("%s: another file in the directory also has the name \"%s\"", path, name);
}

bool load_job_directory(struct service *service, const char *directory, const char *root)
{
    struct dirent **entries;
    int entry_count = scandir(directory, &entries, is_job_filename, alphasort);
    if (entry_count < 0)
        return print_error("cannot open --jobs %s: %s", directory, strerror(errno));
    struct job_file file = {.text.loop = service->admin->loop};
    bool is_loaded = true;
    for (int i = 0; i < entry_count; i++) {
        char path[2 * PATH_MAX];
        bool has_slash = directory[strlen(directory) - 1] == '/';
        (void)snprintf(path, sizeof path, "%s%s%s", directory, has_slash ? "" : "/",
                       entries[i]->d_name);
        is_loaded = is_loaded && load_file(service, &file, path, root);
        free(entries[i]);
    }
    free(entries);
    buffer_free(&file.text);
    return is_loaded;
}

#include "server/project.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/support/buffer.h"
#include "api/support/path.h"

static bool has_entry(const char *directory, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", directory, name);
    return access(path, F_OK) == 0;
}

static bool is_project_candidate(const char *directory, const struct stat *home)
{
    struct stat status;
    return stat(directory, &status) == 0 && !(status.st_mode & S_ISVTX) &&
           (status.st_dev != home->st_dev || status.st_ino != home->st_ino);
}

/* Removes the last segment of `path`. Returns false if only "/" is left. */
static bool move_to_parent(char *path)
{
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
    return slash != path;
}

void find_project_root(const char *script_path, const char *working_directory, char root[PATH_MAX])
{
    struct stat home = {};
    const char *home_path = getenv("HOME");
    if (home_path)
        (void)stat(home_path, &home);
    bool is_in_working_directory = path_strip_directory(working_directory, script_path) != NULL;
    stpcpy(root, is_in_working_directory ? working_directory : script_path);
    if (!is_in_working_directory)
        move_to_parent(root);

    char directory[PATH_MAX];
    stpcpy(directory, script_path);
    for (bool is_repository = false;
         !is_repository && move_to_parent(directory) && is_project_candidate(directory, &home);) {
        is_repository = has_entry(directory, ".git");
        if (is_repository || has_entry(directory, "package.json") ||
            has_entry(directory, "node_modules"))
            stpcpy(root, directory);
    }
}

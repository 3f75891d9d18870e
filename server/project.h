/* Finds the default root of a command: the project that contains its script. */
#pragma once

#include <limits.h>

/* Writes the root for the script at `script_path` to `root`. Both arguments are real paths.
 *
 * The project is the outermost ancestor that has package.json, node_modules or .git. The search
 * ends at the first .git, and before a directory that holds unrelated files: the home directory,
 * "/", or a shared one such as /tmp. Without a project, the root is `working_directory` if that
 * contains the script, and otherwise the script's directory. */
void find_project_root(const char *script_path, const char *working_directory, char root[PATH_MAX]);

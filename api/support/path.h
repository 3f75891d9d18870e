/* Lexical operations on POSIX paths. None of them accesses the file system. */
#pragma once

#include <limits.h>

/* Writes `path` to `out` as an absolute path without empty, "." and resolvable ".." segments. A
 * relative `path` starts at `directory`. A ".." above "/" is kept. Returns false if the result does
 * not fit. */
bool path_normalize(const char *directory, const char *path, char out[PATH_MAX]);

/* Returns the rest of the absolute `path` after `directory`, "." if the two are equal, or NULL if
 * `path` does not start with `directory`. */
const char *path_strip_directory(const char *directory, const char *path);

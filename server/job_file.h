/* Reads a job's source from a file. */
#pragma once

#include <limits.h>

#include "api/job/source.h"

/* The caller initializes `text.loop`, and frees `text` afterwards. */
struct job_file {
    struct buffer text;
    char real_path[PATH_MAX]; /* empty for standard input or a pipe */
};

/* Reads `path`, or standard input for "-", into `file`. Initializes `source`, which points into
 * `file` and has no `filename` yet. Prints an error and returns false on failure. */
bool job_file_read(struct job_file *file, const char *path, struct source *source);

/* Prints the detail and the source location of `error` for the file at `path`. Returns false. */
bool job_file_print_error(const char *path, const struct request_error *error);

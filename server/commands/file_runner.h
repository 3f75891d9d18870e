/* Compiles and runs jobs from files on the calling thread, for `run` and `explore`. */
#pragma once

#include "api/job/runner.h"
#include "api/report/formats.h"
#include "server/job_file.h"
#include "server/options.h"

/* Give it static storage: it must start zeroed, and is too large for the stack that scripts need.
 */
struct file_runner {
    struct options *options;
    const struct format *format; /* NULL to print the job's own output */
    struct policy policy;
    ls_budget budget;
    struct runner runner;
    const char *path;     /* of the current file, as given on the command line */
    struct job_file file; /* its `text` is reused as the output buffer */
    char working_directory[PATH_MAX], root_path[PATH_MAX];
    bool is_cancelled; /* SIGINT cancelled the last job */
};

/* Borrows `options`, and `format`, which may be NULL. Returns EXIT_SUCCESS. On failure, prints an
 * error and returns the process's exit status, and `file_runner` needs no closing. */
int file_runner_open(struct file_runner *file_runner, struct options *options,
                     const struct format *format);

/* Runs the job in the file at `path`, or in standard input for "-", and prints its report or an
 * error. Returns the exit status for that file. */
int file_runner_run(struct file_runner *file_runner, const char *path);

/* Frees the runner, and returns `exit_status`. If a write to standard output has failed, prints an
 * error and returns EXIT_FAILURE instead. */
int file_runner_close(struct file_runner *file_runner, int exit_status);

#include "server/commands/file_runner.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/explore/simulate.h"
#include "api/io/backend.h"
#include "api/job/lifecycle.h"
#include "api/job/memory.h"
#include "api/service/languages.h"
#include "api/support/libraries.h"
#include "api/support/path.h"
#include "server/commands/foreground.h"
#include "server/commands/job_report.h"
#include "server/print_error.h"
#include "server/project.h"
#include "server/standard_streams.h"

enum { UPSTREAM_CONNECTIONS = 256 };

int file_runner_open(struct file_runner *file_runner, struct options *options,
                     const struct format *format)
{
    file_runner->options = options;
    file_runner->format = format;
    if (!getcwd(file_runner->working_directory, sizeof file_runner->working_directory)) {
        print_error("cannot get the working directory: %s", strerror(errno));
        return USAGE_EXIT_CODE;
    }
    file_runner->policy = options_get_policy(options, NULL);
    file_runner->policy.root_path = file_runner->root_path;
    file_runner->policy.working_directory = file_runner->working_directory;
    file_runner->policy.allows_scripts = true;
    file_runner->policy.defaults_to_max_deadline = options->command == RUN;
    file_runner->policy.max_deadline_ms = INT32_MAX;
    file_runner->policy.max_upstream_connections = UPSTREAM_CONNECTIONS;
    /* One job may use a quarter of the budget, and a command runs one job at a time. */
    file_runner->budget = (ls_budget){.limit = (size_t)options->max_memory_mb * 4 * 1024 * 1024};
    /* Assign each field, since zeroing the runner's logs again would add a tenth to a short run. */
    file_runner->runner.policy = &file_runner->policy;
    file_runner->runner.budget = &file_runner->budget;
    file_runner->runner.pool_size = options->pool_size;
    file_runner->runner.io = &system_io_backend;
    file_runner->runner.next = &file_runner->runner;
    languages_setup();
    if ((options->host_count && get_libcurl()->global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) ||
        !runner_open(&file_runner->runner, (ls_loop_options){})) {
        print_error("cannot start: %s", strerror(errno));
        return file_runner_close(file_runner, EXIT_FAILURE);
    }
    file_runner->file.text.loop = file_runner->runner.loop;
    return EXIT_SUCCESS;
}

static bool apply_options(struct file_runner *file_runner, struct source *source,
                          struct request_error *error)
{
    struct options *options = file_runner->options;
    source->is_for_export = file_runner->format && !file_runner->format->needs_result;
    source->is_only_source = true;
    source->overrides.env = (struct string_list){options->env, options->env_count};
    source->overrides.arguments = options->arguments;
    source->overrides.ignored_unsupported =
        (struct string_list){options->ignored, options->ignored_count};
    for (const struct setting *setting = options->settings;
         setting < options->settings + options->setting_count; setting++) {
        char key[32];
        char option_name[32];
        (void)snprintf(option_name, sizeof option_name, "--%s", setting->option);
        (void)snprintf(key, sizeof key, "%s", setting->option);
        for (char *dash = key; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (!source_set_override(source, text_from_string(key), setting->value, option_name,
                                 &file_runner->policy, error))
            return false;
    }
    return options->command == RUN || source_set_override(source, text_from_string("explore"),
                                                          "true", "", &file_runner->policy, error);
}

static void ignore_response(struct job *, int)
{
}

static void ignore_end(struct job *)
{
}

static int run_job(struct file_runner *file_runner, struct job *job)
{
    static struct job_client client = {ignore_response, ignore_end, NULL};
    ls_loop *loop = file_runner->runner.loop;
    const struct format *format = file_runner->format;
    if (!format || format->needs_result) {
        job->result.trace.is_enabled = format && !file_runner->options->no_trace;
        client.on_write = format ? NULL : write_to_fd;
        job_accept(job_retain(job), &file_runner->runner, &client, ls_read_clock(loop));
        if (job->result.settings->clock.mode == REAL_TIME)
            job_start(job);
        else
            simulate_in_foreground(job, file_runner->path, file_runner->options);
        ls_loop_run(loop);
        file_runner->is_cancelled = job->registration.is_cancelled;
    }
    if (has_schedule_mismatch(job)) {
        print_error("%s", job->result.error.message);
        return USAGE_EXIT_CODE;
    }
    if (!print_job_report(job, format, &file_runner->file.text))
        return EXIT_FAILURE;
    return get_job_exit_status(job, file_runner->options->requires_same);
}

/* Takes ownership of `program`. */
static int run_program(struct file_runner *file_runner, struct program *program,
                       const struct source *source)
{
    ls_loop *loop = file_runner->runner.loop;
    struct request_error error;
    struct job *job = job_new(program, loop);
    program_release(program, loop);
    int status = EXIT_FAILURE;
    if (job && (!source_apply_overrides(source, job, &error) || !validate_schedule(job, &error))) {
        print_error("%s", error.detail);
        status = USAGE_EXIT_CODE;
    } else if (job && memory_reserve_job(job)) {
        status = run_job(file_runner, job);
    } else {
        print_error("there is not enough memory (--max-memory-mb)");
    }
    if (job)
        job_release(job, loop);
    return status;
}

static int compile_and_run(struct file_runner *file_runner, struct source *source)
{
    struct request_error error;
    if (!apply_options(file_runner, source, &error)) {
        print_error("%s", error.detail);
        return USAGE_EXIT_CODE;
    }
    struct program *program =
        compile_program(file_runner->runner.loop, source, &file_runner->policy, &error);
    if (program)
        return run_program(file_runner, program, source);
    job_file_print_error(file_runner->path, &error);
    return EXIT_FAILURE; /* as Node.js does for a syntax error */
}

/* The paths of a JSON job are relative to the root, so its default root is the working directory.
 * Prints an error on failure. */
static bool open_file_root(struct file_runner *file_runner, const struct source *source,
                           ls_root *root)
{
    const char *directory = file_runner->options->root;
    char project[PATH_MAX];
    if (!directory && is_script(source)) {
        find_project_root(source->filename, file_runner->working_directory, project);
        directory = project;
    }
    directory = directory ? directory : file_runner->working_directory;
    if (!realpath(directory, file_runner->root_path))
        return print_error("cannot open --root %s: %s", directory, strerror(errno));
    return open_root(root, directory);
}

int file_runner_run(struct file_runner *file_runner, const char *path)
{
    struct job_file *file = &file_runner->file;
    struct source source;
    ls_root root;
    file_runner->path = path;
    if (!job_file_read(file, path, &source))
        return USAGE_EXIT_CODE;
    /* As in Node.js, a script from standard input has a name that no module is likely to have. */
    if (!*file->real_path &&
        !path_normalize(file_runner->working_directory, "[stdin]", file->real_path)) {
        print_error("the path of the working directory is too long");
        return USAGE_EXIT_CODE;
    }
    source.filename = file->real_path;
    if (!open_file_root(file_runner, &source, &root))
        return USAGE_EXIT_CODE;
    file_runner->policy.root = &root;
    int status = compile_and_run(file_runner, &source);
    file_runner->policy.root = NULL;
    ls_root_close(&root);
    return status;
}

int file_runner_close(struct file_runner *file_runner, int exit_status)
{
    buffer_free(&file_runner->file.text);
    runner_close(&file_runner->runner);
    if (!get_stdout_error())
        return exit_status;
    print_error("cannot write the output: %s", strerror(get_stdout_error()));
    return EXIT_FAILURE;
}

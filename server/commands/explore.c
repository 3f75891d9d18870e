#include "server/commands/explore.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/support/escape.h"
#include "server/commands/file_runner.h"
#include "server/print_error.h"
#include "server/standard_streams.h"

static void print_file_heading(struct file_runner *file_runner, size_t index)
{
    struct buffer *out = &file_runner->file.text;
    buffer_reset(out);
    append_string(out, index ? "\n== " : "== ");
    append_escaped(out, text_from_string(file_runner->options->files.items[index]), ESCAPE_PLAIN);
    append_string(out, "\n");
    write_to_fd(buffer_get_text(out), STDOUT_FILENO);
}

/* Explores each file, and returns the combined exit status. After a cancellation, the remaining
 * files count as inconclusive. */
static int explore_multiple_files(struct file_runner *file_runner)
{
    struct string_list files = file_runner->options->files;
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(files.items[i], "-") != 0 && access(files.items[i], R_OK)) {
            print_error("cannot read %s: %s. A script's arguments go after --", files.items[i],
                        strerror(errno));
            return USAGE_EXIT_CODE;
        }
    }
    bool is_text = strcmp(file_runner->format->name, "text") == 0;
    size_t counts[INCONCLUSIVE_EXIT_CODE + 1] = {};
    for (size_t i = 0; i < files.count; i++) {
        if (is_text && !file_runner->is_cancelled)
            print_file_heading(file_runner, i);
        counts[file_runner->is_cancelled ? INCONCLUSIVE_EXIT_CODE
                                         : file_runner_run(file_runner, files.items[i])]++;
    }
    char summary[128];
    (void)snprintf(summary, sizeof summary,
                   "\n%zu files: %zu passed, %zu failed, %zu inconclusive\n", files.count,
                   counts[EXIT_SUCCESS], counts[EXIT_FAILURE] + counts[USAGE_EXIT_CODE],
                   counts[INCONCLUSIVE_EXIT_CODE]);
    if (is_text)
        write_to_fd(text_from_string(summary), STDOUT_FILENO);
    return counts[EXIT_FAILURE]             ? EXIT_FAILURE
           : counts[USAGE_EXIT_CODE]        ? USAGE_EXIT_CODE
           : counts[INCONCLUSIVE_EXIT_CODE] ? INCONCLUSIVE_EXIT_CODE
                                            : EXIT_SUCCESS;
}

int explore_job_files(struct options *options)
{
    static struct file_runner file_runner;
    const char *format_name = options->format ? options->format : "text";
    const struct format *format = find_format(text_from_string(format_name));
    if (!format || !text_list_contains(text_from_string("text, json"), format->name)) {
        print_error("--format must be text or json for explore, not \"%s\"", format_name);
        return USAGE_EXIT_CODE;
    }
    int status = file_runner_open(&file_runner, options, format);
    if (status != EXIT_SUCCESS)
        return status;
    status = options->files.count > 1 ? explore_multiple_files(&file_runner)
                                      : file_runner_run(&file_runner, *options->files.items);
    return file_runner_close(&file_runner, status);
}

#include "server/commands/run.h"

#include <stdlib.h>

#include "server/commands/file_runner.h"
#include "server/print_error.h"

int run_job_file(struct options *options)
{
    static struct file_runner file_runner;
    const char *format_name = options->format;
    const struct format *format = format_name ? find_format(text_from_string(format_name)) : NULL;
    if (format_name && !format) {
        print_error("--format must be json, text, chrome or node, not \"%s\"", format_name);
        return USAGE_EXIT_CODE;
    }
    int status = file_runner_open(&file_runner, options, format);
    if (status != EXIT_SUCCESS)
        return status;
    status = file_runner_run(&file_runner, *options->files.items);
    return file_runner_close(&file_runner, status);
}

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "server/commands/explore.h"
#include "server/commands/run.h"
#include "server/commands/serve.h"

/* A script may recurse as deeply as in Node.js, which needs more than the default 8 MiB of stack.
 * This limit also sets the stack size of threads, which get only 2 MiB if it is unlimited. */
static void set_stack_limit(void)
{
    enum { STACK_BYTES = 10 * 1024 * 1024 };
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = stack.rlim_max < STACK_BYTES ? stack.rlim_max : STACK_BYTES;
    setrlimit(RLIMIT_STACK, &stack);
}

int main(int argument_count, char **arguments)
{
    struct options options;
    if (!read_options(&options, argument_count, arguments))
        return USAGE_EXIT_CODE;
    if (options.shows_help) {
        print_help(options.command);
        return EXIT_SUCCESS;
    }
    if (options.shows_version) {
        (void)puts("loopscope " LOOPSCOPE_VERSION "\n" LOOPSCOPE_ENGINE_VERSION);
        return EXIT_SUCCESS;
    }
    set_stack_limit();
    if (options.command == RUN)
        return run_job_file(&options);
    if (options.command == EXPLORE)
        return explore_job_files(&options);
    (void)signal(SIGPIPE, SIG_IGN);
    return run_server(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

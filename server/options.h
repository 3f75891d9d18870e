/* Parses the command line and the equivalent environment variables. */
#pragma once

#include "api/job/policy.h"
#include "api/job/settings.h"

enum { MAX_ALLOWED_HOSTS = 256, MAX_ENV_VARIABLES = 256, MAX_IGNORED = 256, MAX_SETTINGS = 16 };

enum { USAGE_EXIT_CODE = 2 }; /* for invalid options or unreadable files */

enum command { SERVE = 1, RUN = 2, EXPLORE = 4 };

/* A per-job option, whose `value` source_set_override parses later. */
struct setting {
    const char *option, *value;
};

struct options {
    enum command command;
    const char *host, *root, *jobs, *token_file; /* all but `host` may be NULL */
    uint32_t port, admin_port, workers, pool_size;
    uint32_t slow_ms, max_block_ms, max_deadline_ms, max_memory_mb, max_connections;
    uint32_t slow_log, drain_delay_ms, grace_ms;
    /* For `run` and `explore`. */
    const char *format;
    struct string_list files, arguments; /* `run` has one file */
    struct setting settings[MAX_SETTINGS];
    const char *env[MAX_ENV_VARIABLES], *ignored[MAX_IGNORED];
    size_t setting_count, env_count, ignored_count;
    bool no_trace, requires_same;
    bool scripts, no_auth, shows_help, shows_version;
    size_t host_count;
    char hosts[MAX_ALLOWED_HOSTS][HOST_PORT_SIZE];
};

/* Prints an error and returns false on failure. */
bool read_options(struct options *options, int argument_count, char **arguments);

void print_help(enum command command);

/* Returns the job policy for `options`. It borrows `options` and `root`, which may be NULL. */
struct policy options_get_policy(struct options *options, const ls_root *root);

/* Opens `directory` as `root`. Prints an error and returns false on failure. */
bool open_root(ls_root *root, const char *directory);

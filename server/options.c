#include "server/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/cores.h"
#include "server/print_error.h"

enum { MAX_WORKERS = 256, FIRST_OPTION_CODE = 256, NAME_SIZE = 64, AUTO_PORT = INT32_MAX };
enum { FILE_COMMANDS = RUN | EXPLORE, ALL_COMMANDS = SERVE | FILE_COMMANDS };

struct option_spec;

/* Parses `value` into `options`. `source` is the name of the option or environment variable, for
 * error messages. Prints an error and returns false if `value` is invalid. */
typedef bool option_reader(const struct option_spec *spec, const char *value, const char *source,
                           struct options *options);

struct option_spec {
    unsigned commands;
    const char *name, *argument; /* `argument` is NULL for a flag */
    option_reader *read;
    size_t offset;
    const char *default_value; /* or NULL */
    uint32_t min, max;
    const char *help;
};

static void *get_field(const struct option_spec *spec, struct options *options)
{
    return (char *)options + spec->offset;
}

static bool read_text(const struct option_spec *spec, const char *value, const char *source,
                      struct options *options)
{
    *(const char **)get_field(spec, options) = value;
    return *value || print_error("%s is empty", source);
}

static bool read_integer(const struct option_spec *spec, const char *value, const char *source,
                         struct options *options)
{
    char *end;
    unsigned long long number = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || number < spec->min || number > spec->max)
        return print_error("%s must be a whole number from %u to %u, not \"%s\"", source, spec->min,
                           spec->max, value);
    *(uint32_t *)get_field(spec, options) = (uint32_t)number;
    return true;
}

static bool read_workers(const struct option_spec *spec, const char *value, const char *source,
                         struct options *options)
{
    if (strcasecmp(value, "auto") != 0)
        return read_integer(spec, value, source, options);
    unsigned cores = cores_count_usable("");
    options->workers = cores < spec->max ? cores : spec->max;
    return true;
}

static bool read_flag(const struct option_spec *spec, const char *value, const char *source,
                      struct options *options)
{
    struct text word = text_from_string(value);
    bool is_enabled = text_equals_string(word, "1") || text_equals_ignoring_case(word, "true") ||
                      text_equals_ignoring_case(word, "yes");
    *(bool *)get_field(spec, options) = is_enabled;
    return is_enabled || text_equals_string(word, "0") ||
           text_equals_ignoring_case(word, "false") || text_equals_ignoring_case(word, "no") ||
           print_error("%s must be true or false, not \"%s\"", source, value);
}

static bool read_trace(const struct option_spec *spec, const char *value, const char *source,
                       struct options *options)
{
    bool is_valid = read_flag(spec, value, source, options);
    options->no_trace = !options->no_trace;
    return is_valid;
}

static bool read_setting(const struct option_spec *spec, const char *value, const char *,
                         struct options *options)
{
    size_t i = 0;
    while (i < options->setting_count && options->settings[i].option != spec->name)
        i++;
    options->setting_count += i == options->setting_count;
    options->settings[i] = (struct setting){spec->name, value};
    return true;
}

static bool read_env(const struct option_spec *, const char *value, const char *source,
                     struct options *options)
{
    if (options->env_count == MAX_ENV_VARIABLES)
        return print_error("%s: there may be at most %d variables", source, MAX_ENV_VARIABLES);
    options->env[options->env_count++] = value;
    return (*value != '=' && strchr(value, '=')) ||
           print_error("%s must be KEY=VALUE, not \"%s\"", source, value);
}

static bool read_ignored(const struct option_spec *, const char *value, const char *source,
                         struct options *options)
{
    if (options->ignored_count == MAX_IGNORED)
        return print_error("%s: there may be at most %d names", source, MAX_IGNORED);
    options->ignored[options->ignored_count++] = value;
    return *value || print_error("%s is empty", source);
}

static bool read_hosts(const struct option_spec *, const char *value, const char *source,
                       struct options *options)
{
    static const char separators[] = ", \t\r\n";
    do {
        char host[HOST_PORT_SIZE];
        value += strspn(value, separators);
        size_t length = strcspn(value, separators);
        (void)snprintf(host, sizeof host, "%.*s", (int)length, value);
        if (options->host_count == MAX_ALLOWED_HOSTS)
            return print_error("%s: there may be at most %d hosts", source, MAX_ALLOWED_HOSTS);
        if (!normalize_host(host, options->hosts[options->host_count++]))
            return print_error("%s must be HOST:PORT, such as example.com:443, not \"%s\"", source,
                               host);
        value += length;
    } while (value[strspn(value, separators)]);
    return true;
}

#define OFFSET(field) offsetof(struct options, field)

/* clang-format off */
static const struct option_spec option_specs[] = {
    {SERVE, "host", "ADDRESS", read_text, OFFSET(host), "127.0.0.1", 0, 0,
     "address to listen on"},
    {SERVE, "port", "N", read_integer, OFFSET(port), "8080", 0, UINT16_MAX,
     "port for jobs; 0 picks a free one"},
    {SERVE, "admin-port", "N", read_integer, OFFSET(admin_port), NULL, 0, UINT16_MAX,
     "port that answers while loops are blocked (default: the port plus one)"},
    {SERVE, "workers", "N|auto", read_workers, OFFSET(workers), "1", 1, MAX_WORKERS,
     "job loops; auto is one for each core in the CPU quota"},
    {SERVE | RUN, "pool-size", "N", read_integer, OFFSET(pool_size), "4", 1, 1024,
     "pool threads for each worker"},
    {ALL_COMMANDS, "root", "DIR", read_text, OFFSET(root), NULL, 0, 0,
     "directory that jobs may read files in (default: none, or a command's project)"},
    {ALL_COMMANDS, "allow-host", "HOST:PORT", read_hosts, 0, NULL, 0, 0,
     "host that jobs may call; repeatable (default: none)"},
    {SERVE, "scripts", NULL, read_flag, OFFSET(scripts), NULL, 0, 0,
     "run JavaScript, which can print what it reads and fetches"},
    {SERVE, "jobs", "DIR", read_text, OFFSET(jobs), NULL, 0, 0,
     "directory of jobs and scripts to serve at /run/NAME (default: none)"},
    {SERVE, "token-file", "FILE", read_text, OFFSET(token_file), NULL, 0, 0,
     "file with the bearer token; or set LOOPSCOPE_TOKEN"},
    {SERVE, "no-auth", NULL, read_flag, OFFSET(no_auth), NULL, 0, 0,
     "allow a host that is not loopback without a token"},
    {SERVE | RUN, "slow-ms", "MS", read_integer, OFFSET(slow_ms), "10", 1, INT32_MAX,
     "what counts as a stall or a slow callback"},
    {SERVE, "slow-log", "N", read_integer, OFFSET(slow_log), "100", 0, 1000,
     "how many slowest and failed jobs to keep; 0 keeps none"},
    {SERVE | EXPLORE, "max-block-ms", "MS", read_integer, OFFSET(max_block_ms), "10000", 1, INT32_MAX,
     "longest that one job may hold a loop in one tick"},
    {SERVE, "max-deadline-ms", "MS", read_integer, OFFSET(max_deadline_ms), "3600000", 1, INT32_MAX,
     "longest deadline that a job may ask for"},
    {ALL_COMMANDS, "max-memory-mb", "MB", read_integer, OFFSET(max_memory_mb), "512", 1, 1024 * 1024,
     "memory for all jobs, results and buffers"},
    {SERVE, "max-connections", "N", read_integer, OFFSET(max_connections), "16384", 1, INT32_MAX,
     "connections to the main port, within the file limit"},
    {SERVE, "drain-delay-ms", "MS", read_integer, OFFSET(drain_delay_ms), "0", 0, INT32_MAX,
     "after SIGTERM, how long to go on taking jobs"},
    {SERVE, "grace-ms", "MS", read_integer, OFFSET(grace_ms), "10000", 0, INT32_MAX,
     "after that, how long jobs and unfetched results may take"},
    {RUN, "format", "FORMAT", read_text, OFFSET(format), NULL, 0, 0,
     "print a report as json, text, chrome or node"},
    {EXPLORE, "format", "FORMAT", read_text, OFFSET(format), NULL, 0, 0,
     "print the report as text (the default) or json"},
    {RUN, "trace", "BOOLEAN", read_trace, OFFSET(no_trace), NULL, 0, 0,
     "false leaves the trace out of a report"},
    {FILE_COMMANDS, "name", "NAME", read_setting, 0, NULL, 0, 0,
     "the job's name in a report"},
    {FILE_COMMANDS, "deadline-ms", "MS", read_setting, 0, NULL, 0, 0,
     "stop after this long (default: never for run, and 30000 for explore)"},
    {FILE_COMMANDS, "seed", "N", read_setting, 0, NULL, 0, 0,
     "make what is random repeatable"},
    {FILE_COMMANDS, "start", "script|request", read_setting, 0, NULL, 0, 0,
     "start as a main script, or as a request's handler"},
    {FILE_COMMANDS, "type", "commonjs|module", read_setting, 0, NULL, 0, 0,
     "how to read the script (default: by its name, or else its text)"},
    {FILE_COMMANDS, "env", "KEY=VALUE", read_env, 0, NULL, 0, 0,
     "add to process.env; repeatable"},
    {FILE_COMMANDS, "ignore-unsupported", "NAME", read_ignored, 0, NULL, 0, 0,
     "accept that the job catches the error of this API, path or host; repeatable"},
    {RUN, "clock", "real|virtual", read_setting, 0, NULL, 0, 0,
     "on the virtual clock, time jumps to the next timer or result"},
    {RUN, "schedule", "SCHEDULE", read_setting, 0, NULL, 0, 0,
     "replay an outcome of explore"},
    {EXPLORE, "jitter-ms", "MS", read_setting, 0, NULL, 0, 0,
     "how much time one run may lose in all (default: 3)"},
    {EXPLORE, "io-ms", "MS", read_setting, 0, NULL, 0, 0,
     "how long a read or a request may take (default: 100)"},
    {EXPLORE, "runs", "N", read_setting, 0, NULL, 0, 0,
     "when to give up (default: 10000)"},
    {EXPLORE, "same", NULL, read_flag, OFFSET(requires_same), NULL, 0, 0,
     "exit with 1 also if there are two outcomes"},
    {SERVE, "version", NULL, read_flag, OFFSET(shows_version), NULL, 0, 0,
     "print the version"},
    {ALL_COMMANDS, "help", NULL, read_flag, OFFSET(shows_help), NULL, 0, 0,
     "print this text"},
};
/* clang-format on */

enum { OPTION_COUNT = COUNT_OF(option_specs) };

/* Per-job options have no environment variable. Nor do the last two, --version and --help. */
static bool has_environment_variable(const struct option_spec *spec, enum command command)
{
    return spec->commands & command && spec->commands & SERVE &&
           spec < &option_specs[OPTION_COUNT - 2];
}

/* Omits any value after "=" in `argument`, since it may be a token. Returns false. */
static bool print_unknown_option(const char *argument)
{
    return print_error("unknown option %.*s: --help lists them", (int)strcspn(argument, "="),
                       argument);
}

static void build_long_options(struct option long_options[OPTION_COUNT], unsigned command)
{
    for (int i = 0, count = 0; i < OPTION_COUNT; i++) {
        if (option_specs[i].commands & command)
            long_options[count++] = (struct option){
                option_specs[i].name, option_specs[i].argument ? required_argument : no_argument,
                NULL, FIRST_OPTION_CODE + i};
    }
}

static bool read_arguments(struct options *options, int argument_count, char **arguments,
                           bool is_given[OPTION_COUNT])
{
    struct option long_options[OPTION_COUNT + 1] = {};
    build_long_options(long_options, options->command);
    struct string_list *operands = &options->arguments;
    operands->items = (const char **)arguments + 1; /* overwrites the parsed arguments */
    optind = 0;
    for (int code, index = 1;
         (code = getopt_long(argument_count, arguments, "-:h", long_options, NULL)) != -1;
         index = optind) {
        const char *argument = arguments[index];
        if (code == 1) {
            operands->items[operands->count++] = argument;
            continue;
        }
        if (code == ':')
            return print_error("%s needs a value", argument);
        if (code == '?' && optopt >= FIRST_OPTION_CODE)
            return print_error("--%s takes no value",
                               option_specs[optopt - FIRST_OPTION_CODE].name);
        if (code == '?')
            return print_unknown_option(argument);
        const struct option_spec *spec =
            &option_specs[code == 'h' ? OPTION_COUNT - 1 : code - FIRST_OPTION_CODE];
        char source[NAME_SIZE];
        (void)snprintf(source, sizeof source, "--%s", spec->name);
        /* getopt_long accepts abbreviations, so it would parse --token SECRET as --token-file. */
        if (code != 'h' && strcspn(argument, "=") != strlen(source))
            return print_unknown_option(argument);
        is_given[spec - option_specs] = true;
        if (!spec->read(spec, spec->argument ? optarg : "true", source, options))
            return false;
    }
    options->files.count = options->command == EXPLORE && operands->count ? operands->count : 1;
    while (optind < argument_count)
        operands->items[operands->count++] = arguments[optind++];
    return true;
}

/* Splits a command's operands into its files and the script's own arguments. */
static bool split_operands(struct options *options)
{
    struct string_list *operands = &options->arguments;
    if (options->command == SERVE)
        return !operands->count ||
               print_error("unexpected argument \"%s\": --help lists the options",
                           *operands->items);
    if (!operands->count)
        return options->shows_help || print_error("the command needs a file, such as app.js");
    options->files.items = operands->items;
    operands->items += options->files.count;
    operands->count -= options->files.count;
    return true;
}

static bool read_environment_variable(const struct option_spec *spec, struct options *options)
{
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "LOOPSCOPE_%s", spec->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    const char *value = getenv(name);
    if (!value || !*value)
        value = spec->default_value;
    return !value || spec->read(spec, value, name, options);
}

bool read_options(struct options *options, int argument_count, char **arguments)
{
    bool is_given[OPTION_COUNT] = {false};
    memset(options, 0, offsetof(struct options, hosts));
    options->admin_port = AUTO_PORT;
    struct text first_argument = text_from_string(argument_count > 1 ? arguments[1] : "");
    options->command = text_equals_string(first_argument, "run")       ? RUN
                       : text_equals_string(first_argument, "explore") ? EXPLORE
                                                                       : SERVE;
    int skipped_count = options->command != SERVE;
    if (!read_arguments(options, argument_count - skipped_count, arguments + skipped_count,
                        is_given) ||
        !split_operands(options))
        return false;
    if (options->shows_help || options->shows_version)
        return true;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!is_given[i] && has_environment_variable(&option_specs[i], options->command) &&
            !read_environment_variable(&option_specs[i], options))
            return false;
    }
    if (options->admin_port == AUTO_PORT)
        options->admin_port = options->port ? options->port + 1 : 0;
    return options->admin_port <= UINT16_MAX ||
           print_error("there is no port after %u: give --admin-port", options->port);
}

void print_help(enum command command)
{
    static const char *const help_texts[][2] = {
        [SERVE] =
            {"Usage: loopscope [OPTION]...\n"
             "  or:  loopscope run|explore [OPTION]... FILE    (each has its own --help)\n"
             "Runs jobs on an event loop that orders work as Node.js does, and shows what ran "
             "when.",
             "Each option can also come from the environment: --slow-ms is LOOPSCOPE_SLOW_MS.\n\n"
             "Example:\n  curl 'localhost:8080/jobs?format=text' -d '{\"steps\": [\"hello\"]}'"},
        [RUN] = {"Usage: loopscope run [OPTION]... FILE [ARGUMENT]...\n"
                 "Runs a script or a JSON job without a server, prints what Node.js would, and "
                 "exits with its code.\nExits with 3 if it met an unsupported call, and did not "
                 "fail by itself.",
                 "Example:\n  loopscope run --format text app.js"},
        [EXPLORE] = {"Usage: loopscope explore [OPTION]... FILE... [-- ARGUMENT...]\n"
                     "Lists every outcome that each job's races allow. Exits with 1 if one of them "
                     "fails, and\nwith 3 if a search stopped early or met an unsupported call.",
                     "Example:\n  loopscope explore --same flaky.js"},
    };
    (void)printf("%s\n\nOptions:\n", help_texts[command][0]);
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT;
         spec++) {
        if (!(spec->commands & command))
            continue;
        char usage[NAME_SIZE];
        (void)snprintf(usage, sizeof usage, "--%s %s", spec->name,
                       spec->argument ? spec->argument : "");
        (void)printf("  %-26s%s", usage, spec->help);
        (void)(spec->default_value ? printf(" (default: %s)\n", spec->default_value) : puts(""));
    }
    (void)printf("\n%s\n", help_texts[command][1]);
}

struct policy options_get_policy(struct options *options, const ls_root *root)
{
    return (struct policy){.root = root,
                           .hosts = options->hosts,
                           .host_count = options->host_count,
                           .slow_ms = options->slow_ms,
                           .max_block_ms = options->max_block_ms,
                           .max_deadline_ms = options->max_deadline_ms,
                           .ca_file = getenv("SSL_CERT_FILE"),
                           .allows_scripts = options->scripts};
}

bool open_root(ls_root *root, const char *directory)
{
    int error = ls_root_open(root, directory);
    if (error == -ENOSYS || error == -EPERM)
        return print_error("--root needs openat2, which came with Linux 5.6: %s", strerror(-error));
    return !error || print_error("cannot open --root %s: %s", directory, strerror(-error));
}

/* The settings of an execution. The program's text supplies the defaults, and query parameters or
 * command-line options may override them for one job. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum clock_mode { REAL_TIME, VIRTUAL_TIME, EXPLORING };

/* The clock that a job runs on, and the bounds for exploring it. */
struct clock_settings {
    enum clock_mode mode;
    const char *schedule; /* to replay on the virtual clock, or NULL */
    uint32_t jitter_ms, io_ms, max_runs;
};

struct string_list {
    const char **items;
    size_t count;
};

struct settings {
    const char *name; /* or NULL */
    int64_t seed;
    uint32_t deadline_ms;
    bool has_seed, starts_as_main;
    struct clock_settings clock;
    struct string_list env, arguments;      /* for a script. Each variable is KEY=VALUE */
    struct string_list ignored_unsupported; /* names of unsupported calls that are not recorded */
};

/* A submitted job: its source text, and the settings from its query or command-line options. */
#pragma once

#include "api/job/job.h"
#include "api/job/policy.h"

#define SETTING_KEYS \
    "name, deadline_ms, seed, start, type, clock, explore, jitter_ms, io_ms, runs, schedule"

enum { DEFAULT_JITTER_MS = 3, DEFAULT_IO_MS = 100, DEFAULT_RUNS = 10000, MAX_IO_MS = 3'600'000 };

enum source_type { TYPE_UNSPECIFIED, TYPE_COMMONJS, TYPE_MODULE };

/* It must be zero-initialized. */
struct source {
    struct text body, content_type;
    bool is_json;        /* set from the file name; overrides detection from the content */
    bool is_for_export;  /* it will not be executed, so it may refer to any file and any host */
    bool is_trusted;     /* it comes from the operator, so it may be a script */
    bool is_only_source; /* the process will compile no other source */
    bool is_reused;      /* its program will be executed more than once */

    /* Only scripts use the next three fields. */
    enum source_type type;
    const char *filename; /* the absolute path that the script sees; NULL for /main.js */
    bool is_relocated;    /* its file is outside the root, but `filename` is inside */

    struct settings overrides; /* these take precedence over the settings in the text */
    bool has_start;
    unsigned clock_keys; /* a bit mask of the clock settings that were specified */
};

/* Parses `value` as the override for `key`, which is one of SETTING_KEYS. `source` may keep a
 * pointer to `value`. `display_name` is the key as the user wrote it, for the error message. If
 * `value` is invalid, fills in `error` and returns false. */
bool source_set_override(struct source *source, struct text key, const char *value,
                         const char *display_name, const struct policy *policy,
                         struct request_error *error);

/* Copies the overrides to `job`, which must not have been accepted yet. If they conflict, and on
 * allocation failure, fills in `error` and returns false. */
bool source_apply_overrides(const struct source *source, struct job *job,
                            struct request_error *error);

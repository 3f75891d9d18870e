/* What a job has produced: its status, error, output and trace.
 *
 * Only the job's execution writes to it. While `status` is JOB_RUNNING, other threads may read only
 * `program`, `settings`, `id`, `status`, `arrived_ns`, `seed` and `locations`. After that it is
 * immutable, and any thread may read all of it. */
#pragma once

#include "api/job/program.h"
#include "api/job/unsupported.h"
#include "api/trace/output.h"

enum job_status { JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED, JOB_STATUS_COUNT };

extern const char *const job_status_names[JOB_STATUS_COUNT];

struct job_error {
    const char *code, *message;
    uint32_t label;
};

struct result {
    struct program *program;
    const struct settings *settings;
    char id[JOB_ID_SIZE];
    _Atomic enum job_status status;
    enum job_status verdict; /* set when the job ends, and becomes `status` when it is published */
    uint64_t arrived_ns, ended_ns;
    uint64_t loop_duration_ns; /* from its first callback to its end, on the clock that ran it */

    /* These describe a failure. A language may set the last two. */
    struct job_error error;
    char limit_message[80];  /* holds the message of an error for an exceeded limit */
    const char *error_stack; /* NULL, or a call stack that lives as long as the result */
    uint8_t exit_code;       /* 0 means the default, which is 1 */

    int64_t seed;
    uint64_t draw_count; /* of random numbers */
    struct source_locations locations;
    struct trace trace;
    struct output output;
    struct unsupported_call *unsupported;
    struct exploration_result *exploration; /* NULL unless the job explores */
};

/* Any thread. Writes the source location of `label`, in fewer than LOCATION_SIZE bytes and without
 * a NUL, and returns its end. */
static inline char *result_write_location(char *out, const struct result *result, uint32_t label)
{
    return result->program->language->write_location(out, &result->locations, label);
}

/* Returns the time from the job's arrival to `time_ns`, or 0 if `time_ns` is earlier. */
static inline uint64_t result_get_age_ns(const struct result *result, uint64_t time_ns)
{
    return time_ns > result->arrived_ns ? time_ns - result->arrived_ns : 0;
}

/* Any thread. `now_ns` matters only while the job is running. */
static inline uint64_t result_get_duration_ns(const struct result *result, uint64_t now_ns)
{
    return result_get_age_ns(result, result->status == JOB_RUNNING ? now_ns : result->ended_ns);
}

/* Requires a verdict. */
static inline bool result_is_inconclusive(const struct result *result)
{
    return result->verdict == JOB_FAILED && result->error.code == unsupported_error_code;
}

/* Requires a verdict. Returns the exit code of a process that ran the job. */
static inline unsigned result_get_exit_code(const struct result *result)
{
    if (result_is_inconclusive(result))
        return INCONCLUSIVE_EXIT_CODE;
    return result->verdict == JOB_DONE ? 0 : result->exit_code ? result->exit_code : 1;
}

static inline bool result_has_time_breakdown(const struct result *result)
{
    return result->status != JOB_RUNNING && result->trace.is_enabled &&
           result->settings->clock.mode != EXPLORING;
}

/* Any thread. Fills `blocker` with the job of `result` and the location of `label`. `result` is
 * NULL for the server's own work. */
void result_get_blocker(const struct result *result, uint32_t label, struct blocker *blocker);

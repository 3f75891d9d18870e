#include "api/job/source.h"

#include <inttypes.h>
#include <stdlib.h>

/* This is Number.MAX_SAFE_INTEGER, so that JavaScript reads the seed in a result exactly. */
static constexpr int64_t MAX_SEED = (INT64_C(1) << 53) - 1;

static bool parse_integer(const char *value, int64_t min, int64_t max, int64_t *number)
{
    char *end;
    *number = strtoll(value, &end, 10);
    return end != value && !*end && *number >= min && *number <= max;
}

enum { KEY_CLOCK, KEY_EXPLORE, KEY_SCHEDULE, KEY_JITTER_MS, KEY_IO_MS, KEY_RUNS, CLOCK_KEY_COUNT };

static const char *const clock_key_names[] = {"clock",     "explore", "schedule",
                                              "jitter_ms", "io_ms",   "runs"};

static bool set_clock_override(struct source *source, unsigned key, const char *value,
                               const char *display_name, struct request_error *error)
{
    static const int64_t limits[] = {
        [KEY_JITTER_MS] = 1000, [KEY_IO_MS] = MAX_IO_MS, [KEY_RUNS] = 1'000'000'000};
    struct clock_settings *clock = &source->overrides.clock;
    uint32_t *const bounds[] = {
        [KEY_JITTER_MS] = &clock->jitter_ms, &clock->io_ms, &clock->max_runs};
    struct text value_text = text_from_string(value);
    bool is_enabled = true;
    int64_t number = 0;
    if (key == KEY_CLOCK) {
        is_enabled = text_equals_ignoring_case(value_text, "virtual");
        if (!is_enabled && !text_equals_ignoring_case(value_text, "real"))
            return reject_value(error, display_name, value_text, "real or virtual");
    } else if (key == KEY_EXPLORE) {
        if (!text_parse_boolean(value_text, &is_enabled))
            return reject_value(error, display_name, value_text, "true or false");
    } else if (key == KEY_SCHEDULE) {
        clock->schedule = value;
    } else if (parse_integer(value, key == KEY_RUNS, limits[key], &number)) {
        *bounds[key] = (uint32_t)number;
    } else {
        return reject_value(error, display_name, value_text, "a whole number from %d to %" PRId64,
                            key == KEY_RUNS, limits[key]);
    }
    source->clock_keys |= (unsigned)is_enabled << key;
    source->is_reused |= key == KEY_EXPLORE && is_enabled;
    return true;
}

static bool has_clock_key(const struct source *source, unsigned key)
{
    return source->clock_keys >> key & 1;
}

static bool apply_clock_overrides(const struct source *source, struct settings *settings,
                                  ls_arena *arena, struct request_error *error)
{
    const struct clock_settings *overrides = &source->overrides.clock;
    if (has_clock_key(source, KEY_EXPLORE) && has_clock_key(source, KEY_SCHEDULE))
        return reject_request(error, 400,
                              "A schedule replays one run, so it cannot be combined with explore.");
    if (source->clock_keys >> KEY_JITTER_MS && !has_clock_key(source, KEY_EXPLORE) &&
        !has_clock_key(source, KEY_SCHEDULE))
        return reject_request(
            error, 400, "jitter_ms, io_ms and runs are bounds for explore, which is not enabled.");
    settings->clock = (struct clock_settings){
        has_clock_key(source, KEY_EXPLORE) ? EXPLORING : VIRTUAL_TIME,
        overrides->schedule ? arena_copy_text(arena, text_from_string(overrides->schedule)) : NULL,
        has_clock_key(source, KEY_JITTER_MS) ? overrides->jitter_ms : DEFAULT_JITTER_MS,
        has_clock_key(source, KEY_IO_MS) ? overrides->io_ms : DEFAULT_IO_MS,
        has_clock_key(source, KEY_RUNS) ? overrides->max_runs : DEFAULT_RUNS,
    };
    /* The seed defaults to 0 here, so that the job is deterministic. */
    settings->has_seed = true;
    return true;
}

bool source_set_override(struct source *source, struct text key, const char *value,
                         const char *display_name, const struct policy *policy,
                         struct request_error *error)
{
    struct text value_text = text_from_string(value);
    for (unsigned i = 0; i < CLOCK_KEY_COUNT; i++) {
        if (text_equals_ignoring_case(key, clock_key_names[i]))
            return set_clock_override(source, i, value, display_name, error);
    }
    if (text_equals_ignoring_case(key, "name")) {
        source->overrides.name = value;
        return value_text.length <= MAX_NAME_BYTES ||
               reject_request(error, 400, "%s is too long: the limit is %d bytes, and it has %zu.",
                              display_name, MAX_NAME_BYTES, value_text.length);
    }
    if (text_equals_ignoring_case(key, "seed")) {
        source->overrides.has_seed = true;
        return parse_integer(value, -MAX_SEED, MAX_SEED, &source->overrides.seed) ||
               reject_value(error, display_name, value_text, "a whole number of at most %" PRId64,
                            MAX_SEED);
    }
    if (text_equals_ignoring_case(key, "start")) {
        source->has_start = true;
        source->overrides.starts_as_main = text_equals_ignoring_case(value_text, "script");
        return source->overrides.starts_as_main ||
               text_equals_ignoring_case(value_text, "request") ||
               reject_value(error, display_name, value_text, "request or script");
    }
    if (text_equals_ignoring_case(key, "type")) {
        source->type =
            text_equals_ignoring_case(value_text, "module") ? TYPE_MODULE : TYPE_COMMONJS;
        return source->type == TYPE_MODULE || text_equals_ignoring_case(value_text, "commonjs") ||
               reject_value(error, display_name, value_text, "module or commonjs");
    }
    int64_t deadline_ms;
    if (!parse_integer(value, 1, policy->max_deadline_ms, &deadline_ms))
        return reject_value(error, display_name, value_text,
                            "a whole number from 1 to %u (--max-deadline-ms)",
                            policy->max_deadline_ms);
    source->overrides.deadline_ms = (uint32_t)deadline_ms;
    return true;
}

static struct string_list copy_strings(ls_arena *arena, struct string_list strings)
{
    size_t size = strings.count * sizeof *strings.items;
    struct string_list copy = {size ? ls_arena_alloc(arena, size) : NULL, strings.count};
    for (size_t i = 0; copy.items && i < copy.count; i++)
        copy.items[i] = arena_copy_text(arena, text_from_string(strings.items[i]));
    return copy;
}

static bool has_overrides(const struct source *source)
{
    const struct settings *overrides = &source->overrides;
    return overrides->name || overrides->has_seed || overrides->deadline_ms || source->has_start ||
           source->clock_keys || overrides->env.count || overrides->arguments.count ||
           overrides->ignored_unsupported.count;
}

bool source_apply_overrides(const struct source *source, struct job *job,
                            struct request_error *error)
{
    const struct settings *overrides = &source->overrides;
    ls_arena *arena = &job->arena;
    if (!has_overrides(source))
        return true;
    struct settings *settings = ls_arena_alloc(arena, sizeof *settings);
    if (!settings)
        return reject_arena_failure(error, arena);
    *settings = *job->result.settings;
    if (source->clock_keys && !apply_clock_overrides(source, settings, arena, error))
        return false;
    if (overrides->deadline_ms)
        settings->deadline_ms = overrides->deadline_ms;
    if (source->has_start)
        settings->starts_as_main = overrides->starts_as_main;
    if (overrides->has_seed)
        settings->seed = overrides->seed;
    settings->has_seed |= overrides->has_seed;
    if (overrides->name)
        settings->name = arena_copy_text(arena, text_from_string(overrides->name));
    settings->env = copy_strings(arena, overrides->env);
    settings->arguments = copy_strings(arena, overrides->arguments);
    settings->ignored_unsupported = copy_strings(arena, overrides->ignored_unsupported);
    job_set_settings(job, settings);
    return !arena->allocation_failed || reject_arena_failure(error, arena);
}

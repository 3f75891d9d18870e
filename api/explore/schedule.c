#include "api/explore/schedule.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "api/job/source.h"

enum { VERSION = 1, MAX_INJECTED_MS = 1000 };

static const char kind_letters[DEVIATION_KIND_COUNT + 1] = {
    [LS_BEFORE_TIMER_START] = 't', [LS_BEFORE_TIMERS_PHASE] = 'p',
    [LS_BEFORE_POLL] = 'q',        [LS_BEFORE_WORK_START] = 'w',
    [LS_BEFORE_CLOCK_READ] = 'r',  [OTHER_RESULT] = 'o',
    [LATER_RESULT] = 'd',          [OTHER_BRANCH] = 'c',
    [LS_IN_BLOCKING_CALL] = 'b',   [LATE_READING] = 'l',
    [WIDER_BOUND] = 'm',
};

static bool parse_number(const char **cursor, uint64_t max, uint64_t *number)
{
    if (!isdigit((unsigned char)**cursor))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*cursor, &end, 10);
    *cursor = end;
    return !errno && *number <= max;
}

/* Parses one part of a schedule. `*cursor` points just after its leading dash. */
static bool parse_part(const char **cursor, struct schedule *schedule, struct deviation *deviations)
{
    char letter = *(*cursor)++;
    const char *kind = letter ? strchr(kind_letters, letter) : NULL;
    uint64_t number = 0;
    uint64_t value = 0;
    if (letter == 'i' || letter == 's') {
        bool is_valid = parse_number(cursor, letter == 'i' ? MAX_IO_MS : UINT64_MAX, &number);
        if (letter == 'i')
            schedule->io_ms = (uint32_t)number;
        else
            schedule->seed = (int64_t)number;
        return is_valid;
    }
    if (!kind || !parse_number(cursor, UINT32_MAX, &number) || *(*cursor)++ != '.' ||
        !parse_number(cursor,
                      kind - kind_letters < LS_IN_BLOCKING_CALL ? MAX_INJECTED_MS : UINT32_MAX,
                      &value))
        return false;
    deviations[schedule->count++] =
        (struct deviation){(uint32_t)(kind - kind_letters), (uint32_t)number, (uint32_t)value};
    return true;
}

bool read_schedule(const char *text, struct schedule *schedule, ls_arena *arena,
                   struct request_error *error)
{
    struct deviation *deviations =
        ls_arena_alloc(arena, (strlen(text) / 4 + 1) * sizeof *deviations);
    if (!deviations)
        return reject_arena_failure(error, arena);
    *schedule = (struct schedule){deviations, .io_ms = DEFAULT_IO_MS, schedule->seed};
    uint64_t version = 0;
    bool is_valid = parse_number(&text, UINT32_MAX, &version);
    if (is_valid && version > VERSION && (!*text || *text == '-'))
        return reject_request(
            error, 422, "The schedule is of version %" PRIu64 ", which needs a newer loopscope.",
            version);
    while (is_valid && *text)
        is_valid = *text++ == '-' && parse_part(&text, schedule, deviations);
    return (is_valid && version == VERSION) ||
           reject_request(
               error, 422,
               "That is not a schedule. Take one from an outcome of explore, such as 1-p0.1.");
}

void write_schedule(struct buffer *out, const struct schedule *schedule, bool has_seed)
{
    append_uint(out, VERSION);
    if (schedule->io_ms != DEFAULT_IO_MS)
        append_format(out, "-i%" PRIu32, schedule->io_ms);
    if (has_seed)
        append_format(out, "-s%" PRIu64, (uint64_t)schedule->seed);
    for (const struct deviation *deviation = schedule->deviations;
         deviation < schedule->deviations + schedule->count; deviation++)
        append_format(out, "-%c%" PRIu32 ".%" PRIu32, kind_letters[deviation->kind],
                      deviation->index, deviation->value);
}

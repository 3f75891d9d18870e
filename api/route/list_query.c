#include "api/route/list_query.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/route/query.h"

enum { DEFAULT_LIMIT_PER_WORKER = 1000, MAX_LIMIT = 1'000'000 };

/* The cursor starts with the registry's id prefix and the sort order, so it is valid only for this
 * server and this order. */
void write_cursor(char out[CURSOR_SIZE], const struct service *service,
                  const struct list_query *query, struct cursor cursor)
{
    (void)snprintf(out, CURSOR_SIZE, "%s%c.%" PRIx64 ".%" PRIx64 ".%" PRIx64,
                   service->workers->runner.registry.prefix, query->sorts_by_duration ? 'd' : 'r',
                   cursor.snapshot_ns, cursor.key, cursor.tiebreaker);
}

static bool read_cursor(const char *value, const struct service *service, struct list_query *query)
{
    uint64_t *const numbers[] = {&query->after.snapshot_ns, &query->after.key,
                                 &query->after.tiebreaker};
    char *position = strchrnul(value, '.');
    for (size_t i = 0; i < COUNT_OF(numbers) && *position; i++)
        *numbers[i] = strtoull(position + 1, &position, 16);
    char canonical[CURSOR_SIZE];
    write_cursor(canonical, service, query, query->after);
    return !*value || strcmp(canonical, value) == 0;
}

static bool read_statuses(const char *value, struct list_query *query)
{
    for (struct text rest = text_from_string(value); rest.bytes;) {
        struct text status_name = text_split(&rest, ',');
        unsigned status = 0;
        while (status < JOB_STATUS_COUNT &&
               !text_equals_ignoring_case(status_name, job_status_names[status]))
            status++;
        if (status == JOB_STATUS_COUNT)
            return false;
        query->status_mask |= 1U << status;
    }
    return true;
}

static bool read_choice(const char *value, const char *default_choice, const char *alternative,
                        bool *is_alternative)
{
    *is_alternative = text_equals_ignoring_case(text_from_string(value), alternative);
    return *is_alternative || text_equals_ignoring_case(text_from_string(value), default_choice);
}

static bool read_min_duration(const char *value, struct list_query *query)
{
    char *end;
    double ms = strtod(value, &end);
    if (end == value || *end || !(ms >= 0 && ms <= 1e12))
        return false;
    query->min_duration_ns = (uint64_t)(ms * LS_NS_PER_MS + 0.5);
    return true;
}

static bool read_limit(const char *value, struct list_query *query)
{
    char *end;
    query->limit = strtoul(value, &end, 10);
    return isdigit((unsigned char)*value) && !*end && query->limit >= 1 &&
           query->limit <= MAX_LIMIT;
}

bool read_list_query(const struct request *request, const struct service *service,
                     ls_arena *scratch, struct list_query *query, struct request_error *error)
{
    enum { SORT, FORMAT, STATUS, NAME, SEARCH, MIN_MS, LIMIT, CURSOR, KEY_COUNT };
    static const char *const keys[] = {"sort",   "format", "status", "name",
                                       "search", "min_ms", "limit",  "cursor"};
    const char *values[KEY_COUNT] = {};
    for (size_t key = 0; key < KEY_COUNT; key++) {
        struct text value = query_get_value(request, keys[key]);
        values[key] = value.bytes ? query_decode_component(value, scratch, error) : NULL;
        if (value.bytes && !values[key])
            return false;
    }
    *query = (struct list_query){.name = values[NAME],
                                 .search = values[SEARCH],
                                 .limit = (size_t)DEFAULT_LIMIT_PER_WORKER *
                                          service->options.worker_count};
    if (values[SORT] && !read_choice(values[SORT], "recent", "duration", &query->sorts_by_duration))
        return reject_value(error, "?sort=", text_from_string(values[SORT]), "recent or duration");
    if (values[FORMAT] && !read_choice(values[FORMAT], "json", "text", &query->is_text))
        return reject_value(error, "?format=", text_from_string(values[FORMAT]), "json or text");
    if (values[STATUS] && !read_statuses(values[STATUS], query))
        return reject_value(error, "?status=", text_from_string(values[STATUS]),
                            "running, done, failed or cancelled, or a list of them");
    if (values[MIN_MS] && !read_min_duration(values[MIN_MS], query))
        return reject_value(error, "?min_ms=", text_from_string(values[MIN_MS]),
                            "a number of milliseconds, such as 50 or 0.5");
    if (values[LIMIT] && !read_limit(values[LIMIT], query))
        return reject_value(error, "?limit=", text_from_string(values[LIMIT]),
                            "a whole number from 1 to %d", MAX_LIMIT);
    return !values[CURSOR] || read_cursor(values[CURSOR], service, query) ||
           reject_value(error, "?cursor=", text_from_string(values[CURSOR]),
                        "a cursor that this server returned for the same sort");
}

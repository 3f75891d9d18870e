/* The query parameters of GET /jobs. */
#pragma once

#include "api/route/exchange.h"

enum { CURSOR_SIZE = 80 };

/* The position of the last row of a page. All pages show the jobs as of `snapshot_ns`, the time of
 * the first page, so that no job moves between pages. */
struct cursor {
    uint64_t snapshot_ns, key, tiebreaker;
};

struct list_query {
    bool sorts_by_duration, is_text;
    unsigned status_mask; /* one bit for each selected job_status; 0 selects all */
    const char *name;     /* NULL matches any name */
    const char *search;   /* a substring of the name or the id, or NULL */
    uint64_t min_duration_ns;
    size_t limit;
    struct cursor after; /* zeroed for the first page */
};

/* Parses the query of `request` into `query`, whose strings are allocated in `scratch`. Returns
 * false and sets `error` on failure. */
bool read_list_query(const struct request *request, const struct service *service,
                     ls_arena *scratch, struct list_query *query, struct request_error *error);

void write_cursor(char out[CURSOR_SIZE], const struct service *service,
                  const struct list_query *query, struct cursor cursor);

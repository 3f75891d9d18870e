#include "api/report/list.h"

#include <inttypes.h>
#include <time.h>

#include "api/report/format_text.h"
#include "api/report/result.h"
#include "api/support/escape.h"
#include "api/support/json.h"
#include "api/trace/time_breakdown.h"

static void append_start_time(struct buffer *out, const struct job_page *page,
                              const struct result *result)
{
    uint64_t ms = (result->arrived_ns + page->unix_offset_ns) / LS_NS_PER_MS;
    time_t seconds = (time_t)(ms / 1000);
    struct tm utc;
    (void)gmtime_r(&seconds, &utc);
    append_format(out, "%d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900, utc.tm_mon + 1,
                  utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (int)(ms % 1000));
}

/* On the virtual clock, the time breakdown does not sum to the job's duration, so the list omits
 * it. */
static bool has_real_time_breakdown(const struct listed_job *row)
{
    return row->status != JOB_RUNNING && result_has_time_breakdown(&row->job->result) &&
           row->job->result.settings->clock.mode == REAL_TIME;
}

void write_list_json(struct buffer *out, const struct job_page *page)
{
    append_string(out, "{\"jobs\":[");
    for (const struct listed_job *row = page->jobs; row < page->jobs + page->count; row++) {
        json_begin_item(out);
        write_result_header(out, &row->job->result, row->status, page->snapshot_ns);
        if (!row->job->result.settings->name)
            json_write_string(out, "name", NULL);
        append_string(out, ",\"started_at\":\"");
        append_start_time(out, page, &row->job->result);
        append_string(out, "\"");
        if (has_real_time_breakdown(row))
            write_time_breakdown(out, &row->job->result);
        append_string(out, "}");
    }
    append_string(out, "]");
    json_write_uint(out, "more", page->remaining_count);
    if (page->cursor)
        json_write_string(out, "cursor", page->cursor);
    append_string(out, "}\n");
}

void write_list_text(struct buffer *out, const struct job_page *page)
{
    int id_width = (int)strlen("id");
    for (size_t i = 0; i < page->count; i++) {
        int width = (int)strlen(page->jobs[i].job->result.id);
        id_width = width > id_width ? width : id_width;
    }
    append_format(out, "%-*s  %-24s  %-9s  %11s  %-12s  name\n", id_width, "id", "started",
                  "status", "duration ms", "largest part");
    for (const struct listed_job *row = page->jobs; row < page->jobs + page->count; row++) {
        const struct result *result = &row->job->result;
        char digits[MS_SIZE];
        struct text ms = format_ms(digits, result_get_age_ns(result, row->status == JOB_RUNNING
                                                                         ? page->snapshot_ns
                                                                         : result->ended_ns));
        append_format(out, "%-*s  ", id_width, result->id);
        append_start_time(out, page, result);
        append_format(out, "  %-9s  %11.*s  %-12s  ", job_status_names[row->status], (int)ms.length,
                      ms.bytes,
                      has_real_time_breakdown(row)
                          ? time_part_names[time_breakdown_find_largest(&result->trace.time)].bytes
                          : "-");
        append_escaped(out, text_from_string(result->settings->name ? result->settings->name : "-"),
                       ESCAPE_PLAIN);
        append_string(out, "\n");
    }
    if (page->cursor)
        append_format(out, "%" PRIu64 " more: add cursor=%s to the query\n", page->remaining_count,
                      page->cursor);
}

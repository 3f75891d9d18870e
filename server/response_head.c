#include "server/response_head.h"

static struct text get_date_header(struct date_cache *date)
{
    time_t now = time(NULL);
    if (now != date->second) {
        struct tm utc;
        date->second = now;
        date->length = strftime(date->line, sizeof date->line,
                                "Date: %a, %d %b %Y %H:%M:%S GMT\r\n", gmtime_r(&now, &utc));
    }
    return (struct text){date->line, date->length};
}

char *write_response_head(char out[RESPONSE_HEAD_SIZE], const struct response *response,
                          const char *connection, struct date_cache *date)
{
    out = write_string(write_uint(write_string(out, "HTTP/1.1 "), (uint64_t)response->status), " ");
    out = write_string(write_string(out, get_status_title(response->status)), "\r\n");
    out = write_text(out, get_date_header(date));
    if (status_has_body(response->status)) {
        out = write_string(
            write_string(write_string(out, "Content-Type: "), response->content_type), "\r\n");
        if (!response->is_stream)
            out = write_string(
                write_uint(write_string(out, "Content-Length: "), response->body.length), "\r\n");
    } else if (response->status == 205) { /* Unlike 204 and 304, it needs Content-Length. */
        out = write_string(out, "Content-Length: 0\r\n");
    }
    if (connection)
        out = write_string(write_string(write_string(out, "Connection: "), connection), "\r\n");
    if (response->headers)
        out = write_string(out, response->headers);
    return write_string(out, "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\r\n");
}

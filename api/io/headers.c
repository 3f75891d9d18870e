#include "api/io/headers.h"

#include <ctype.h>
#include <stdio.h>

#include "api/support/libraries.h"

enum { MAX_HEADER_BYTES = 16 * 1024 }; /* This is the limit of a Node.js server. */

struct header {
    struct text name, value;
};

static struct header parse_header(struct text *rest)
{
    struct text line = text_split(rest, '\n');
    struct text name = text_split(&line, ':');
    return (struct header){name, line.bytes ? text_trim(line) : line};
}

static bool is_well_formed(struct header header)
{
    for (size_t i = 0; i < header.name.length; i++) {
        unsigned char byte = (unsigned char)header.name.bytes[i];
        if (!isalnum(byte) && !(byte && strchr("!#$%&'*+-.^_`|~", byte)))
            return false;
    }
    struct text value = header.value;
    return header.name.length && value.bytes && !memchr(value.bytes, '\r', value.length) &&
           !memchr(value.bytes, '\0', value.length);
}

static bool is_reserved(struct text name)
{
    static const char *const names[] = {"Host",    "Connection", "Content-Length",
                                        "Upgrade", "Expect",     "Transfer-Encoding"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equals_ignoring_case(name, names[i]))
            return true;
    }
    return text_skip_prefix(&name, "Proxy-");
}

bool check_headers(struct text headers, struct request_error *error)
{
    if (headers.length > MAX_HEADER_BYTES)
        return reject_request(error, 403, "A request's headers may not be over 16 KiB.");
    while (headers.length) {
        struct header header = parse_header(&headers);
        struct text name = header.name;
        if (!is_well_formed(header))
            return reject_request(error, 422, "A header of the request is not valid HTTP.");
        if (is_reserved(name))
            return reject_request(
                error, 403, "A script may not set the header %.*s.",
                name.length < MAX_QUOTED_BYTES ? (int)name.length : MAX_QUOTED_BYTES, name.bytes);
    }
    return true;
}

bool build_header_list(struct text headers, struct curl_slist **list, size_t *count)
{
    char line[MAX_HEADER_BYTES + sizeof ": "];
    for (; headers.length; ++*count) {
        struct header header = parse_header(&headers);
        /* libcurl omits a header given as "name:", and sends an empty one for "name;". */
        (void)snprintf(line, sizeof line, "%.*s%s%.*s", (int)header.name.length, header.name.bytes,
                       header.value.length ? ": " : ";", (int)header.value.length,
                       header.value.bytes);
        struct curl_slist *new_list = get_libcurl()->slist_append(*list, line);
        if (!new_list)
            return false;
        *list = new_list;
    }
    return true;
}

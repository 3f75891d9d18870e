#include "api/job/policy.h"

#include <ctype.h>
#include <stdio.h>

#include "api/support/libraries.h"

static bool escapes_root(const char *path)
{
    if (*path == '/')
        return true;
    long depth = 0;
    for (const char *end = path; depth >= 0 && *end; path = end + 1) {
        end = strchrnul(path, '/');
        struct text segment = {path, (size_t)(end - path)};
        depth += text_equals_string(segment, "..")
                     ? -1
                     : segment.length && !text_equals_string(segment, ".");
    }
    return depth < 0;
}

bool check_path(const struct policy *policy, const char *path, struct request_error *error)
{
    if (!*path)
        return reject_request(error, 422, "\"path\" is empty.");
    if (policy && !policy->root)
        return reject_request(error, 403, "This server reads no files. Start it with --root DIR.");
    if (escapes_root(path))
        return reject_request(error, 403, "The path \"%.*s\" leaves the root directory (--root).",
                              text_get_truncated_length(path, MAX_QUOTED_BYTES), path);
    return true;
}

/* This uses the same URL parser as the request itself, so the two cannot disagree on the host. */
static CURLUcode parse_host_port(const char *url, char host_port[HOST_PORT_SIZE])
{
    CURLU *parsed = get_libcurl()->url();
    char *host = NULL;
    char *port = NULL;
    char *zone = NULL;
    CURLUcode code =
        parsed ? get_libcurl()->url_set(parsed, CURLUPART_URL, url, 0) : CURLUE_OUT_OF_MEMORY;
    if (!code)
        code = get_libcurl()->url_get(parsed, CURLUPART_HOST, &host, 0);
    if (!code)
        code = get_libcurl()->url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    if (!code && (get_libcurl()->url_get(parsed, CURLUPART_ZONEID, &zone, 0) != CURLUE_NO_ZONEID ||
                  snprintf(host_port, HOST_PORT_SIZE, "%s:%s", host, port) >= HOST_PORT_SIZE))
        code = CURLUE_BAD_HOSTNAME;
    for (char *c = host_port; !code && *c; c++) {
        code = isascii(*c) ? CURLUE_OK : CURLUE_BAD_HOSTNAME;
        *c = (char)tolower((unsigned char)*c);
    }
    get_libcurl()->free(host);
    get_libcurl()->free(port);
    get_libcurl()->free(zone);
    get_libcurl()->url_cleanup(parsed);
    return code;
}

bool get_url_host(const char *url, char host_port[HOST_PORT_SIZE])
{
    return parse_host_port(url, host_port) == CURLUE_OK;
}

bool normalize_host(const char *host_port, char normalized[HOST_PORT_SIZE])
{
    const char *colon = strrchr(host_port, ':');
    char url[HOST_PORT_SIZE];
    return colon && isdigit((unsigned char)colon[1]) && !strpbrk(colon, "]") &&
           !strpbrk(host_port, "/@?#*") &&
           snprintf(url, sizeof url, "http://%s", host_port) < (int)sizeof url &&
           get_url_host(url, normalized);
}

bool check_url(const struct policy *policy, const char *url, struct request_error *error)
{
    struct text rest = text_from_string(url);
    if (!text_skip_prefix(&rest, "http://") && !text_skip_prefix(&rest, "https://"))
        return reject_request(error, 422,
                              "\"url\" must begin with http:// or https://, but is \"%s\".",
                              quote_input(rest).text);
    char host[HOST_PORT_SIZE];
    CURLUcode code = parse_host_port(url, host);
    if (code == CURLUE_OUT_OF_MEMORY)
        return reject_out_of_memory(error);
    if (code)
        return reject_request(error, 422, "\"url\" is not a valid URL: %s.",
                              get_libcurl()->url_strerror(code));
    for (size_t i = 0; policy && i < policy->host_count; i++) {
        if (strcmp(policy->hosts[i], host) == 0)
            return true;
    }
    return !policy ||
           reject_request(error, 403,
                          "This server may not call that host. Start it with --allow-host %s.",
                          host);
}

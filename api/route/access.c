#include "api/route/access.h"

#include <arpa/inet.h>
#include <stdio.h>

static const char cross_origin_detail[] = "Requests from a page of another origin are rejected.";

static struct text strip_port(struct text host)
{
    size_t length = host.length;
    while (length && host.bytes[length - 1] >= '0' && host.bytes[length - 1] <= '9')
        length--;
    return length && host.bytes[length - 1] == ':' ? (struct text){host.bytes, length - 1} : host;
}

static bool is_loopback_name(struct text host)
{
    struct text name = strip_port(host);
    if (text_equals_string(name, "127.0.0.1") || text_equals_ignoring_case(name, "localhost") ||
        text_equals_ignoring_case(name, "localhost.") || text_equals_string(name, "[::1]"))
        return true;
    char address[INET_ADDRSTRLEN];
    struct in_addr parsed_address;
    if (name.length >= sizeof address)
        return false;
    (void)snprintf(address, sizeof address, "%.*s", (int)name.length, name.bytes);
    return inet_pton(AF_INET, address, &parsed_address) == 1 &&
           ntohl(parsed_address.s_addr) >> 24 == IN_LOOPBACKNET;
}

/* Accepts both http and https in `origin`, because a reverse proxy may have terminated TLS. */
static bool is_same_origin(struct text origin, struct text host)
{
    return (text_skip_prefix(&origin, "http://") || text_skip_prefix(&origin, "https://")) &&
           host.bytes && origin.length == host.length &&
           strncasecmp(origin.bytes, host.bytes, host.length) == 0;
}

/* The comparison time does not depend on where `credential` and `token` differ, which prevents a
 * timing attack. */
static bool is_valid_token(struct text credential, const char *token)
{
    size_t length = strlen(token);
    volatile size_t mismatch_bits = credential.length ^ length;
    for (size_t i = 0; i < credential.length; i++)
        mismatch_bits |= (unsigned char)(credential.bytes[i] ^ token[i % length]);
    return mismatch_bits == 0;
}

static bool deny_access(struct exchange *exchange, int status, const char *detail)
{
    exchange_reject(exchange, status, detail,
                    status == 401 ? "WWW-Authenticate: Bearer realm=\"loopscope\"\r\n" : NULL);
    return false;
}

bool access_authorize(struct exchange *exchange, const struct request *request, bool is_public)
{
    const struct service_options *options = &exchange->worker->service->options;
    /* This prevents DNS rebinding: a web page can make its host name resolve to 127.0.0.1, but the
     * Host header still contains that name. */
    if (options->is_loopback && !options->token && request->host.bytes &&
        !is_loopback_name(request->host))
        return deny_access(exchange, 403,
                           "The Host header must be a loopback name, such as localhost or "
                           "127.0.0.1, unless the server has a token.");
    if (request->origin.bytes && !is_same_origin(request->origin, request->host))
        return deny_access(exchange, 403, cross_origin_detail);
    if (is_public || !options->token)
        return true;
    struct text credential = request->authorization;
    if (!text_skip_prefix(&credential, "Bearer "))
        return deny_access(exchange, 401, "Send the token as \"Authorization: Bearer TOKEN\".");
    return is_valid_token(text_trim(credential), options->token) ||
           deny_access(exchange, 401, "The token is wrong.");
}

static struct text get_url_origin(struct text url)
{
    const char *host = memmem(url.bytes, url.length, "//", 2);
    const char *path =
        host ? memchr(host + 2, '/', url.length - (size_t)(host + 2 - url.bytes)) : NULL;
    return path ? (struct text){url.bytes, (size_t)(path - url.bytes)} : url;
}

/* A web page can change neither User-Agent nor Accept-Language in a request that needs no CORS
 * preflight. Some load generators also send a Mozilla user agent, but no Accept-Language. */
static bool is_from_browser(const struct request *request)
{
    struct text user_agent = request->user_agent;
    return request->accept_language.bytes && text_skip_prefix(&user_agent, "Mozilla/");
}

/* A browser sends Origin with every request except a simple GET, and Sec-Fetch-Site only over HTTPS
 * or to a loopback address. A web page can suppress the Referer header. */
bool access_authorize_action(struct exchange *exchange, const struct request *request)
{
    struct text fetch_site = request->fetch_site;
    if (request->origin.bytes) /* access_authorize has validated it. */
        return true;
    if (fetch_site.bytes ? !text_equals_string(fetch_site, "same-origin") &&
                               !text_equals_string(fetch_site, "none")
                         : request->referer.length &&
                               !is_same_origin(get_url_origin(request->referer), request->host))
        return deny_access(exchange, 403, cross_origin_detail);
    return fetch_site.bytes || request->referer.length || !is_from_browser(request) ||
           deny_access(exchange, 403,
                       "Over plain HTTP a browser does not say which page made this request, so it "
                       "is rejected. Use POST, HTTPS or localhost.");
}

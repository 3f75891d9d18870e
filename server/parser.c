#include "server/parser.h"

static const char body_too_large_detail[] = "The body is over the limit of 1 MiB.";

static struct parser *get_parser(llhttp_t *llhttp)
{
    return LS_OWNER(llhttp, struct parser, llhttp);
}

static int set_parse_error(struct parser *parser, int status, const char *detail)
{
    if (!parser->status) {
        parser->status = status;
        parser->detail = detail;
    }
    return -1;
}

static struct text get_span_text(const char *message, struct span span)
{
    return (struct text){span.start ? message + span.start : NULL, span.length};
}

static int extend_span(struct parser *parser, struct span *span, const char *bytes, size_t length)
{
    if (!span->start)
        span->start = (uint32_t)(bytes - parser->message);
    span->length += (uint32_t)length; /* A span may arrive in several fragments. */
    return 0;
}

/* The status is 414 if the target is over half of MAX_HEAD_BYTES, and otherwise 431. */
static int reject_oversized_head(struct parser *parser)
{
    if (parser->target.length > MAX_HEAD_BYTES / 2 && !parser->body.start)
        return set_parse_error(parser, 414, "The request's target takes its head over 16 KiB.");
    return set_parse_error(parser, 431, "The request's head is over the limit of 16 KiB.");
}

/* llhttp 8 accepts a bare LF as a line terminator and allows folded lines, and no version has a
 * size limit. So this validates all bytes up to `end` except the body: the head, the chunk sizes
 * and the trailers. */
static int check_framing(struct parser *parser, const char *end)
{
    for (const char *cursor = parser->message + parser->checked_bytes; cursor < end;) {
        const char *line_feed = memchr(cursor, '\n', (size_t)(end - cursor));
        const char *next = line_feed ? line_feed + 1 : end;
        parser->framing_bytes += (uint32_t)(next - cursor);
        if (parser->framing_bytes > MAX_HEAD_BYTES)
            return reject_oversized_head(parser);
        if (parser->line_bytes == 0 && (*cursor == ' ' || *cursor == '\t'))
            return set_parse_error(parser, 400, "A line of the request begins with white space.");
        if (line_feed && (line_feed > cursor ? line_feed[-1] : parser->last_byte) != '\r')
            return set_parse_error(parser, 400, "Each line of the request must end with CR LF.");
        parser->line_bytes += (uint32_t)(next - cursor);
        parser->last_byte = next[-1];
        if (line_feed) {
            bool is_blank = parser->line_bytes == 2;
            if (is_blank && parser->follows_nonblank_line) /* The head has ended. */
                parser->framing_bytes = 0;
            parser->follows_nonblank_line = !is_blank;
            parser->line_bytes = 0;
        }
        cursor = next;
    }
    parser->checked_bytes = (uint32_t)(end - parser->message);
    return 0;
}

static int on_begin(llhttp_t *llhttp)
{
    get_parser(llhttp)->has_started = true;
    return 0;
}

static int on_target(llhttp_t *llhttp, const char *bytes, size_t length)
{
    return extend_span(get_parser(llhttp), &get_parser(llhttp)->target, bytes, length);
}

static int on_header_name(llhttp_t *llhttp, const char *bytes, size_t length)
{
    return extend_span(get_parser(llhttp), &get_parser(llhttp)->name, bytes, length);
}

static int on_header_value(llhttp_t *llhttp, const char *bytes, size_t length)
{
    return extend_span(get_parser(llhttp), &get_parser(llhttp)->value, bytes, length);
}

static int store_header(struct parser *parser, enum header header, struct span value)
{
    if (header == PREFER)
        parser->prefers_async |=
            text_list_contains(get_span_text(parser->message, value), "respond-async");
    if (parser->headers[header].start && header < EXPECT)
        return set_parse_error(
            parser, 400, "Host, Origin, Authorization and Transfer-Encoding may appear once.");
    parser->headers[header] = value;
    return 0;
}

static int on_header(llhttp_t *llhttp)
{
    static const struct text names[HEADER_COUNT] = {
        LITERAL("host"),           LITERAL("origin"),
        LITERAL("authorization"),  LITERAL("transfer-encoding"),
        LITERAL("expect"),         LITERAL("accept"),
        LITERAL("prefer"),         LITERAL("content-type"),
        LITERAL("sec-fetch-site"), LITERAL("referer"),
        LITERAL("user-agent"),     LITERAL("accept-language")};
    struct parser *parser = get_parser(llhttp);
    struct text name = get_span_text(parser->message, parser->name);
    struct span value = parser->value.start ? parser->value : (struct span){parser->name.start, 0};
    parser->name = parser->value = (struct span){};
    if (!name.bytes || !name.length)
        return set_parse_error(parser, 400, "A header has no name.");
    for (size_t i = 0; i < HEADER_COUNT && !parser->has_head; i++) { /* Trailers are ignored. */
        if (name.length == names[i].length &&
            strncasecmp(name.bytes, names[i].bytes, name.length) == 0)
            return store_header(parser, (enum header)i, value);
    }
    return 0;
}

static struct text get_header_value(const struct parser *parser, const char *message,
                                    enum header header)
{
    return text_trim(get_span_text(message, parser->headers[header]));
}

/* llhttp also accepts RTSP, HTTP/2.0, and a request line without a version. */
static bool is_http_1(const struct parser *parser)
{
    const char *rest = parser->message + parser->target.start + parser->target.length;
    return parser->llhttp.http_major == 1 && parser->llhttp.http_minor <= 1 &&
           strncmp(rest, " HTTP/1.", strlen(" HTTP/1.")) == 0;
}

static bool is_valid_host(struct text host)
{
    for (size_t i = 0; i < host.length; i++) {
        char c = host.bytes[i];
        if (c <= ' ' || c > '~' || c == '/' || c == '@' || c == '\\' || c == '?' || c == '#')
            return false;
    }
    return true;
}

static int on_head(llhttp_t *llhttp)
{
    struct parser *parser = get_parser(llhttp);
    struct text host = get_header_value(parser, parser->message, HOST);
    struct text coding = get_header_value(parser, parser->message, TRANSFER_ENCODING);
    struct text expect = get_header_value(parser, parser->message, EXPECT);
    bool is_http_1_1 = llhttp->http_minor != 0;
    if (!is_http_1(parser))
        return set_parse_error(parser, 400, "This server speaks HTTP/1.0 and HTTP/1.1.");
    if (host.bytes ? !is_valid_host(host) : is_http_1_1)
        return set_parse_error(parser, 400, "An HTTP/1.1 request needs one valid Host header.");
    if (coding.bytes && !(is_http_1_1 && text_equals_ignoring_case(coding, "chunked") &&
                          (llhttp->flags & F_CHUNKED)))
        return set_parse_error(parser, 400, "Transfer-Encoding must be chunked, on HTTP/1.1.");
    if (llhttp->content_length > MAX_BODY_BYTES)
        return set_parse_error(parser, 413, body_too_large_detail);
    if (is_http_1_1 && expect.length && !text_equals_ignoring_case(expect, "100-continue"))
        return set_parse_error(parser, 417, "The only expectation known here is 100-continue.");
    llhttp->upgrade = 0; /* Upgrade requests are ignored. */
    parser->has_head = true;
    parser->expects_continue = is_http_1_1 && expect.length;
    parser->keeps_alive = llhttp_should_keep_alive(llhttp) && llhttp->method != HTTP_CONNECT;
    return 0;
}

static int on_chunk_size(llhttp_t *llhttp)
{
    struct parser *parser = get_parser(llhttp);
    return llhttp->content_length > MAX_BODY_BYTES - parser->body.length
               ? set_parse_error(parser, 413, body_too_large_detail)
               : 0;
}

static int on_body(llhttp_t *llhttp, const char *bytes, size_t length)
{
    struct parser *parser = get_parser(llhttp);
    if (length == 0)
        return 0;
    if (check_framing(parser, bytes))
        return -1;
    struct span *body = &parser->body;
    if (!body->start)
        body->start = parser->checked_bytes;
    if (body->start + body->length != parser->checked_bytes)
        memmove(parser->message + body->start + body->length, bytes, length);
    body->length += (uint32_t)length;
    parser->checked_bytes += (uint32_t)length;
    parser->framing_bytes = 0;
    parser->follows_nonblank_line = false;
    return 0;
}

static int on_complete(llhttp_t *)
{
    return HPE_PAUSED;
}

void parser_reset(struct parser *parser)
{
    static const llhttp_settings_t settings = {
        .on_message_begin = on_begin,
        .on_url = on_target,
        .on_header_field = on_header_name,
        .on_header_value = on_header_value,
        .on_header_value_complete = on_header,
        .on_headers_complete = on_head,
        .on_chunk_header = on_chunk_size,
        .on_body = on_body,
        .on_message_complete = on_complete,
    };
    *parser = (struct parser){};
    llhttp_init(&parser->llhttp, HTTP_REQUEST, &settings);
}

enum parse_result parser_feed(struct parser *parser, char *message, size_t length)
{
    parser->message = message;
    llhttp_errno_t error =
        llhttp_execute(&parser->llhttp, message + parser->length, length - parser->length);
    if (error != HPE_OK && error != HPE_PAUSED)
        set_parse_error(parser, 400, NULL);
    else
        check_framing(parser, error ? llhttp_get_error_pos(&parser->llhttp) : message + length);
    if (parser->status) {
        if (!parser->detail)
            parser->detail =
                "The request is not valid HTTP/1.1: check its first line, its headers, "
                "and its Content-Length or chunks.";
        return PARSE_REJECTED;
    }
    if (error == HPE_OK && parser->body.start)
        parser->checked_bytes = parser->body.start + parser->body.length;
    parser->length = parser->checked_bytes;
    return error ? PARSE_DONE : PARSE_INCOMPLETE;
}

static enum method get_method(const struct parser *parser)
{
    switch (parser->target.start ? parser->llhttp.method : HTTP_TRACE) {
    case HTTP_GET:
        return METHOD_GET;
    case HTTP_HEAD:
        return METHOD_HEAD;
    case HTTP_POST:
        return METHOD_POST;
    case HTTP_PUT:
        return METHOD_PUT;
    case HTTP_DELETE:
        return METHOD_DELETE;
    default:
        return METHOD_OTHER;
    }
}

struct request parser_get_request(const struct parser *parser, const char *message)
{
    struct request request = {
        .method = get_method(parser),
        .body = {message + parser->body.start, parser->body.length},
        .host = get_header_value(parser, message, HOST),
        .origin = get_header_value(parser, message, ORIGIN),
        .accept = get_header_value(parser, message, ACCEPT),
        .authorization = get_header_value(parser, message, AUTHORIZATION),
        .content_type = get_header_value(parser, message, CONTENT_TYPE),
        .fetch_site = get_header_value(parser, message, FETCH_SITE),
        .referer = get_header_value(parser, message, REFERER),
        .user_agent = get_header_value(parser, message, USER_AGENT),
        .accept_language = get_header_value(parser, message, ACCEPT_LANGUAGE),
        .prefers_async = parser->prefers_async,
    };
    struct text target = get_span_text(message, parser->target);
    request.query = text_split(&target, '#');
    request.path = text_split(&request.query, '?');
    struct text *path = &request.path;
    /* An absolute-form target overrides the Host header. */
    if (path->length && path->bytes[0] != '/' &&
        (text_skip_prefix(path, "http://") || text_skip_prefix(path, "https://"))) {
        request.host = text_split(path, '/');
        *path =
            path->bytes ? (struct text){path->bytes - 1, path->length + 1} : text_from_string("/");
    }
    return request;
}

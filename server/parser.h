/* Parses one HTTP/1.1 request with llhttp, and enforces RFC 9112 where llhttp is lenient.
 *
 * The caller stores the request in one contiguous buffer, which may move between calls. The parser
 * stores only offsets into it, and copies nothing. */
#pragma once

#include <llhttp.h>

#include "api/route/exchange.h"

enum { MAX_HEAD_BYTES = 16 * 1024, MAX_BODY_BYTES = 1024 * 1024 };

enum parse_result { PARSE_INCOMPLETE, PARSE_DONE, PARSE_REJECTED };

struct span {
    uint32_t start, length;
};

enum header {
    HOST,
    ORIGIN,
    AUTHORIZATION,
    TRANSFER_ENCODING,
    EXPECT,
    ACCEPT,
    PREFER,
    CONTENT_TYPE,
    FETCH_SITE,
    REFERER,
    USER_AGENT,
    ACCEPT_LANGUAGE,
    HEADER_COUNT
};

struct parser {
    llhttp_t llhttp;
    char *message;
    uint32_t length; /* the bytes of `message` consumed so far */
    struct span target, name, value, body, headers[HEADER_COUNT];
    /* The state of check_framing: its offset, and its counts for the current section and line. */
    uint32_t checked_bytes, framing_bytes, line_bytes;
    char last_byte;
    bool follows_nonblank_line;
    bool has_started, has_head, expects_continue, keeps_alive, prefers_async;
    /* The HTTP status and the error message of a rejected request. */
    int status;
    const char *detail;
};

/* Call it before each request. */
void parser_reset(struct parser *parser);

/* `message` holds all bytes received since the request started, and `length` is at most 4 GiB.
 * After PARSE_INCOMPLETE, `parser->length` is the number of bytes to retain, since chunks are
 * joined in place. After PARSE_DONE, it is the offset of the next request. */
enum parse_result parser_feed(struct parser *parser, char *message, size_t length);

/* Returns the request as parsed so far. Its text fields point into `message`. */
struct request parser_get_request(const struct parser *parser, const char *message);

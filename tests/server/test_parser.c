/* Each request is parsed byte by byte, in larger segments, and in one call. Only HTTP statuses are
 * compared, since llhttp 8 and 9 return different error codes for the same input. */
#include "server/parser.h"
#include "tests/core/unit.h"

#define GET "GET / HTTP/1.1\r\nHost: a\r\n"
#define POST "POST / HTTP/1.1\r\nHost: a\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
#define LAST_CHUNK "\r\n0\r\n\r\n"

enum { INCOMPLETE = 0, ACCEPTED = 200, BUFFER_SIZE = 2 * MAX_BODY_BYTES };

static struct parser parser;
static char message[BUFFER_SIZE];
static struct request request;
static size_t remaining_bytes;

static int feed_request(struct text bytes, size_t segment_size)
{
    enum parse_result result = PARSE_INCOMPLETE;
    parser_reset(&parser);
    size_t length = 0;
    for (remaining_bytes = bytes.length; remaining_bytes && result == PARSE_INCOMPLETE;) {
        segment_size = segment_size < remaining_bytes ? segment_size : remaining_bytes;
        memcpy(message + parser.length, bytes.bytes + bytes.length - remaining_bytes, segment_size);
        remaining_bytes -= segment_size;
        length = parser.length + segment_size;
        result = parser_feed(&parser, message, length);
    }
    remaining_bytes += length - parser.length;
    request = parser_get_request(&parser, message);
    return result == PARSE_DONE         ? ACCEPTED
           : result == PARSE_INCOMPLETE ? INCOMPLETE
                                        : parser.status;
}

/* `expected_body` is NULL to skip that check. Afterwards, `request` holds the parsed request. */
static void expect_parse_result(struct text bytes, int expected_status, const char *expected_body)
{
    /* A short request is tested with every segment size, and a long one with a few. */
    size_t step = bytes.length < 1000 ? 1 : bytes.length / 3;
    for (size_t segment_size = 1; segment_size < bytes.length + step; segment_size += step) {
        int actual_status = feed_request(bytes, segment_size);
        if (actual_status != expected_status ||
            (expected_body &&
             (!text_equals_string(request.body, expected_body) || remaining_bytes)))
            fail_msg("%.200s\nsegment size %zu: status %d, body length %zu, %zu bytes remaining",
                     bytes.bytes, segment_size, actual_status, request.body.length,
                     remaining_bytes);
    }
}

static void expect_accepted(const char *bytes, const char *body)
{
    expect_parse_result(text_from_string(bytes), ACCEPTED, body);
}

/* Returns `prefix`, `count` copies of `filler`, and `suffix`, in a static buffer. */
static struct text build_padded_text(const char *prefix, const char *filler, size_t count,
                                     const char *suffix)
{
    static char buffer[BUFFER_SIZE];
    char *out = stpcpy(buffer, prefix);
    for (size_t i = 0; i < count; i++)
        out = stpcpy(out, filler);
    return (struct text){buffer, (size_t)(stpcpy(out, suffix) - buffer)};
}

TEST(invalid_requests_that_some_llhttp_versions_accept_get_400)
{
    static const char *const requests[] = {
        /* CR and any byte as a line terminator */
        GET "\rX",
        GET "A:\rX\r\n",
        CHUNKED "1\rXa" LAST_CHUNK,
        /* any two bytes after a chunk */
        CHUNKED "1\r\naXX0\r\n\r\n",
        /* a space in or after a name */
        GET "A B: c\r\n\r\n",
        GET "A : c\r\n\r\n",
        POST "Content-Length : 1\r\n\r\na",
        POST "Transfer-Encoding : chunked\r\n" LAST_CHUNK,
        GET "Connection : close\r\n\r\n",
        /* a tab or a non-ASCII byte in the target */
        "GET /a\tb HTTP/1.1\r\nHost: a\r\n\r\n",
        "GET /\xc3\xa9 HTTP/1.1\r\nHost: a\r\n\r\n",
        /* a bare LF */
        "GET / HTTP/1.1\nHost: a\r\n\r\n",
        GET "\n",
        GET "A:\n\r\n",
        CHUNKED "0\r\n\n",
        CHUNKED "0\r\nA: b\r\n\n",
        CHUNKED "1\na" LAST_CHUNK,
        CHUNKED "1\r\na\n0\r\n\r\n",
        /* a folded line */
        GET "A: b\r\n c\r\n\r\n",
        GET "A:\r\n\tc\r\n\r\n",
        CHUNKED "0\r\nA: b\r\n c\r\n\r\n",
        POST "Transfer-Encoding:\r\n chunked\r\n" LAST_CHUNK,
        /* an empty name */
        GET ": b\r\n\r\n",
        GET ":\r\n\r\n",
        CHUNKED "0\r\n: b\r\n\r\n",
        /* any coding but chunked on HTTP/1.1 */
        POST "Transfer-Encoding:\r\nContent-Length: 1\r\n\r\na",
        POST "Content-Length: 1\r\nTransfer-Encoding: \r\n\r\na",
        "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n" LAST_CHUNK,
        POST "Transfer-Encoding: gzip, chunked\r\n" LAST_CHUNK,
        POST "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n" LAST_CHUNK,
        POST "Transfer-Encoding: gzip\r\n\r\n",
        /* another protocol */
        "GET /\r\n\r\n",
        "GET / HTTP/0.9\r\n\r\n",
        "GET / HTTP/2.0\r\nHost: a\r\n\r\n",
        "GET / RTSP/1.0\r\nHost: a\r\n\r\n",
        "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        /* a missing or invalid Host, or a duplicate of a singleton header */
        "GET / HTTP/1.1\r\n\r\n",
        GET "host: a\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: a b\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: a@b\r\n\r\n",
        GET "Origin: a\r\nOrigin: b\r\n\r\n",
        GET "Authorization:\r\nAuthorization: b\r\n\r\n",
    };
    EACH(bytes, requests)
        expect_parse_result(text_from_string(*bytes), 400, NULL);
}

TEST(requests_that_all_llhttp_versions_reject_get_400)
{
    static const char *const requests[] = {
        POST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n" LAST_CHUNK,
        POST "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n" LAST_CHUNK,
        POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\na",
        POST "Content-Length: +1\r\n\r\na",
        POST "Content-Length: 1, 1\r\n\r\na",
        POST "Content-Length:\r\n\r\n",
        POST "Content-Length: 1 1\r\n\r\na",
        POST "Content-Length: 18446744073709551617\r\n\r\na",
        POST "Transfer-Encoding: chunked, gzip\r\n" LAST_CHUNK,
        GET "A: b\rc\r\n\r\n",
        GET "A: b\nC: d\r\n\r\n",
        CHUNKED "\r\n\r\n",
        CHUNKED "0x1\r\na" LAST_CHUNK,
        CHUNKED "10000000000000001\r\na" LAST_CHUNK,
        CHUNKED "1;a\nb\r\na" LAST_CHUNK,
        "BREW / HTTP/1.1\r\nHost: a\r\n\r\n",
    };
    EACH(bytes, requests)
        expect_parse_result(text_from_string(*bytes), 400, NULL);
    expect_parse_result((struct text)LITERAL(GET "A: b\0c\r\n\r\n"), 400, NULL);
}

TEST(a_body_is_framed_by_its_length_or_its_chunks)
{
    expect_accepted("\r\n\r\n" GET "\r\n", "");
    expect_accepted(POST "content-length:  05 \r\n\r\n a\n\r\n", " a\n\r\n");
    expect_accepted(CHUNKED "0\r\n\r\n", "");
    expect_accepted(CHUNKED "002;a=b\r\n a\r\nA\r\n\n123456789\r\n0\r\nA: b\r\n\r\n",
                    " a\n123456789");
    expect_accepted(POST "transfer-encoding: Chunked \r\n\r\n1\r\na" LAST_CHUNK, "a");
    expect_accepted(CHUNKED "1\r\na\r\n0\r\nA-Long-Trailer-Name: b\r\nAnother: c\r\n\r\n", "a");
    expect_parse_result(text_from_string(POST "Content-Length: 2\r\n\r\na"), INCOMPLETE, NULL);
    expect_parse_result(text_from_string(CHUNKED "0\r\n\r"), INCOMPLETE, NULL);
}

TEST(bytes_after_a_request_are_not_consumed)
{
    static const char *const requests[] = {GET "\r\n", GET "Connection: close\r\n\r\n",
                                           POST "Content-Length: 1\r\n\r\na",
                                           CHUNKED "1\r\na\r\n1\r\nb" LAST_CHUNK};
    EACH(bytes, requests) {
        expect_parse_result(build_padded_text(*bytes, " \n", 5, ""), ACCEPTED, NULL);
        assert_int_equal(remaining_bytes, 10);
        feed_request(build_padded_text(*bytes, " \n", 5, ""), 1);
        assert_int_equal(remaining_bytes, 10);
    }
}

TEST(an_upgrade_request_is_ignored)
{
    expect_accepted(
        POST "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nContent-Length: 2\r\n\r\n{}",
        "{}");
    assert_true(parser.keeps_alive);
}

TEST(keep_alive_depends_on_the_version_and_the_connection_header)
{
    static const struct {
        const char *bytes;
        bool keeps_alive;
    } cases[] = {
        {GET "\r\n", true},
        {GET "Connection: a, Close\r\n\r\n", false},
        {"GET / HTTP/1.0\r\n\r\n", false},
        {"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", true},
        {"CONNECT a:1 HTTP/1.1\r\nHost: a\r\n\r\n", false},
    };
    EACH(test_case, cases) {
        expect_accepted(test_case->bytes, "");
        assert_int_equal(parser.keeps_alive, test_case->keeps_alive);
    }
}

TEST(header_values_are_trimmed_and_trailers_are_ignored)
{
    expect_accepted("DELETE /a/b?c=d?e#f HTTP/1.1\r\nHOST:\t a:1 \t\r\nOrigin:\r\nAccept: */*\r\n"
                    "Prefer: respond-async\r\nPrefer: wait=1\r\nTransfer-Encoding: chunked\r\n\r\n"
                    "0\r\nHost: b\r\nAuthorization: c\r\n\r\n",
                    "");
    assert_int_equal(request.method, METHOD_DELETE);
    assert_true(text_equals_string(request.path, "/a/b"));
    assert_true(text_equals_string(request.query, "c=d?e"));
    assert_true(text_equals_string(request.host, "a:1"));
    assert_true(text_equals_string(request.origin, ""));
    assert_true(text_equals_string(request.accept, "*/*"));
    assert_null(request.authorization.bytes);
    assert_true(request.prefers_async);
}

TEST(an_absolute_form_target_overrides_host)
{
    expect_accepted("HEAD http://b:2/c?d HTTP/1.1\r\nHost: a\r\n\r\n", "");
    assert_true(text_equals_string(request.host, "b:2"));
    assert_true(text_equals_string(request.path, "/c"));
    expect_accepted("GET HTTP://b?d HTTP/1.1\r\nHost: a\r\n\r\n", "");
    assert_true(text_equals_string(request.host, "b"));
    assert_true(text_equals_string(request.path, "/"));
}

TEST(expect_supports_only_100_continue_on_http_1_1)
{
    expect_parse_result(text_from_string(POST "Expect: 100-Continue\r\nContent-Length: 1\r\n\r\n"),
                        INCOMPLETE, NULL);
    assert_true(parser.expects_continue);
    expect_parse_result(
        text_from_string("POST / HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n"),
        INCOMPLETE, NULL);
    assert_false(parser.expects_continue);
    expect_parse_result(text_from_string(GET "Expect: more\r\n\r\n"), 417, NULL);
}

TEST(the_head_is_limited_to_16_kib)
{
    size_t max_value_length = (size_t)16 * 1024 - strlen(GET "A: \r\n\r\n");
    expect_parse_result(build_padded_text(GET "A: ", "b", max_value_length, "\r\n\r\n"), ACCEPTED,
                        "");
    expect_parse_result(build_padded_text(GET "A: ", "b", max_value_length + 1, "\r\n\r\n"), 431,
                        NULL);
}

TEST(bytes_that_llhttp_never_reports_count_against_the_limit)
{
    expect_parse_result(build_padded_text("", "\r\n", 9000, ""), 431, NULL);
    expect_parse_result(build_padded_text(GET "A:", " ", 17000, ""), 431, NULL);
    expect_parse_result(build_padded_text(CHUNKED, "0", 17000, ""), 431, NULL);
    expect_parse_result(build_padded_text(CHUNKED "1;", "a", 17000, ""), 431, NULL);
    expect_parse_result(build_padded_text(CHUNKED "0\r\n", "A: b\r\n", 3000, ""), 431, NULL);
}

TEST(a_body_over_1_mib_is_rejected_before_it_is_received)
{
    const size_t mib = (size_t)1024 * 1024;
    expect_parse_result(build_padded_text(POST "Content-Length: 1048576\r\n\r\n", "a", mib, ""),
                        ACCEPTED, NULL);
    assert_int_equal(request.body.length, mib);
    expect_parse_result(text_from_string(POST "Content-Length: 1048577\r\n\r\n"), 413, NULL);
    expect_parse_result(build_padded_text(CHUNKED, "8\r\n12345678\r\n", mib / 8, "0\r\n\r\n"),
                        ACCEPTED, NULL);
    assert_int_equal(request.body.length, mib);
    expect_parse_result(build_padded_text(CHUNKED, "8\r\n12345678\r\n", mib / 8, "1\r\n"), 413,
                        NULL);
    expect_parse_result(text_from_string(CHUNKED "100001\r\n"), 413, NULL);
}

TEST(chunk_framing_is_not_retained)
{
    expect_parse_result(build_padded_text(CHUNKED, "1;a-long-extension\r\na\r\n", 2000, ""),
                        INCOMPLETE, NULL);
    assert_int_equal(parser.length, strlen(CHUNKED "1;a-long-extension\r\n") + 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invalid_requests_that_some_llhttp_versions_accept_get_400),
        cmocka_unit_test(requests_that_all_llhttp_versions_reject_get_400),
        cmocka_unit_test(a_body_is_framed_by_its_length_or_its_chunks),
        cmocka_unit_test(bytes_after_a_request_are_not_consumed),
        cmocka_unit_test(an_upgrade_request_is_ignored),
        cmocka_unit_test(keep_alive_depends_on_the_version_and_the_connection_header),
        cmocka_unit_test(header_values_are_trimmed_and_trailers_are_ignored),
        cmocka_unit_test(an_absolute_form_target_overrides_host),
        cmocka_unit_test(expect_supports_only_100_continue_on_http_1_1),
        cmocka_unit_test(the_head_is_limited_to_16_kib),
        cmocka_unit_test(bytes_that_llhttp_never_reports_count_against_the_limit),
        cmocka_unit_test(a_body_over_1_mib_is_rejected_before_it_is_received),
        cmocka_unit_test(chunk_framing_is_not_retained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

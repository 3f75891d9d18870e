/* Sends the input to a connection twice: in one write, and in segments. The API must receive the
 * same requests both times, and each must get one well-formed response.
 *
 * The input's first byte selects the close mode, and the next three set the segment sizes. */
#include <sys/socket.h>

#include "api/route/router.h"
#include "server/sweep.h"
#include "tests/fuzz/content.h"
#include "tests/fuzz/target.h"
#include "tests/server/client.h"

enum { SEGMENT_SIZE_COUNT = 3, MAX_REQUESTS = 4096, MEMORY_BYTES = 64 * 1024 * 1024 };

enum close_mode { CLOSE_BY_CLIENT, CLOSE_BY_TIMEOUT, CLOSE_BY_SHUTDOWN, CLOSE_MODE_COUNT };

static struct request_log {
    uint64_t hash;
    size_t request_count;
    bool is_head[MAX_REQUESTS];
} observed;

/* CMakeLists.txt compiles server/requests.c to call these instead of the API's entry points. */
/* NOLINTBEGIN(misc-use-internal-linkage) */
void spy_handle_request(struct exchange *exchange, const struct request *request);
void spy_reject_request(struct exchange *exchange, const struct request *request, int status,
                        const char *detail);
/* NOLINTEND(misc-use-internal-linkage) */

static void update_hash(uint64_t number)
{
    observed.hash = (observed.hash ^ number) * UINT64_C(0x100000001b3);
}

static void record_request(const struct request *request)
{
    REQUIRE(observed.request_count < MAX_REQUESTS);
    observed.is_head[observed.request_count++] = request->method == METHOD_HEAD;
}

void spy_handle_request(struct exchange *exchange, const struct request *request)
{
    const struct text fields[] = {request->path,         request->query,  request->body,
                                  request->host,         request->origin, request->accept,
                                  request->authorization};
    for (const struct text *field = fields; field < fields + COUNT_OF(fields); field++) {
        update_hash(field->length + (field->bytes ? 1 : 0));
        for (size_t i = 0; field->bytes && i < field->length; i++)
            update_hash((unsigned char)field->bytes[i]);
    }
    update_hash(request->method * 2U + request->prefers_async);
    record_request(request);
    api_handle_request(exchange, request);
}

/* `status` is not hashed, since a request with two errors may be rejected for either. */
void spy_reject_request(struct exchange *exchange, const struct request *request, int status,
                        const char *detail)
{
    record_request(request);
    api_reject_request(exchange, request, status, detail);
}

static void end_connection(struct client *client, enum close_mode close_mode)
{
    struct connection_group *group = &client->fixture->connections;
    if (close_mode == CLOSE_BY_SHUTDOWN)
        connection_group_close(group);
    for (int ms = 0; close_mode == CLOSE_BY_TIMEOUT && ms <= 60000; ms += SWEEP_INTERVAL_MS)
        connection_group_sweep(group);
    shutdown(client->fd, SHUT_WR);
    client_receive(client);
    REQUIRE(client->has_ended);
}

static void check_responses(struct client *client)
{
    for (size_t i = 0; i < observed.request_count; i++) {
        struct client_response response = client_parse_response(client, observed.is_head[i]);
        if (response.status == 100)
            response = client_parse_response(client, observed.is_head[i]);
        REQUIRE(response.status >= 200);
        REQUIRE(i + 1 == observed.request_count ||
                !response_has_header(response, "Connection: close"));
        if (response.body.length && response_has_header(response, "json\r\n"))
            require_valid_body(response.body, true);
    }
    int status = client_parse_response(client, false).status;
    REQUIRE((status == 0 || status == 100) && client->parsed_bytes == client->length);
}

/* Returns a hash of the requests that the API received. If `segment_sizes` is NULL, sends `bytes`
 * in one write. */
static uint64_t run_connection(struct text bytes, const uint8_t *segment_sizes,
                               enum close_mode close_mode)
{
    struct fixture fixture;
    struct client client;
    observed.hash = 1;
    observed.request_count = 0;
    fixture_open(&fixture, MEMORY_BYTES, NULL);
    client_open(&client, &fixture, connection_open);
    for (size_t sent_bytes = 0, segment_index = 0; sent_bytes < bytes.length; segment_index++) {
        /* The segment size increases with the index, so that long inputs stay fast. */
        size_t length = segment_sizes ? 1U + segment_sizes[segment_index % SEGMENT_SIZE_COUNT] +
                                            segment_index / 128 * 16
                                      : bytes.length;
        length = length < bytes.length - sent_bytes ? length : bytes.length - sent_bytes;
        client_send(&client, (struct text){bytes.bytes + sent_bytes, length});
        sent_bytes += length;
    }
    client_receive(&client);
    end_connection(&client, close_mode);
    check_responses(&client);
    client_close(&client);
    fixture_close(&fixture);
    update_hash(observed.request_count);
    return observed.hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= 1 + SEGMENT_SIZE_COUNT)
        return 0;
    enum close_mode close_mode = data[0] % CLOSE_MODE_COUNT;
    struct text bytes = {(const char *)data + 1 + SEGMENT_SIZE_COUNT,
                         size - 1 - SEGMENT_SIZE_COUNT};
    uint64_t expected_hash = run_connection(bytes, NULL, close_mode);
    REQUIRE(run_connection(bytes, data + 1, close_mode) == expected_hash);
    return 0;
}

/* The HTTP GET requests of an execution. */
#include "api/io/http.h"

#include <stdio.h>

#include "api/io/backend.h"
#include "api/io/headers.h"
#include "api/io/http_client.h"
#include "api/io/root.h"
#include "api/job/memory.h"
#include "api/support/libraries.h"

/* libcurl allocates outside the memory budget, so the execution is charged an estimate: for the
 * request, for each copy of its URL, and for each response header, which libcurl stores. */
enum {
    TRANSFER_BYTES = 48 * 1024,
    URL_COPIES = 6,
    HEADER_OVERHEAD = 96,
    MAX_HEADER_BYTES = 256 * 1024
};

/* The transfer of a GET request. It outlives `request` if that is aborted. */
struct get_transfer {
    struct transfer transfer;
    struct http_request *request; /* This is NULL once the request is aborted. */
    ls_loop *loop;
    struct http_stream *stream; /* This is optional, and NULL once the request is aborted. */
    struct curl_slist *headers;
    size_t body_bytes, header_bytes, charged_bytes;
    size_t delivered_bytes; /* The body bytes that earlier callbacks of the task received. */
    bool allocation_failed;
    char error[CURL_ERROR_SIZE];
};

static long get_transfer_info(const struct get_transfer *get, CURLINFO info)
{
    long number = 0;
    get_libcurl()->easy_getinfo(get->transfer.easy, info, &number);
    return number;
}

static void describe_error(const struct get_transfer *get, CURLcode code,
                           char message[IO_MESSAGE_SIZE])
{
    long os_error = get_transfer_info(get, CURLINFO_OS_ERRNO);
    if (get->stream)
        get->stream->os_error = (int)os_error;
    if (get->body_bytes > MAX_READ_BYTES || code == CURLE_FILESIZE_EXCEEDED)
        (void)snprintf(message, IO_MESSAGE_SIZE, "the reply is larger than 64 MiB");
    else if (get->header_bytes > MAX_HEADER_BYTES)
        (void)snprintf(message, IO_MESSAGE_SIZE,
                       "the reply's headers and trailers are over 256 KiB");
    else if (code == CURLE_WEIRD_SERVER_REPLY || code == CURLE_UNSUPPORTED_PROTOCOL)
        (void)snprintf(message, IO_MESSAGE_SIZE, "the reply is not valid HTTP");
    else if (code == CURLE_COULDNT_CONNECT && os_error)
        (void)snprintf(message, IO_MESSAGE_SIZE, "could not connect: %s",
                       strerrordesc_np((int)os_error));
    else
        (void)snprintf(message, IO_MESSAGE_SIZE, "%s",
                       *get->error ? get->error : get_libcurl()->easy_strerror(code));
    mask_unprintable(message); /* The message may quote bytes from the peer. */
}

static void detach_request(struct get_transfer *get)
{
    struct http_request *request = get->request;
    ls_account_uncharge(get->loop, task_get_execution(request->task)->account, get->charged_bytes);
    ls_cleanup_withdraw(&request->cleanup);
    request->transfer = NULL;
    get->request = NULL;
    get->stream = NULL;
}

/* Queues the request's task unless it is already queued, and updates `request->result`. */
static void update_result(const struct get_transfer *get, CURLcode code)
{
    struct http_request *request = get->request;
    ls_complete(request->task);
    request->result = (struct io_result){
        (int)code,
        request->message,
        {.loop_ns = get->transfer.loop_wait_ns,
         .io = {.bytes = (uint32_t)(get->body_bytes - get->delivered_bytes),
                .http_status = (uint16_t)get_transfer_info(get, CURLINFO_RESPONSE_CODE)}}};
}

static void on_done(struct transfer *transfer, CURLcode code)
{
    struct get_transfer *get = LS_OWNER(transfer, struct get_transfer, transfer);
    struct http_request *request = get->request;
    if (request) {
        if (code)
            describe_error(get, code, request->message);
        if (get->allocation_failed || code == CURLE_OUT_OF_MEMORY)
            ls_scope_stop(request->task->scope, LS_STOP_MEMORY, NULL);
        update_result(get, code);
        detach_request(get);
    }
    get_libcurl()->easy_cleanup(transfer->easy);
    get_libcurl()->slist_free_all(get->headers);
    ls_free(get->loop, get);
}

static bool append_to_stream(struct get_transfer *get, struct text text)
{
    get->allocation_failed = !content_append(get->stream->content, text.bytes, text.length);
    return !get->allocation_failed;
}

static size_t on_body_data(const char *bytes, size_t size, size_t count, void *data)
{
    struct get_transfer *get = data;
    struct text chunk = {bytes, size * count};
    get->body_bytes += chunk.length;
    if (get->body_bytes > MAX_READ_BYTES || (get->stream && !append_to_stream(get, chunk)))
        return 0;
    if (get->stream)
        update_result(get, CURLE_OK);
    return chunk.length;
}

/* Appends `line` to the response head. Discards trailers and interim (1xx) heads. */
static bool append_head_line(struct get_transfer *get, struct text line)
{
    struct http_stream *stream = get->stream;
    if (!stream || stream->head_length)
        return true;
    if (!append_to_stream(get, line))
        return false;
    if (!text_skip_prefix(&line, "\r") && !text_skip_prefix(&line, "\n"))
        return true;
    if (get_transfer_info(get, CURLINFO_RESPONSE_CODE) / 100 == 1) {
        content_free(stream->content);
    } else {
        stream->head_length = stream->content->length;
        update_result(get, CURLE_OK);
    }
    return true;
}

static bool charge_memory(struct get_transfer *get, size_t bytes)
{
    get->allocation_failed =
        !ls_account_charge(get->loop, task_get_execution(get->request->task)->account, bytes);
    get->charged_bytes += get->allocation_failed ? 0 : bytes;
    return !get->allocation_failed;
}

static size_t on_header_line(const char *bytes, size_t size, size_t count, void *data)
{
    struct get_transfer *get = data;
    get->header_bytes += size * count;
    bool is_accepted = get->request && get->header_bytes <= MAX_HEADER_BYTES &&
                       charge_memory(get, size * count + HEADER_OVERHEAD) &&
                       append_head_line(get, (struct text){bytes, size * count});
    return is_accepted ? size * count : 0;
}

size_t http_estimate_bytes(const char *url)
{
    return TRANSFER_BYTES + URL_COPIES * strlen(url);
}

static bool configure_transfer(struct get_transfer *get, const char *url, const char *ca_file)
{
    CURL *easy = get->transfer.easy;
    get_libcurl()->easy_setopt(easy, CURLOPT_ERRORBUFFER, get->error);
    get_libcurl()->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    get_libcurl()->easy_setopt(easy, CURLOPT_MAXFILESIZE, (long)MAX_READ_BYTES);
    get_libcurl()->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body_data);
    get_libcurl()->easy_setopt(easy, CURLOPT_WRITEDATA, get);
    get_libcurl()->easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header_line);
    get_libcurl()->easy_setopt(easy, CURLOPT_HEADERDATA, get);
    /* With its default CA directory, libcurl would parse the trust store again for each connection,
     * and would trust the system's certificates in addition to those of `ca_file`. */
    get_libcurl()->easy_setopt(easy, CURLOPT_CAPATH, NULL);
    /* Redirects are off by default, but a proxy would come from the environment. */
    return !get_libcurl()->easy_setopt(easy, CURLOPT_URL, url) &&
           !get_libcurl()->easy_setopt(easy, CURLOPT_PROXY, "") &&
           !get_libcurl()->easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https") &&
           !get_libcurl()->easy_setopt(easy, CURLOPT_USERAGENT, "loopscope/" LOOPSCOPE_VERSION) &&
           !(ca_file && get_libcurl()->easy_setopt(easy, CURLOPT_CAINFO, ca_file));
}

/* The caller has already normalized the path, and parses the head as HTTP/1.1. libcurl stores the
 * headers twice: in the list, and in the serialized request. */
static bool configure_stream(struct get_transfer *get)
{
    CURL *easy = get->transfer.easy;
    struct text headers = get->stream->headers;
    size_t count = 0;
    get_libcurl()->easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    get_libcurl()->easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    return build_header_list(headers, &get->headers, &count) &&
           charge_memory(get, 2 * headers.length + count * HEADER_OVERHEAD) &&
           !get_libcurl()->easy_setopt(easy, CURLOPT_HTTPHEADER, get->headers);
}

static void set_wait(struct callback_wait *wait, uint64_t ns)
{
    wait->ns = ns;
    wait->loop_ns = wait->loop_ns < ns ? wait->loop_ns : ns;
}

static void on_scope_stop(ls_cleanup *cleanup)
{
    struct http_request *request = LS_OWNER(cleanup, struct http_request, cleanup);
    struct execution *execution = task_get_execution(request->task);
    struct interrupted_io *interrupted = tracer_record_interrupted_io(execution, request->task);
    if (interrupted) {
        transfer_add_loop_wait(request->transfer);
        interrupted->wait.loop_ns = request->transfer->loop_wait_ns;
        set_wait(&interrupted->wait, ls_now(execution->loop) - request->started_ns);
    }
    http_abort(request);
}

/* Returns NULL on allocation failure. */
static struct get_transfer *create_transfer(struct http_request *request, const char *url,
                                            struct http_stream *stream)
{
    struct execution *execution = task_get_execution(request->task);
    struct get_transfer *get = ls_alloc(execution->loop, sizeof *get);
    if (!get)
        return NULL;
    *get = (struct get_transfer){{get_libcurl()->easy_init(), .on_done = on_done},
                                 request,
                                 .loop = execution->loop,
                                 .stream = stream};
    request->transfer = &get->transfer;
    ls_scope_add_cleanup(execution->scope, &request->cleanup, on_scope_stop);
    if (!get->transfer.easy || !charge_memory(get, http_estimate_bytes(url)) ||
        !configure_transfer(get, url, execution->policy->ca_file) ||
        (stream && !configure_stream(get))) {
        detach_request(get);
        on_done(&get->transfer, CURLE_OUT_OF_MEMORY);
        return NULL;
    }
    get->transfer.is_tls = strncasecmp(url, "https:", strlen("https:")) == 0;
    return get;
}

bool http_perform_transfer(struct http_request *request, const char *url,
                           struct http_stream *stream)
{
    struct get_transfer *get = create_transfer(request, url, stream);
    if (get)
        transfer_perform(&get->transfer, request->task->scope);
    return get != NULL;
}

bool http_get(struct http_request *request, ls_task *task, const char *url,
              struct http_stream *stream)
{
    struct execution *execution = task_get_execution(task);
    *request = (struct http_request){task, .started_ns = ls_now(execution->loop)};
    return get_io_backend(execution)->start_request(request, url, stream);
}

bool http_start_transfer(struct http_request *request, const char *url, struct http_stream *stream)
{
    ls_task *task = request->task;
    struct execution *execution = task_get_execution(task);
    struct runner *runner = execution->runner;
    if (!runner->http)
        runner->http = http_client_new(execution->loop,
                                       memory_get_upstream_connection_limit(runner, TLS_BYTES));
    struct get_transfer *get = runner->http ? create_transfer(request, url, stream) : NULL;
    if (!get)
        return false;
    transfer_start(&get->transfer, runner->http, task);
    ls_hold(task);
    ls_scope_may_go_on(execution->scope); /* Copying a long URL is slow, so check the limits. */
    return true;
}

struct io_result http_take_result(struct http_request *request)
{
    set_wait(&request->result.wait, request->task->ready_ns - request->started_ns);
    return request->result;
}

void http_await_chunk(struct http_request *request)
{
    struct get_transfer *get = LS_OWNER(request->transfer, struct get_transfer, transfer);
    get->delivered_bytes = get->body_bytes;
    get->transfer.loop_wait_ns = 0;
    request->started_ns = ls_now(get->loop);
    ls_hold(request->task);
}

void http_abort(struct http_request *request)
{
    struct transfer *transfer = request->transfer;
    if (!transfer)
        return;
    detach_request(LS_OWNER(transfer, struct get_transfer, transfer));
    transfer_abort(transfer);
}

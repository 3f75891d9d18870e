/* The I/O of an execution in any language: pool work, file reads and HTTP requests.
 *
 * A function that starts an operation takes a `task` of the execution's scope, whose callback runs
 * on completion. It returns false on allocation failure. `request` must stay valid, at the same
 * address, until that callback or the end of the scope. So must `content`, which receives the
 * bytes, or is NULL to discard them. */
#pragma once

#include "api/io/content.h"
#include "api/job/tracer.h"
#include "api/trace/pool_log.h"

enum { IO_MESSAGE_SIZE = 256 };

struct io_result {
    int error;           /* A negative errno value or a libcurl code, or 0 on success. */
    const char *message; /* The error message, in printable ASCII. */
    struct callback_wait wait;
};

struct pool_request {
    ls_work work;
    struct logged_work logged;
    ls_cleanup cleanup;
    struct execution *execution;
    const char *path;
    union {
        uint64_t sleep_ns;
        struct content *content;
    };
    int64_t result; /* The byte count, or a negative errno value. */
};

/* Calls `function` on a pool thread. It must poll ls_work_is_cancelled. */
bool pool_queue_call(struct pool_request *request, ls_task *task, void (*function)(ls_work *work));

bool pool_queue_sleep(struct pool_request *request, ls_task *task, uint64_t ns);

/* Reads `path` under the policy's root on a pool thread. See root_read_file. */
bool pool_queue_read(struct pool_request *request, ls_task *task, const char *path,
                     struct content *content);

/* Returns the result of `request`. Call it exactly once, in the task's callback. */
struct io_result pool_take_result(struct pool_request *request);

/* Reads `path` as pool_queue_read does, but on the loop's thread. Returns early if `execution` is
 * stopped. */
struct io_result read_file_sync(struct execution *execution, const char *path,
                                struct content *content);

/* Returns a result without an error if `path` exists under the root, whatever its file type. */
struct io_result check_file_exists(const struct execution *execution, const char *path);

/* The state of a request whose caller sends headers and reads the response. The task runs as soon
 * as the response head has arrived, and again for each further chunk. */
struct http_stream {
    struct text headers;     /* They must have passed check_headers. Only http_get reads them. */
    struct content *content; /* The raw head, followed by the body. The task may empty it. */
    size_t head_length;      /* This is 0 until the head is complete. */
    int os_error;            /* The errno value that caused a failure, or 0. */
};

struct http_request {
    ls_task *task;
    struct transfer *transfer; /* This is NULL once the request has ended. */
    ls_cleanup cleanup;
    uint64_t started_ns;
    struct io_result result;
    /* These two represent the request on a simulated loop. */
    ls_work work;
    uint64_t measured_ns;
    char message[IO_MESSAGE_SIZE];
};

/* Returns the memory that is charged for a request to `url` while it is in progress, excluding the
 * response headers. */
size_t http_estimate_bytes(const char *url);

/* `url` must have passed check_url. If `stream` is NULL, the response body is counted and
 * discarded. */
bool http_get(struct http_request *request, ls_task *task, const char *url,
              struct http_stream *stream);

/* Returns the result of `request`. Call it in the task's callback. */
struct io_result http_take_result(struct http_request *request);

/* Waits for the next chunk of the response. Call it in the callback of a request that has not
 * ended. */
void http_await_chunk(struct http_request *request);

/* Never blocks. The caller cancels the task. */
void http_abort(struct http_request *request);

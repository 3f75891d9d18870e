/* A script's HTTP requests. */
#include <errno.h>

#include "api/io/headers.h"
#include "api/job/runner.h"
#include "api/script/bindings/operation.h"

struct script_request {
    struct operation operation;
    struct http_request request;
    struct http_stream stream;
    bool has_delivered_head;
};

static JSValue new_request_failure(JSContext *context, const struct script_request *request)
{
    const struct io_result *result = &request->operation.result;
    switch (result->error) {
    case CURLE_COULDNT_CONNECT:
        return new_io_failure(context, request->stream.os_error, result->message);
    case CURLE_COULDNT_RESOLVE_HOST:
        return new_io_failure(context, ENOENT, result->message);
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
        return new_io_failure(context, ECONNRESET, result->message);
    default:
        return new_io_failure(context, 0, result->message);
    }
}

static void await_next_chunk(JSContext *context, struct script_request *request)
{
    struct script_task *task = request->operation.task;
    uint32_t scheduled_at = task->scheduled_at;
    if (task_begin_wait(context, task, task->task.callback))
        http_await_chunk(&request->request);
    else
        http_abort(&request->request);
    task->scheduled_at = scheduled_at;
}

static JSValue take_chunk(JSContext *context, void *data)
{
    struct script_request *request = data;
    struct text rest = require_complete_content(&request->operation.content);
    size_t head_length = request->stream.head_length;
    JSValue chunk = JS_NewObjectProto(context, JS_NULL);
    if (head_length && !request->has_delivered_head) {
        JS_SetPropertyStr(context, chunk, "head",
                          new_byte_array(context, (struct text){rest.bytes, head_length}));
        rest = (struct text){rest.bytes + head_length, rest.length - head_length};
        request->has_delivered_head = true;
    }
    if (head_length && rest.length)
        JS_SetPropertyStr(context, chunk, "body", new_byte_array(context, rest));
    content_free(&request->operation.content);
    if (request->operation.result.error)
        JS_SetPropertyStr(context, chunk, "failure", new_request_failure(context, request));
    else if (!head_length) /* libcurl reports no error for truncated headers */
        JS_SetPropertyStr(context, chunk, "failure",
                          new_io_failure(context, ECONNRESET, "the reply ended in its head"));
    JS_SetPropertyStr(context, chunk, "isOver", JS_NewBool(context, !request->request.transfer));
    if (request->request.transfer)
        await_next_chunk(context, request);
    return chunk;
}

static void on_chunk(ls_task *task)
{
    struct script_request *request = task_get_operation(task);
    operation_deliver(&request->operation, http_take_result(&request->request), take_chunk);
}

static void start_request(JSContext *context, JSValueConst task, const char *url,
                          struct text headers)
{
    struct script_request *request = operation_new(context, sizeof *request);
    struct operation *operation = &request->operation;
    request->stream = (struct http_stream){headers, .content = &operation->content};
    if (operation_begin(context, operation, task, on_chunk) &&
        !http_get(&request->request, &operation->task->task, url, &request->stream))
        engine_stop(ENGINE_OUT_OF_MEMORY);
}

static JSValue send_get_request(JSContext *context, JSValueConst *arguments)
{
    const struct policy *policy = get_current_script()->execution->policy;
    struct text url = copy_utf8(context, arguments[1]);
    struct text headers = get_array_bytes(context, arguments[2]);
    struct request_error error = {};
    bool is_url_allowed = check_url(policy, url.bytes, &error);
    JSValue failure = JS_UNDEFINED;
    if (is_url_allowed && check_headers(headers, &error))
        start_request(context, arguments[0], url.bytes, headers);
    else
        failure = new_io_failure(context, error.status == 403 ? EPERM : 0, error.detail);
    char name[HOST_PORT_SIZE] = "restricted request headers";
    if (error.status == 403 && (is_url_allowed || get_url_host(url.bytes, name)))
        JS_SetPropertyStr(context, failure, "deniedName", JS_NewString(context, name));
    free_text(context, url);
    return failure;
}

static JSValue abort_request(JSContext *context, JSValueConst *arguments)
{
    struct script_task *task = unwrap_task(arguments[0]);
    if (!task->operation || task->task.callback != on_chunk)
        return JS_UNDEFINED;
    struct script_request *request = task_get_operation(&task->task);
    http_abort(&request->request);
    operation_end(context, &request->operation);
    ls_cancel(&task->task);
    task_end_wait(context, task);
    return JS_UNDEFINED;
}

const struct host_function request_functions[] = {
    {"get", "tsu", send_get_request},
    {"abort", "t", abort_request},
    {},
};

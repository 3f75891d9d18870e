/* Pool work and file reads. */
#include <errno.h>

#include "api/io/backend.h"
#include "api/io/root.h"

static struct io_result make_io_result(int64_t bytes)
{
    if (bytes >= 0)
        return (struct io_result){.wait.io.bytes = (uint32_t)bytes};
    int error = (int)bytes;
    const char *message = error == -EFBIG     ? "it is larger than 64 MiB"
                          : error == -ENOTSUP ? "this server reads no files without --root"
                          : error == -EXDEV   ? "the path is outside the root directory (--root)"
                                              : ls_file_describe_error(error);
    return (struct io_result){.error = error, .message = message};
}

static void get_blocker(const struct logged_work *logged, struct blocker *blocker)
{
    const struct pool_request *request = LS_OWNER(logged, struct pool_request, logged);
    result_get_blocker(request->execution->result, logged->label, blocker);
}

static void on_scope_stop(ls_cleanup *cleanup)
{
    struct pool_request *request = LS_OWNER(cleanup, struct pool_request, cleanup);
    struct execution *execution = request->execution;
    struct interrupted_io *interrupted =
        tracer_record_interrupted_io(execution, request->work.task);
    pool_log_cancel_work(&execution->runner->pool, &request->logged, ls_now(execution->loop),
                         interrupted != NULL);
    if (interrupted) {
        interrupted->work = &request->work;
        interrupted->wait.pool = request->logged.blocked;
    }
}

static bool queue_request(struct pool_request *request, ls_task *task,
                          void (*function)(ls_work *work))
{
    struct execution *execution = request->execution = task_get_execution(task);
    if (ls_queue_work(task, &request->work, function))
        return false;
    request->logged = (struct logged_work){.job_number = execution->job_number,
                                           .trace = &execution->result->trace,
                                           .get_blocker = get_blocker,
                                           .work = &request->work,
                                           .label = task->label};
    pool_log_begin_work(&execution->runner->pool, &request->logged);
    ls_scope_add_cleanup(task->scope, &request->cleanup, on_scope_stop);
    return true;
}

bool pool_queue_call(struct pool_request *request, ls_task *task, void (*function)(ls_work *work))
{
    *request = (struct pool_request){};
    return queue_request(request, task, function);
}

static void sleep_on_pool(ls_work *work)
{
    ls_work_sleep(work, LS_OWNER(work, struct pool_request, work)->sleep_ns);
}

bool pool_queue_sleep(struct pool_request *request, ls_task *task, uint64_t ns)
{
    *request = (struct pool_request){.sleep_ns = ns};
    return queue_request(request, task, sleep_on_pool);
}

static bool on_pool_read_data(void *data, const char *bytes, size_t length)
{
    struct pool_request *request = data;
    return !ls_work_is_cancelled(&request->work) && content_append(request->content, bytes, length);
}

static void read_on_pool(ls_work *work)
{
    struct pool_request *request = LS_OWNER(work, struct pool_request, work);
    struct file_read_request read = {request->path, on_pool_read_data, request, request->content,
                                     work};
    request->result = get_io_backend(request->execution)->read_file(request->execution, &read);
}

bool pool_queue_read(struct pool_request *request, ls_task *task, const char *path,
                     struct content *content)
{
    *request = (struct pool_request){.path = path, .content = content};
    return queue_request(request, task, read_on_pool);
}

struct io_result pool_take_result(struct pool_request *request)
{
    const ls_work *work = &request->work;
    struct io_result result = make_io_result(request->result);
    ls_cleanup_withdraw(&request->cleanup);
    pool_log_end_work(&request->execution->runner->pool, &request->logged);
    result.wait.pool = request->logged.blocked;
    result.wait.ns = work->finished_ns - work->queued_ns;
    result.wait.io.pool_wait_ns = work->started_ns - work->queued_ns;
    result.wait.io.pool_run_ns = work->finished_ns - work->started_ns;
    result.wait.io.thread = (uint16_t)work->thread_index;
    return result;
}

struct sync_read {
    ls_scope *scope;
    struct content *content;
};

static bool on_sync_read_data(void *data, const char *bytes, size_t length)
{
    const struct sync_read *read = data;
    return ls_scope_may_go_on(read->scope) && content_append(read->content, bytes, length);
}

struct io_result read_file_sync(struct execution *execution, const char *path,
                                struct content *content)
{
    struct sync_read read = {execution->scope, content};
    struct file_read_request request = {path, on_sync_read_data, &read, content, NULL};
    int64_t bytes = get_io_backend(execution)->read_file(execution, &request);
    ls_scope_may_go_on(execution->scope);
    return make_io_result(bytes);
}

static bool cancel_read(void *, const char *, size_t)
{
    return false;
}

struct io_result check_file_exists(const struct execution *execution, const char *path)
{
    int64_t result = root_read_file(execution->policy, path, cancel_read, NULL);
    bool is_opened = result == -ECANCELED || result == -EFBIG || result == -EISDIR ||
                     result == -ENODEV || result == -ENXIO;
    return make_io_result(is_opened ? 0 : result);
}

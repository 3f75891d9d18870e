/* A script's file reads. */
#include <errno.h>
#include <limits.h>

#include "api/job/runner.h"
#include "api/script/bindings/operation.h"
#include "api/support/path.h"

struct file_read {
    struct operation operation;
    struct pool_request request;
    bool is_text;
    char path[];
};

static struct file_read *new_read(JSContext *context, JSValueConst path, bool is_text)
{
    struct text text = copy_utf8(context, path);
    /* No file name is empty or contains a NUL. Leaving `read->path` empty results in ENOENT. */
    bool is_valid = text.length && strlen(text.bytes) == text.length;
    const char *directory = policy_get_working_directory(get_current_script()->execution->policy);
    size_t length = strnlen(text.bytes, PATH_MAX); /* the kernel rejects a path this long */
    struct file_read *read = operation_new(context, sizeof *read + strlen(directory) + length + 2);
    read->is_text = is_text;
    if (is_valid)
        write_text(*text.bytes == '/' ? read->path
                                      : write_string(write_string(read->path, directory), "/"),
                   (struct text){text.bytes, length});
    free_text(context, text);
    return read;
}

/* A script whose file is not under the root can still read its own source, as many examples do. */
static bool reads_own_source(const struct file_read *read, int error)
{
    char path[PATH_MAX];
    return (error == -ENOENT || error == -ENOTSUP || error == -EXDEV) &&
           path_normalize("/", read->path, path) &&
           strcmp(path, script_get_program(get_current_script())->path) == 0;
}

static JSValue get_read_result(JSContext *context, void *data)
{
    const struct file_read *read = data;
    const struct io_result *result = &read->operation.result;
    struct text content = require_complete_content(&read->operation.content);
    if (reads_own_source(read, result->error))
        content = get_current_script()->execution->instance->program->text;
    else if (result->error)
        return new_io_failure(context, -result->error, result->message);
    return read->is_text ? new_string_from_utf8(context, content)
                         : new_byte_array(context, content);
}

static JSValue read_sync(JSContext *context, JSValueConst *arguments)
{
    struct file_read *read = new_read(context, arguments[0], JS_ToBool(context, arguments[1]));
    read->operation.result =
        read_file_sync(get_current_script()->execution, read->path, &read->operation.content);
    JSValue value = get_read_result(context, read);
    operation_end(context, &read->operation);
    return value;
}

static void on_read(ls_task *task)
{
    struct file_read *read = task_get_operation(task);
    operation_deliver(&read->operation, pool_take_result(&read->request), get_read_result);
}

static JSValue read_async(JSContext *context, JSValueConst *arguments)
{
    struct file_read *read = new_read(context, arguments[1], JS_ToBool(context, arguments[2]));
    struct operation *operation = &read->operation;
    if (operation_begin(context, operation, arguments[0], on_read) &&
        !pool_queue_read(&read->request, &operation->task->task, read->path, &operation->content))
        engine_stop(ENGINE_OUT_OF_MEMORY);
    return JS_UNDEFINED;
}

static JSValue check_exists(JSContext *context, JSValueConst *arguments)
{
    struct file_read *read = new_read(context, arguments[0], false);
    struct io_result result = check_file_exists(get_current_script()->execution, read->path);
    bool exists = !result.error || reads_own_source(read, result.error);
    operation_end(context, &read->operation);
    return exists ? JS_UNDEFINED : new_io_failure(context, -result.error, result.message);
}

const struct host_function file_functions[] = {
    {"readSync", "sb", read_sync},
    {"read", "tsb", read_async},
    {"checkExists", "s", check_exists},
    {},
};

#include "api/script/bindings/operation.h"

struct operation_delivery {
    struct operation *operation;
    script_function *get_value;
};

static void free_content(struct resource *resource)
{
    content_free(&LS_OWNER(resource, struct operation, resource)->content);
}

void *operation_new(JSContext *context, size_t size)
{
    struct operation *operation = js_mallocz(context, size);
    operation->content.execution = get_current_script()->execution;
    resource_register(&operation->resource, free_content);
    return operation;
}

bool operation_begin(JSContext *context, struct operation *operation, JSValueConst task,
                     ls_callback callback)
{
    struct script_task *waiter = unwrap_task(task);
    if (waiter->is_waiting || !task_begin_wait(context, waiter, callback)) {
        operation_end(context, operation);
        return false;
    }
    operation->task = waiter;
    waiter->operation = operation;
    return true;
}

void *task_get_operation(ls_task *task)
{
    return LS_OWNER(task, struct script_task, task)->operation;
}

void operation_end(JSContext *context, struct operation *operation)
{
    if (operation->task)
        operation->task->operation = NULL;
    resource_release(&operation->resource);
    js_free(context, operation);
}

static JSValue take_value(JSContext *context, void *data)
{
    const struct operation_delivery *delivery = data;
    bool was_critical = enter_critical_section();
    JSValue value = delivery->get_value(context, delivery->operation);
    if (!delivery->operation->task->is_waiting)
        operation_end(context, delivery->operation);
    leave_critical_section(was_critical);
    return value;
}

void operation_deliver(struct operation *operation, struct io_result result,
                       script_function *get_value)
{
    operation->result = result;
    task_run(operation->task, result.wait, take_value,
             &(struct operation_delivery){operation, get_value});
}

struct text require_complete_content(const struct content *content)
{
    if (content->allocation_failed)
        engine_stop(ENGINE_OUT_OF_MEMORY);
    return content_get_text(content);
}

JSValue new_byte_array(JSContext *context, struct text bytes)
{
    return JS_NewUint8ArrayCopy(context, (const uint8_t *)bytes.bytes, bytes.length);
}

JSValue new_io_failure(JSContext *context, int error, const char *message)
{
    const char *code = error ? strerrorname_np(error) : NULL;
    JSValue failure = JS_NewObjectProto(context, JS_NULL);
    JS_SetPropertyStr(context, failure, "errno", JS_NewInt32(context, -error));
    JS_SetPropertyStr(context, failure, "code", JS_NewString(context, code ? code : ""));
    JS_SetPropertyStr(context, failure, "why",
                      new_string_from_utf8(context, text_from_string(message)));
    return failure;
}

#include "api/script/bindings/tasks.h"

/* READ_FILE and the later ops wait for an operation, and `host.schedule` rejects them. */
enum op {
    NEXT_TICK,
    SET_IMMEDIATE,
    CLOSE,
    SET_TIMEOUT,
    SET_INTERVAL,
    READ_FILE,
    FETCH,
    HTTP_GET,
    PBKDF2,
    RANDOM_BYTES
};

static const struct callback_kind kinds[] = {
    [NEXT_TICK] = {LITERAL("nextTick"), KIND_MICROTASK},
    [SET_IMMEDIATE] = {LITERAL("setImmediate"), 0},
    [CLOSE] = {LITERAL("close"), 0},
    [SET_TIMEOUT] = {LITERAL("setTimeout"), KIND_TIMER},
    [SET_INTERVAL] = {LITERAL("setInterval"), KIND_TIMER},
    [READ_FILE] = {LITERAL("readFile"), KIND_POOLED | KIND_READS},
    [FETCH] = {LITERAL("fetch"), KIND_READS},
    [HTTP_GET] = {LITERAL("httpGet"), KIND_READS},
    [PBKDF2] = {LITERAL("pbkdf2"), KIND_POOLED},
    [RANDOM_BYTES] = {LITERAL("randomBytes"), KIND_POOLED},
};

static JSClassID task_class; /* equal in all engines: see register_class */

struct task_delivery {
    struct script_task *task;
    script_function *get_result;
    void *data;
};

struct script_task *unwrap_task(JSValueConst value)
{
    return JS_GetOpaque(value, task_class);
}

bool task_begin_wait(JSContext *context, struct script_task *task, ls_callback callback)
{
    struct script *script = get_current_script();
    if (script->stage == EXITING)
        return false;
    task->task.callback = callback;
    if (trace_is_recording(&script->execution->result->trace) || !task->has_own_location)
        task->scheduled_at = get_caller_label(context);
    if (!task->has_own_location)
        task->task.label = task->scheduled_at;
    if (!task->is_waiting) {
        task->is_waiting = true;
        JS_DupValue(context, task->self);
        script->waiting_count++;
        script->ref_count += task->is_ref;
    }
    return true;
}

void task_end_wait(JSContext *context, struct script_task *task)
{
    if (!task->is_waiting)
        return;
    struct script *script = get_current_script();
    task->is_waiting = false;
    script->waiting_count--;
    script->ref_count -= task->is_ref;
    JS_FreeValue(context, task->self);
}

static JSValue call_task_function(JSContext *context, void *data)
{
    const struct task_delivery *delivery = data;
    struct script_task *task = delivery->task;
    JSValue self = JS_DupValue(context, task->self);
    if (task->kind != &kinds[SET_INTERVAL])
        task_end_wait(context, task);
    JSValue result =
        delivery->get_result ? delivery->get_result(context, delivery->data) : JS_UNDEFINED;
    JSValue returned = JS_IsException(result)
                           ? result
                           : JS_Call(context, task->run, task->is_exposed ? self : JS_UNDEFINED,
                                     delivery->get_result ? 1 : 0, &result);
    JS_FreeValue(context, result);
    JS_FreeValue(context, self);
    return returned;
}

void task_run(struct script_task *task, struct callback_wait wait, script_function *get_result,
              void *data)
{
    struct script *script = task_get_execution(&task->task)->instance->state;
    if (!(task->kind->traits & KIND_MICROTASK))
        script->stage = LOOPING;
    wait.scheduled_at = task->scheduled_at;
    script_call(script, task->kind, &wait, call_task_function,
                &(struct task_delivery){task, get_result, data});
}

static void on_due(ls_task *core_task)
{
    struct script_task *task = LS_OWNER(core_task, struct script_task, task);
    const struct script *script = task_get_execution(core_task)->instance->state;
    if (script->stage == IDLE) /* only an unreferenced immediate can be due in this stage */
        ls_set_immediate(core_task);
    else
        task_run(task, (struct callback_wait){.ns = task->delay_ms * LS_NS_PER_MS}, NULL, NULL);
}

static JSValue new_task(JSContext *context, JSValueConst *arguments)
{
    struct script *script = get_current_script();
    size_t count = COUNT_OF(kinds);
    double op = unwrap_number(arguments[0]);
    if (!(op >= 0 && op < (double)count))
        return JS_ThrowRangeError(context, "no such op");
    bool is_exposed = !JS_IsUndefined(arguments[3]);
    JSValue self = is_exposed ? new_object_from_template(context, arguments[3], task_class)
                              : JS_NewObjectClass(context, task_class);
    if (JS_IsException(self))
        return self;
    struct script_task *task = js_malloc(context, sizeof *task);
    struct code_position position = get_function_position(arguments[1]);
    *task = (struct script_task){.kind = &kinds[(size_t)op],
                                 .self = self,
                                 .run = JS_DupValue(context, arguments[2]),
                                 .has_own_location = position.function != NULL,
                                 .is_exposed = is_exposed,
                                 .is_ref = true};
    ls_task_init(&task->task, script->execution->scope, NULL);
    task->task.label = get_position_label(&script->resolver, context, position, MAIN_LABEL);
    JS_SetOpaque(task->self, task);
    return task->self;
}

static JSValue schedule_task(JSContext *context, JSValueConst *arguments)
{
    struct script_task *task = unwrap_task(arguments[0]);
    enum op op = (enum op)(task->kind - kinds);
    if (op >= READ_FILE)
        return JS_ThrowTypeError(context, "this task waits for I/O");
    if (!task_begin_wait(context, task, on_due))
        return JS_UNDEFINED;
    if (op == NEXT_TICK) {
        ls_next_tick(&task->task);
    } else if (op == SET_IMMEDIATE) {
        ls_set_immediate(&task->task);
    } else if (op == CLOSE) {
        ls_queue_close(&task->task);
    } else {
        task->delay_ms =
            ls_timer_normalize_delay(JS_IsNumber(arguments[1]) ? unwrap_number(arguments[1]) : 1);
        if ((op == SET_TIMEOUT ? ls_set_timeout : ls_set_interval)(&task->task, task->delay_ms))
            engine_stop(ENGINE_OUT_OF_MEMORY);
    }
    return JS_UNDEFINED;
}

static JSValue cancel_task(JSContext *context, JSValueConst *arguments)
{
    struct script_task *task = unwrap_task(arguments[0]);
    if (task->operation)
        return JS_ThrowTypeError(context, "this task waits for I/O");
    ls_cancel(&task->task);
    task_end_wait(context, task);
    return JS_UNDEFINED;
}

static JSValue set_ref(JSContext *context, JSValueConst *arguments)
{
    struct script_task *task = unwrap_task(arguments[0]);
    bool is_ref = JS_ToBool(context, arguments[1]);
    if (!task)
        return JS_UNDEFINED;
    if (task->is_waiting && is_ref != task->is_ref)
        get_current_script()->ref_count += is_ref ? 1 : SIZE_MAX;
    task->is_ref = is_ref;
    return JS_UNDEFINED;
}

static JSValue is_waiting(JSContext *context, JSValueConst *arguments)
{
    return JS_NewBool(context, unwrap_task(arguments[0])->is_waiting);
}

static JSValue has_ref(JSContext *context, JSValueConst *arguments)
{
    return JS_NewBool(context, unwrap_task(arguments[0])->is_ref);
}

const struct host_function task_functions[] = {
    {"task", "n*f*", new_task},
    {"schedule", "t*", schedule_task},
    {"cancel", "t", cancel_task},
    {"isWaiting", "t", is_waiting},
    {"ref", "*b", set_ref},
    {"hasRef", "t", has_ref},
    {},
};

static void free_task(JSRuntime *runtime, JSValueConst value)
{
    struct script_task *task = unwrap_task(value);
    JS_FreeValueRT(runtime, task->run);
    js_free_rt(runtime, task);
}

static void mark_task(JSRuntime *runtime, JSValueConst value, JS_MarkFunc *mark)
{
    JS_MarkValue(runtime, unwrap_task(value)->run, mark);
}

void tasks_set_up(JSContext *context, JSValueConst host)
{
    /* To a script, a Timeout is an ordinary object. */
    register_class(context, &task_class, &(JSClassDef){"Object", free_task, .gc_mark = mark_task});
    JSValue ops = JS_NewObject(context);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        JS_SetPropertyStr(context, ops, kinds[i].name.bytes, JS_NewInt32(context, (int32_t)i));
    JS_SetPropertyStr(context, host, "ops", ops);
}

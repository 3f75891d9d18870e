#include "api/script/instance/script.h"

#include "api/job/runner.h"

struct call {
    script_function *function;
    void *data;
};

JSValue call_hook(JSContext *context, const char *name, int count, JSValueConst *arguments)
{
    JSValue hook = JS_GetPropertyStr(context, get_current_engine()->roots->hooks, name);
    JSValue result = JS_Call(context, hook, JS_UNDEFINED, count, arguments);
    JS_FreeValue(context, hook);
    return result;
}

uint32_t get_caller_label(JSContext *context)
{
    struct script *script = get_current_script();
    return get_position_label(&script->resolver, context, get_caller_position(context),
                              script->label);
}

void *script_alloc(struct script *script, size_t size)
{
    void *memory = ls_scope_alloc(script->execution->scope, size);
    if (!memory)
        engine_stop(ENGINE_OUT_OF_MEMORY);
    return memory;
}

bool script_should_stop(struct engine *engine, unsigned ticks)
{
    struct script *script = engine->data;
    struct execution *execution = script->execution;
    if (ticks) {
        struct stack_sample sample = {.weight = ticks};
        sample.function = write_call_stack(engine->roots->context, sample.stack, STACK_SIZE);
        if (sample.function)
            stack_log_add(&execution->runner->stacks, &sample, execution->job_number,
                          script->callback_ns, script->drain_ns);
    }
    return ls_scope_must_stop(execution->scope);
}

/* script_on_stop may run in a signal handler, so it writes the stack here, and record_termination
 * copies it to the result. */
static thread_local char stack_at_stop[STACK_SIZE];

void script_on_stop(struct engine *engine)
{
    write_call_stack(engine->roots->context, stack_at_stop, sizeof stack_at_stop);
}

static void record_termination(struct script *script)
{
    struct execution *execution = script->execution;
    ls_stop_kind kind = ls_scope_stopped(execution->scope)->kind;
    if (kind == LS_STOP_FAILED || kind == LS_STOP_EXITED)
        return;
    if (script->engine->status == ENGINE_OUT_OF_MEMORY)
        ls_scope_stop(execution->scope, LS_STOP_MEMORY, NULL);
    ls_scope_may_go_on(execution->scope);
    *write_string(script->error_stack, stack_at_stop) = '\0';
}

static void invoke_callback(JSContext *context, void *data)
{
    const struct call *call = data;
    JSValue result = call->function(context, call->data);
    if (JS_IsException(result)) {
        JSValue thrown = JS_GetException(context);
        result = call_hook(context, "onUncaughtException", 1, &thrown);
        JS_FreeValue(context, thrown);
    }
    if (JS_IsException(result)) { /* the script has broken a dependency of the hook */
        static const struct job_error error = {"thrown", "The script threw an error.", MAIN_LABEL};
        enter_critical_section();
        execution_fail(get_current_script()->execution, &error);
        engine_stop(ENGINE_STOPPED);
    }
    JS_FreeValue(context, result);
}

void script_call(struct script *script, const struct callback_kind *kind,
                 const struct callback_wait *wait, script_function *function, void *data)
{
    struct execution *execution = script->execution;
    bool is_microtask = kind && kind->traits & KIND_MICROTASK;
    script->label = ls_loop_get_task(execution->loop)->label;
    script->callback_ns = ls_now(execution->loop);
    if (!is_microtask || !script->is_draining)
        script->drain_ns = script->callback_ns;
    script->is_draining = is_microtask;
    if (kind)
        tracer_begin_callback(execution, kind, wait);
    stack_at_stop[0] = '\0'; /* it may hold another script's stack */
    if (engine_run(script->engine, invoke_callback, &(struct call){function, data}))
        record_termination(script);
    else if (!script_is_alive(script))
        ls_after_drain(&script->drained);
    if (kind)
        tracer_end_callback(execution);
}

void resource_register(struct resource *resource, void (*release)(struct resource *resource))
{
    bool was_critical = enter_critical_section();
    resource->release = release;
    ls_list_append(&get_current_script()->resources, &resource->link);
    leave_critical_section(was_critical);
}

void resource_release(struct resource *resource)
{
    bool was_critical = enter_critical_section();
    ls_list_remove(&resource->link);
    resource->release(resource);
    leave_critical_section(was_critical);
}

#include "api/script/microtasks.h"

/* clang-format off */
static const struct callback_kind callback_kinds[MICROTASK_KIND_COUNT] = {
    [MICROTASK_THEN] =          {LITERAL("then"), KIND_MICROTASK},
    [MICROTASK_CATCH] =         {LITERAL("catch"), KIND_MICROTASK},
    [MICROTASK_FINALLY] =       {LITERAL("finally"), KIND_MICROTASK},
    [MICROTASK_AWAIT] =         {LITERAL("await"), KIND_MICROTASK},
    [MICROTASK_QUEUED] =        {LITERAL("queueMicrotask"), KIND_MICROTASK},
    [MICROTASK_PASS_THROUGH] =  {LITERAL("passThrough"), KIND_MICROTASK},
    [MICROTASK_THENABLE] =      {LITERAL("thenable"), KIND_MICROTASK},
    [MICROTASK_RESOLVE] =       {LITERAL("resolve"), KIND_MICROTASK},
    [MICROTASK_COMBINATOR] =    {LITERAL("combinator"), KIND_MICROTASK},
    [MICROTASK_AFTER_FINALLY] = {LITERAL("afterFinally"), KIND_MICROTASK},
    [MICROTASK_IMPORT] =        {LITERAL("import"), KIND_MICROTASK},
    [MICROTASK_OTHER] =         {LITERAL("engine"), KIND_MICROTASK},
};
/* clang-format on */

/* The engine keeps its own queue in the same order, so each task runs the first job in that
 * queue. */
struct microtask {
    ls_task task;
    uint32_t scheduled_at;
    enum microtask_kind kind;
};

static JSValue run_first_job(JSContext *context, void *)
{
    return JS_ExecutePendingJob(JS_GetRuntime(context), &context) < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static void on_microtask(ls_task *task)
{
    struct microtask *microtask = LS_OWNER(task, struct microtask, task);
    script_call(task_get_execution(task)->instance->state, &callback_kinds[microtask->kind],
                &(struct callback_wait){.scheduled_at = microtask->scheduled_at}, run_first_job,
                NULL);
    ls_scope_recycle(task->scope, microtask, sizeof *microtask);
}

void on_microtask_queued(JSContext *context)
{
    bool was_critical = enter_critical_section();
    struct script *script = get_current_script();
    struct microtask *microtask = script_alloc(script, sizeof *microtask);
    struct code_position position;
    microtask->kind = classify_last_job(context, &position);
    microtask->scheduled_at =
        trace_is_recording(&script->execution->result->trace) || !position.function
            ? get_caller_label(context)
            : MAIN_LABEL;
    ls_task_init(&microtask->task, script->execution->scope, on_microtask);
    microtask->task.label =
        get_position_label(&script->resolver, context, position, microtask->scheduled_at);
    ls_queue_microtask(&microtask->task);
    leave_critical_section(was_critical);
}

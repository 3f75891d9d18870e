#include "api/script/instance/rejections.h"

struct rejection {
    ls_task report;
    ls_map_node key;
    ls_link link;
    JSValue promise;
    uint64_t ready_ns;
    uint16_t cause;
    bool is_handled; /* after it was reported as unhandled */
    bool is_due;     /* its report can no longer be cancelled */
};

static void collect_unhandled(struct rejections *rejections)
{
    rejections->has_collected = true;
    ls_list_splice(&rejections->due, &rejections->unhandled);
    for (ls_link *link = rejections->due.next; link != &rejections->due; link = link->next)
        LS_OWNER(link, struct rejection, link)->is_due = true;
}

/* A listener can change which report is next, so reports are queued one at a time. */
static void queue_next_report(struct rejections *rejections)
{
    if (!rejections->has_collected && ls_list_is_empty(&rejections->handled_late))
        collect_unhandled(rejections);
    ls_link *list = rejections->has_collected ? &rejections->due : &rejections->handled_late;
    if (ls_list_is_empty(list))
        return;
    struct rejection *next = LS_OWNER(list->next, struct rejection, link);
    ls_list_remove(&next->link);
    ls_loop_set_cause(ls_scope_loop(next->report.scope), next->cause);
    ls_after_drain_first(&next->report);
    next->report.ready_ns = next->ready_ns;
}

static void start_batch(ls_task *task)
{
    struct rejections *rejections = LS_OWNER(task, struct rejections, batch);
    rejections->has_collected = false;
    queue_next_report(rejections);
}

static JSValue call_listeners(JSContext *context, void *data)
{
    const struct rejection *rejection = data;
    JSValue arguments[] = {rejection->promise, JS_PromiseResult(context, rejection->promise)};
    JSValue result =
        call_hook(context, rejection->is_handled ? "onRejectionHandled" : "onUnhandledRejection", 2,
                  arguments);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        JS_FreeValue(context, arguments[i]);
    if (JS_IsException(result)) /* Node.js then discards the rest of the batch */
        ls_list_remove(&get_current_script()->rejections.due);
    return result;
}

static void on_report(ls_task *task)
{
    static const struct callback_kind kinds[] = {{LITERAL("unhandledRejection"), 0},
                                                 {LITERAL("rejectionHandled"), 0}};
    struct rejection *rejection = LS_OWNER(task, struct rejection, report);
    struct script *script = task_get_execution(task)->instance->state;
    if (!rejection->is_handled)
        ls_map_remove(&script->rejections.unreported, &rejection->key);
    script_call(script, &kinds[rejection->is_handled],
                &(struct callback_wait){.scheduled_at = task->label}, call_listeners, rejection);
    ls_scope_recycle(task->scope, rejection, sizeof *rejection);
    queue_next_report(&script->rejections);
}

static void add_rejection(JSContext *context, JSValueConst promise, bool is_handled)
{
    struct script *script = get_current_script();
    struct rejections *rejections = &script->rejections;
    struct rejection *rejection = script_alloc(script, sizeof *rejection);
    ls_after_drain(&rejections->batch);
    *rejection = (struct rejection){.key.key = (uintptr_t)JS_VALUE_GET_PTR(promise),
                                    .promise = JS_DupValue(context, promise),
                                    .ready_ns = rejections->batch.ready_ns,
                                    .cause = rejections->batch.cause,
                                    .is_handled = is_handled};
    ls_task_init(&rejection->report, script->execution->scope, on_report);
    rejection->report.label = get_caller_label(context);
    ls_list_append(is_handled ? &rejections->handled_late : &rejections->unhandled,
                   &rejection->link);
    if (!is_handled)
        ls_map_insert(&rejections->unreported, &rejection->key);
}

/* The engine calls this when a promise is rejected without a handler, and again when it gets one. A
 * promise that gets a handler before a batch collects it is never reported. */
void track_rejection(JSContext *context, JSValueConst promise, JSValueConst, bool is_handled,
                     void *)
{
    bool was_critical = enter_critical_section();
    struct script *script = get_current_script();
    ls_map *unreported = &script->rejections.unreported;
    if (!unreported->buckets && !ls_map_init(unreported))
        engine_stop(ENGINE_OUT_OF_MEMORY);
    ls_map_node *key = ls_map_find(unreported, (uintptr_t)JS_VALUE_GET_PTR(promise));
    struct rejection *existing = key ? LS_OWNER(key, struct rejection, key) : NULL;
    if (!existing) {
        add_rejection(context, promise, is_handled);
    } else if (is_handled && !existing->is_due) {
        ls_map_remove(unreported, key);
        ls_list_remove(&existing->link);
        JS_FreeValue(context, existing->promise);
        ls_scope_recycle(script->execution->scope, existing, sizeof *existing);
    }
    leave_critical_section(was_critical);
}

void rejections_open(struct rejections *rejections, ls_scope *scope)
{
    *rejections = (struct rejections){};
    ls_task_init(&rejections->batch, scope, start_batch);
    ls_list_init(&rejections->handled_late);
    ls_list_init(&rejections->unhandled);
    ls_list_init(&rejections->due);
}

void rejections_close(struct rejections *rejections)
{
    ls_map_free(&rejections->unreported);
}

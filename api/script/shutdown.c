#include "api/script/shutdown.h"

static JSValue query_listeners(JSContext *context, void *listener_mask)
{
    JSValue result = call_hook(context, "getListenerMask", 0, NULL);
    if (JS_VALUE_GET_TAG(result) == JS_TAG_INT)
        *(int *)listener_mask = JS_VALUE_GET_INT(result);
    return result;
}

static JSValue call_named_hook(JSContext *context, void *name)
{
    return call_hook(context, name, 0, NULL);
}

/* Node.js emits beforeExit, and continues if a listener has scheduled a task. Otherwise it emits
 * exit. Microtasks that the listeners of either event queue still run. */
static void advance_shutdown(struct script *script)
{
    static const struct callback_kind kinds[] = {{LITERAL("beforeExit"), 0}, {LITERAL("exit"), 0}};
    enum { HAS_BEFORE_EXIT = 1, HAS_EXIT = 2 };
    int listener_mask = 0;
    if (script->stage != EXITING)
        script_call(script, NULL, NULL, query_listeners, &listener_mask);
    bool emits_before_exit = script->stage < BEFORE_EXIT && listener_mask & HAS_BEFORE_EXIT;
    if (emits_before_exit && ls_loop_phase(script->execution->loop) != LS_PHASE_SCRIPT) {
        script->stage = IDLE; /* Node's loop restarts afterwards, as after the main script */
        ls_queue_script(&script->idle);
    } else if (emits_before_exit) {
        script->stage = BEFORE_EXIT;
        script->first_tick = ls_loop_get_tick_count(script->execution->loop);
        script_call(script, &kinds[0], NULL, call_named_hook, "emitBeforeExit");
    } else if (listener_mask & HAS_EXIT) {
        script->stage = EXITING;
        script_call(script, &kinds[1], NULL, call_named_hook, "emitExit");
    } else {
        script_call(script, NULL, NULL, call_named_hook, "exitProcess");
    }
}

static void on_idle(ls_task *task)
{
    struct script *script = LS_OWNER(task, struct script, idle);
    if (script_is_alive(script))
        return;
    /* Node.js does not check liveness after the initial timers phase of its loop. */
    if (script->stage == LOOPING &&
        ls_loop_get_tick_count(script->execution->loop) == script->first_tick)
        ls_queue_pending(task);
    else
        advance_shutdown(script);
}

/* Node.js checks liveness after each timers phase, so unreferenced tasks still run until then. In
 * the core, the pending phase follows the timers phase. */
static void on_drained(ls_task *task)
{
    struct script *script = LS_OWNER(task, struct script, drained);
    if (script_is_alive(script) || script->stage == IDLE)
        return;
    if (script->stage != LOOPING || !script->waiting_count)
        advance_shutdown(script);
    else if (!ls_task_is_scheduled(&script->idle))
        ls_queue_pending(&script->idle);
}

void shutdown_init(struct script *script)
{
    script->first_tick = ls_loop_get_tick_count(script->execution->loop);
    ls_task_init(&script->drained, script->execution->scope, on_drained);
    ls_task_init(&script->idle, script->execution->scope, on_idle);
}

#include "api/script/heap_snapshot.h"

#include <pthread.h>
#include <stdlib.h>

#include "api/script/bindings/crypto.h"
#include "api/script/bindings/modules.h"
#include "api/script/bindings/tasks.h"
#include "api/script/instance/rejections.h"

static const struct host_function *const tables[] = {
    task_functions, process_functions, value_functions,  module_functions,
    file_functions, request_functions, crypto_functions, clock_functions};

enum { MAX_TABLE_ROWS = 256 };

static bool has_type(JSContext *context, JSValueConst value, char type)
{
    switch (type) {
    case 's':
        return JS_IsString(value);
    case 'n':
        return JS_IsNumber(value);
    case 'b':
        return JS_IsBool(value);
    case 'f':
        return JS_IsFunction(context, value);
    case 'o':
        return JS_IsObject(value);
    case 'u':
        return JS_GetTypedArrayType(value) == JS_TYPED_ARRAY_UINT8;
    case 'm':
        return JS_IsModule(value);
    case 't':
        return unwrap_task(value) != NULL;
    default:
        return true;
    }
}

/* The entry point of every host function. `index` encodes the table and the row. */
static JSValue call_host_function(JSContext *context, JSValueConst, int, JSValueConst *arguments,
                                  int index)
{
    const struct host_function *function = &tables[index / MAX_TABLE_ROWS][index % MAX_TABLE_ROWS];
    for (size_t i = 0; function->signature[i]; i++) {
        if (!has_type(context, arguments[i], function->signature[i]))
            return JS_ThrowTypeError(context, "argument %zu of %s has the wrong type", i + 1,
                                     function->name);
    }
    struct script *script = get_current_script();
    if (tables[index / MAX_TABLE_ROWS] != value_functions) {
        if (!script)
            engine_stop(ENGINE_STOPPED); /* a snapshot must not depend on an execution */
        script->host_call_count++;
    }
    bool was_critical = enter_critical_section();
    JSValue result = function->call(context, arguments);
    if (script && execution_is_stopped(script->execution))
        engine_stop(ENGINE_STOPPED);
    leave_critical_section(was_critical);
    return result;
}

static void set_up_globals(JSContext *context, void *)
{
    struct roots *roots = get_current_engine()->roots;
    roots->host = JS_NewObject(context);
    for (int table = 0; table < (int)COUNT_OF(tables); table++) {
        for (int row = 0; tables[table][row].name; row++) {
            const struct host_function *function = &tables[table][row];
            JS_SetPropertyStr(context, roots->host, function->name,
                              JS_NewCFunctionMagic(context, call_host_function, function->name,
                                                   (int)strlen(function->signature),
                                                   JS_CFUNC_generic_magic,
                                                   table * MAX_TABLE_ROWS + row));
        }
    }
    tasks_set_up(context, roots->host);
    crypto_set_up(context);
    modules_set_up(context);
    JS_SetHostPromiseRejectionTracker(JS_GetRuntime(context), track_rejection, NULL);
    roots->hooks = require_built_in(context, "./main.cjs");
    if (JS_IsException(roots->hooks)) { /* no script can cause this, so the build is broken */
        (void)fprintf(stderr, "main.cjs: %s\n", JS_ToCString(context, JS_GetException(context)));
        abort();
    }
}

static void set_up_for_script(JSContext *context, void *data)
{
    const struct script *script = data;
    const struct script_program *program = script_get_program(script);
    set_up_globals(context, NULL);
    for (size_t i = 0; i < script->loaded_modules.count; i++) {
        if (JS_IsException(require_built_in(context, script->loaded_modules.names[i])))
            engine_stop(ENGINE_STOPPED);
    }
    JSValue main = prepare_main(context, read_bytecode(context, program->bytecode), program->path);
    if (JS_IsException(main))
        engine_stop(ENGINE_STOPPED);
    get_current_engine()->roots->main = main;
}

struct heap_snapshot *build_program_snapshot(const struct script *script)
{
    return engine_build_snapshot(set_up_for_script, (void *)script);
}

struct engine *build_standalone_engine(ls_loop *loop, ls_account *account)
{
    return engine_build(set_up_globals, loop, account);
}

const struct heap_snapshot *get_base_snapshot(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct heap_snapshot *_Atomic snapshot;
    if (!snapshot) {
        pthread_mutex_lock(&lock);
        if (!snapshot)
            snapshot = engine_build_snapshot(set_up_globals, NULL);
        pthread_mutex_unlock(&lock);
    }
    return snapshot;
}

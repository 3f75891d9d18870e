#include "api/script/bindings/modules.h"

#include <stdio.h>

#include "api/support/assets.h"

static JSValue require(JSContext *context, JSValueConst, int, JSValueConst *arguments)
{
    const char *name = JS_ToCString(context, arguments[0]);
    JSValue exports = name ? require_built_in(context, name) : JS_EXCEPTION;
    JS_FreeCString(context, name);
    return exports;
}

JSValue read_bytecode(JSContext *context, struct text bytecode)
{
    return JS_ReadObject(context, (const uint8_t *)bytecode.bytes, bytecode.length,
                         JS_READ_OBJ_BYTECODE);
}

/* Returns the `module` object of the built-in module `name`. */
static JSValue load_built_in(JSContext *context, const char *name)
{
    struct roots *roots = get_current_engine()->roots;
    char path[FILE_NAME_SIZE];
    (void)snprintf(path, sizeof path, "script/%s", name);
    const struct asset *asset = asset_get_by_name(text_from_string(path));
    if (!asset)
        return JS_ThrowInternalError(context, "no built-in module %s", name);
    JSValue code = read_bytecode(context, asset->content);
    JSValue function = JS_IsException(code) ? code : JS_EvalFunction(context, code);
    if (JS_IsException(function))
        return function;
    JSValue module = JS_NewObjectProto(context, JS_NULL);
    JSValue arguments[] = {JS_NewObject(context), JS_NewCFunction(context, require, "require", 1),
                           module, JS_DupValue(context, roots->host)};
    JS_SetPropertyStr(context, module, "exports", JS_DupValue(context, arguments[0]));
    JS_SetPropertyStr(context, roots->modules, name, JS_DupValue(context, module));
    struct script *script = get_current_script();
    uint64_t host_call_count = script ? script->host_call_count : 0;
    JSValue result = JS_Call(context, function, JS_UNDEFINED, COUNT_OF(arguments), arguments);
    if (script && script->host_call_count == host_call_count &&
        script->loaded_modules.count < COUNT_OF(script->loaded_modules.names))
        script->loaded_modules.names[script->loaded_modules.count++] =
            asset->path + strlen("script/");
    if (JS_IsException(result)) /* such as a stack overflow, so a retry may succeed */
        JS_SetPropertyStr(context, roots->modules, name, JS_UNDEFINED);
    else
        result = JS_DupValue(context, module);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        JS_FreeValue(context, arguments[i]);
    JS_FreeValue(context, function);
    return result;
}

JSValue require_built_in(JSContext *context, const char *name)
{
    JSValue module = JS_GetPropertyStr(context, get_current_engine()->roots->modules, name);
    if (JS_IsUndefined(module))
        module = load_built_in(context, name);
    JSValue exports =
        JS_IsException(module) ? module : JS_GetPropertyStr(context, module, "exports");
    JS_FreeValue(context, module);
    return exports;
}

JSValue compile_source(JSContext *context, struct text text, const char *filename, bool is_module)
{
    return is_module ? compile_module(context, text, filename)
                     : compile_function(context, "exports, require, module, __filename, __dirname",
                                        text, filename);
}

/* Compiles a file that the script loads. A traced execution retains the text for source
 * excerpts. */
static JSValue compile_file(JSContext *context, JSValueConst *arguments, bool is_module)
{
    struct script *script = get_current_script();
    struct text text = copy_utf8(context, arguments[0]);
    struct text filename = copy_utf8(context, arguments[1]);
    leave_critical_section(false);
    JSValue code = compile_source(context, text, filename.bytes, is_module);
    if (!is_module && !JS_IsException(code))
        code = JS_EvalFunction(context, code);
    enter_critical_section();
    if (script->execution->result->trace.is_enabled && !JS_IsException(code)) {
        location_resolver_add_file(&script->resolver, source_file_create(filename.bytes, text));
    } else {
        free_text(context, text);
        free_text(context, filename);
    }
    return code;
}

static JSValue compile_commonjs(JSContext *context, JSValueConst *arguments)
{
    return compile_file(context, arguments, false);
}

/* Returns the full display name of the module `name`. The engine has the main script's name as
 * source locations show it, which may be truncated. */
static JSValue get_full_name(JSContext *context, const char *name)
{
    const struct script_program *program = script_get_program(get_current_script());
    return JS_NewString(context, strcmp(name, program->file.name) ? name : program->name);
}

/* Returns false if the hook throws. */
static bool fill_import_meta(JSContext *context, JSValueConst code, JSValueConst name,
                             JSValueConst path)
{
    JSValue arguments[] = {JS_GetImportMeta(context, JS_VALUE_GET_PTR(code)), name, path};
    JSValue result = call_hook(context, "fillImportMeta", COUNT_OF(arguments), arguments);
    JS_FreeValue(context, arguments[0]);
    return !JS_IsException(result);
}

static JSValue compile_es_module(JSContext *context, JSValueConst *arguments)
{
    JSValue code = compile_file(context, arguments, true);
    leave_critical_section(false);
    bool succeeded =
        !JS_IsException(code) && fill_import_meta(context, code, arguments[1], arguments[2]);
    enter_critical_section();
    return succeeded ? code : JS_EXCEPTION;
}

/* Evaluates a synthetic module, whose body is a function in its private value. */
static int evaluate_synthetic_module(JSContext *context, JSModuleDef *module)
{
    JSValue body = JS_GetModulePrivateValue(context, module);
    JSValue result = JS_Call(context, body, JS_UNDEFINED, 0, NULL);
    JS_FreeValue(context, body);
    JS_FreeValue(context, result);
    return JS_IsException(result) ? -1 : 0;
}

static JSValue new_module(JSContext *context, JSValueConst *arguments)
{
    struct text name = copy_utf8(context, arguments[0]);
    JSModuleDef *module = JS_NewCModule(context, name.bytes, evaluate_synthetic_module);
    free_text(context, name);
    JS_SetModulePrivateValue(context, module, JS_DupValue(context, arguments[1]));
    return JS_DupValue(context, JS_MKPTR(JS_TAG_MODULE, module));
}

static JSValue add_export(JSContext *context, JSValueConst *arguments)
{
    struct text name = copy_utf8(context, arguments[1]);
    int error = JS_AddModuleExport(context, JS_VALUE_GET_PTR(arguments[0]), name.bytes);
    free_text(context, name);
    return error ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue set_export(JSContext *context, JSValueConst *arguments)
{
    struct text name = copy_utf8(context, arguments[1]);
    JS_SetModuleExport(context, JS_VALUE_GET_PTR(arguments[0]), name.bytes,
                       JS_DupValue(context, arguments[2]));
    free_text(context, name);
    return JS_UNDEFINED;
}

static JSValue has_top_level_await(JSContext *context, JSValueConst *arguments)
{
    return JS_NewBool(context, module_has_top_level_await(JS_VALUE_GET_PTR(arguments[0])));
}

static JSValue get_module_state(JSContext *context, JSValueConst *arguments)
{
    static const char *const names[] = {[MODULE_NEW] = "new",
                                        [MODULE_LINKED] = "linked",
                                        [MODULE_EVALUATING] = "evaluating",
                                        [MODULE_EVALUATED] = "evaluated",
                                        [MODULE_FAILED] = "failed"};
    return JS_NewString(context, names[module_get_state(JS_VALUE_GET_PTR(arguments[0]))]);
}

static JSValue get_module_error(JSContext *context, JSValueConst *arguments)
{
    return JS_DupValue(context, module_get_error(JS_VALUE_GET_PTR(arguments[0])));
}

static JSValue load_imports(JSContext *context, JSValueConst *arguments)
{
    leave_critical_section(false);
    int error = JS_ResolveModule(context, arguments[0]);
    enter_critical_section();
    return error ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue evaluate_module(JSContext *context, JSValueConst *arguments)
{
    leave_critical_section(false);
    JSValue promise = JS_EvalFunction(context, JS_DupValue(context, arguments[0]));
    if (!JS_IsException(promise))
        JS_PromiseMarkAsHandled(context, promise);
    enter_critical_section();
    return promise;
}

static JSValue get_module_namespace(JSContext *context, JSValueConst *arguments)
{
    if (module_get_state(JS_VALUE_GET_PTR(arguments[0])) == MODULE_NEW)
        return JS_ThrowTypeError(context, "the module has not been evaluated");
    leave_critical_section(false);
    JSValue namespace = JS_GetModuleNamespace(context, JS_VALUE_GET_PTR(arguments[0]));
    enter_critical_section();
    return namespace;
}

const struct host_function module_functions[] = {
    {"compile", "ss", compile_commonjs},
    {"compileModule", "sss", compile_es_module},
    {"newModule", "sf", new_module},
    {"addExport", "ms", add_export},
    {"setExport", "ms*", set_export},
    {"hasTopLevelAwait", "m", has_top_level_await},
    {"loadImports", "m", load_imports},
    {"evaluateModule", "m", evaluate_module},
    {"namespaceOf", "m", get_module_namespace},
    {"getModuleState", "m", get_module_state},
    {"getModuleError", "m", get_module_error},
    {},
};

/* A failed import would leave the engine with a partial module graph, on which the next import
 * would crash. The engine therefore gets a placeholder module, and module-graph.cjs stores the
 * error. */
static const char placeholder_name[] = "loopscope:failed";

static int evaluate_placeholder(JSContext *context, JSModuleDef *)
{
    JS_ThrowInternalError(context, "an imported module could not be loaded");
    return -1;
}

static char *resolve_import(JSContext *context, const char *parent, const char *specifier,
                            JSValueConst attributes, void *)
{
    JSValue arguments[] = {JS_NewString(context, specifier), get_full_name(context, parent),
                           attributes};
    JSValue name = call_hook(context, "resolveImport", COUNT_OF(arguments), arguments);
    char *resolved = JS_IsException(name) ? js_strdup(context, placeholder_name)
                                          : (char *)copy_utf8(context, name).bytes;
    JSValue temporaries[] = {arguments[0], arguments[1], name, JS_GetException(context)};
    for (size_t i = 0; i < COUNT_OF(temporaries); i++)
        JS_FreeValue(context, temporaries[i]);
    return resolved;
}

static JSModuleDef *load_import(JSContext *context, const char *name, void *, JSValueConst)
{
    JSValue argument = JS_NewString(context, name);
    JSValue code = call_hook(context, "loadImport", 1, &argument);
    JSModuleDef *module = JS_IsModule(code)
                              ? JS_VALUE_GET_PTR(code)
                              : JS_NewCModule(context, placeholder_name, evaluate_placeholder);
    JSValue temporaries[] = {argument, code, JS_GetException(context)};
    for (size_t i = 0; i < COUNT_OF(temporaries); i++)
        JS_FreeValue(context, temporaries[i]);
    return module;
}

/* Calls the export `name` of module-import.cjs. */
static JSValue call_importer(JSContext *context, const char *name, int count,
                             JSValueConst *arguments)
{
    JSValue importer = require_built_in(context, "./module-import.cjs");
    if (JS_IsException(importer))
        return importer;
    JSValue function = JS_GetPropertyStr(context, importer, name);
    JSValue result = JS_Call(context, function, JS_UNDEFINED, count, arguments);
    JS_FreeValue(context, function);
    JS_FreeValue(context, importer);
    return result;
}

static void import_dynamically(JSContext *context, const char *parent, const char *specifier,
                               JSValue token, JSValueConst attributes, void *)
{
    JSValue arguments[] = {JS_NewString(context, specifier), get_full_name(context, parent),
                           attributes};
    JSValue promise = call_importer(context, "importDynamically", COUNT_OF(arguments), arguments);
    JS_FinishDynamicImport(context, token, promise,
                           JS_IsException(promise) ? JS_GetException(context) : JS_UNDEFINED);
    JS_FreeValue(context, arguments[0]);
    JS_FreeValue(context, arguments[1]);
}

static JSValue evaluate_main(JSContext *context, int, JSValueConst *arguments)
{
    return JS_Call(context, arguments[0], JS_UNDEFINED, 0, NULL);
}

static JSValue start_main_module(JSContext *context, JSValue code)
{
    const struct script_program *program = script_get_program(get_current_script());
    JSValue arguments[] = {code, JS_NewString(context, program->name),
                           new_string_from_utf8(context, program->program.text),
                           JS_NewBool(context, program->has_declared_type)};
    if (!fill_import_meta(context, code, arguments[1], JS_UNDEFINED))
        return JS_EXCEPTION;
    JSValue evaluate = call_importer(context, "startMain", COUNT_OF(arguments), arguments);
    JS_FreeValue(context, arguments[2]);
    if (JS_IsFunction(context, evaluate))
        JS_EnqueueJob(context, evaluate_main, 1, &evaluate);
    return evaluate;
}

JSValue prepare_main(JSContext *context, JSValue code, const char *path)
{
    if (JS_IsException(code) || JS_IsModule(code))
        return code;
    JSValue arguments[] = {JS_EvalFunction(context, code),
                           new_string_from_utf8(context, text_from_string(path))};
    return JS_IsException(arguments[0])
               ? arguments[0]
               : call_hook(context, "prepareMain", COUNT_OF(arguments), arguments);
}

JSValue start_main(JSContext *context, JSValue main)
{
    if (JS_IsModule(main))
        return start_main_module(context, main);
    return JS_IsException(main) ? main : JS_Call(context, main, JS_UNDEFINED, 0, NULL);
}

void modules_set_up(JSContext *context)
{
    JSRuntime *runtime = JS_GetRuntime(context);
    get_current_engine()->roots->modules = JS_NewObjectProto(context, JS_NULL);
    JS_SetModuleLoaderFunc2(runtime, NULL, load_import, NULL, NULL);
    JS_SetModuleNormalizeFunc2(runtime, resolve_import);
    JS_SetDynamicImportFunc(runtime, import_dynamically, NULL);
}

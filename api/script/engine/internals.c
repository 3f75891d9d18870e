#include "api/script/engine/internals.h"

thread_local struct engine_thread engine_thread;

#include "api/script/engine/inlining.h"
#include "api/script/engine/taint_hooks.h"

#include <quickjs.inc> /* quickjs.c, with patches/ applied */

enum { MAX_STACK_FRAMES = 10, FRAME_SIZE = FILE_NAME_SIZE + FUNCTION_NAME_SIZE + 32 };

bool request_interrupt(JSContext *context)
{
    volatile int *counter = &context->interrupt_counter;
    bool was_served = *counter > 0;
    *counter = 0;
    return was_served;
}

void retain_common_shapes(JSContext *context)
{
    /* The engine frees a shape with its last object, so these objects are never freed. */
    JS_NewObject(context);
    JS_NewObjectProto(context, context->class_proto[JS_CLASS_PROMISE]);
    JS_NewObjectProto(context, context->function_proto);
    JS_DefinePropertyValue(context, JS_NewObjectProto(context, context->function_proto),
                           JS_ATOM_length, js_int32(0), JS_PROP_CONFIGURABLE);
    js_function_set_properties(context, JS_NewObjectProto(context, context->function_proto),
                               JS_ATOM_empty_string, 0);
}

void reset_context_seeds(JSContext *context)
{
    context->hash_seed = 0;
    context->random_state = 1;
}

static JSValue compile_wrapped(JSContext *context, const char *const parts[3], struct text body,
                               const char *filename, int type)
{
    text_skip_prefix(&body, "\ufeff");
    DynBuf text;
    js_dbuf_init(context, &text);
    for (size_t i = 0; i < 2; i++)
        dbuf_putstr(&text, parts[i]);
    /* The wrapper's header is line 0, so the body keeps its line and column numbers. */
    int first_line = text.size ? 0 : 1;
    if (text.size)
        dbuf_putstr(&text, body.length > 1 && !memcmp(body.bytes, "#!", 2) ? ") {\n//" : ") {\n");
    dbuf_put(&text, (const uint8_t *)body.bytes, body.length);
    dbuf_put(&text, (const uint8_t *)parts[2], strlen(parts[2]) + 1);
    JSValue code = JS_EvalInternal(context, context->global_obj, (char *)text.buf, text.size - 1,
                                   filename, first_line, type | JS_EVAL_FLAG_COMPILE_ONLY, -1);
    dbuf_free(&text);
    return code;
}

JSValue compile_function(JSContext *context, const char *parameters, struct text body,
                         const char *filename)
{
    const char *const parts[] = {"(function (", parameters, "\n})"};
    return compile_wrapped(context, parts, body, filename, JS_EVAL_TYPE_GLOBAL);
}

JSValue compile_module(JSContext *context, struct text body, const char *filename)
{
    const char *const parts[] = {"", "", ""};
    return compile_wrapped(context, parts, body, filename, JS_EVAL_TYPE_MODULE);
}

enum module_state module_get_state(const JSModuleDef *module)
{
    if (module->eval_has_exception)
        return MODULE_FAILED;
    return module->status < JS_MODULE_STATUS_LINKED        ? MODULE_NEW
           : module->status == JS_MODULE_STATUS_LINKED     ? MODULE_LINKED
           : module->status == JS_MODULE_STATUS_EVALUATING ? MODULE_EVALUATING
                                                           : MODULE_EVALUATED;
}

JSValueConst module_get_error(const JSModuleDef *module)
{
    return module->eval_exception;
}

bool module_has_top_level_await(const JSModuleDef *module)
{
    return module->has_tla;
}

static JSObject *get_object(JSValueConst value)
{
    return JS_IsObject(value) ? JS_VALUE_GET_OBJ(value) : NULL;
}

JSValue new_object_from_template(JSContext *context, JSValueConst template_object, JSClassID class)
{
    JSObject *original = get_object(template_object);
    JSShape *shape = original ? original->shape : NULL;
    bool is_usable = shape && shape->is_hashed; /* no other shape can be shared */
    for (int i = 0; is_usable && i < shape->prop_count; i++)
        is_usable = (get_shape_prop(shape)[i].flags & JS_PROP_TMASK) == JS_PROP_NORMAL;
    if (!is_usable)
        return JS_ThrowTypeError(context, "the model is not a plain object");
    for (int i = 0; i < shape->prop_count; i++)
        js_dup(original->prop[i].u.value);
    return JS_NewObjectFromShape(context, js_dup_shape(shape), class, original->prop);
}

static JSFunctionBytecode *get_bytecode(struct code_position position)
{
    return position.function->u.func.function_bytecode;
}

static struct code_position make_user_position(JSValueConst value, const uint8_t *pc)
{
    struct code_position position = {get_object(value), pc};
    bool is_user_code = position.function && js_class_has_bytecode(position.function->class_id) &&
                        get_bytecode(position)->filename != JS_ATOM_NULL;
    return is_user_code ? position : (struct code_position){};
}

struct code_position get_function_position(JSValueConst function)
{
    while (JS_GetClassID(function) == JS_CLASS_BOUND_FUNCTION)
        function = get_object(function)->u.bound_function->func_obj;
    return make_user_position(function, NULL);
}

static struct code_position get_frame_position(const JSStackFrame *frame)
{
    return make_user_position(frame->cur_func, frame->cur_pc);
}

/* Returns the position of the next frame in user code, and advances `*frame` past it. */
static struct code_position next_user_frame(const JSStackFrame **frame)
{
    struct code_position position = {};
    for (; *frame && !position.function; *frame = (*frame)->prev_frame)
        position = get_frame_position(*frame);
    return position;
}

struct code_position get_caller_position(JSContext *context)
{
    const JSStackFrame *frame = context->rt->current_stack_frame;
    return next_user_frame(&frame);
}

const void *code_position_get_key(struct code_position position)
{
    return position.pc ? (const void *)position.pc : get_bytecode(position);
}

void code_position_pin(struct code_position position)
{
    js_dup(JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, get_bytecode(position)));
}

/* Returns undefined for a missing property, and for an accessor, which must not be called. */
static JSValueConst get_own_data_property(JSObject *object, JSAtom key)
{
    JSProperty *property;
    JSShapeProperty *shape = find_own_property(&property, object, key);
    return shape && (shape->flags & JS_PROP_TMASK) == JS_PROP_NORMAL ? property->u.value
                                                                     : JS_UNDEFINED;
}

/* Returns false if `c` could end a JSON string, control a terminal or reorder a line. */
static bool is_safe_character(uint32_t c)
{
    if (c < 0xa0)
        return c >= ' ' && c < 0x7f && c != '"' && c != '\\';
    return !is_surrogate(c) && c != 0x61c && (c < 0x200e || c > 0x2069);
}

void sanitize_name(char name[FILE_NAME_SIZE])
{
    for (uint8_t *cursor = (uint8_t *)name, *next; *cursor; cursor = next) {
        uint32_t c = utf8_decode(cursor, (const uint8_t **)&next);
        if (!is_safe_character(c) || c == 0xfffd)
            memset(cursor, '?', (size_t)(next - cursor));
    }
}

static void copy_sanitized_name(char *out, size_t size, JSString *name)
{
    size_t length = 0;
    for (int i = 0; i < (int)name->len && length + UTF8_CHAR_LEN_MAX < size;) {
        uint32_t c = (uint32_t)string_getc(name, &i);
        length += utf8_encode((uint8_t *)out + length, is_safe_character(c) ? c : '?');
    }
    out[length] = '\0';
}

void code_position_resolve(JSContext *context, struct code_position position,
                           struct source_location *location)
{
    JSFunctionBytecode *code = get_bytecode(position);
    int line = code->line_num;
    int column = code->col_num;
    if (position.pc && position.pc > code->byte_code_buf && code->pc2line_buf)
        line = find_line_num(context, code, (uint32_t)(position.pc - code->byte_code_buf - 1),
                             &column);
    location->line = line > 0 ? (uint32_t)line : 1;
    location->column = line > 0 && column > 0 ? (uint32_t)column : 1;
    *location->file = *location->function = '\0';
    if (!__JS_AtomIsTaggedInt(code->filename))
        copy_sanitized_name(location->file, sizeof location->file,
                            context->rt->atom_array[code->filename]);
    JSValueConst name = get_own_data_property(position.function, JS_ATOM_name);
    if (JS_VALUE_GET_TAG(name) == JS_TAG_STRING)
        copy_sanitized_name(location->function, sizeof location->function,
                            JS_VALUE_GET_STRING(name));
}

static size_t write_frame(JSContext *context, struct code_position position, char out[FRAME_SIZE])
{
    struct source_location location;
    code_position_resolve(context, position, &location);
    bool is_named = *location.function;
    return (size_t)snprintf(out, FRAME_SIZE, "%s%s%s:%u:%u%s", location.function,
                            is_named ? " (" : "", location.file, location.line, location.column,
                            is_named ? ")" : "");
}

const void *write_call_stack(JSContext *context, char *out, size_t size)
{
    const JSStackFrame *frame = context->rt->current_stack_frame;
    struct code_position position = next_user_frame(&frame);
    const void *innermost = position.function ? get_bytecode(position) : NULL;
    size_t length = 0;
    for (int i = 0; i < MAX_STACK_FRAMES && position.function;
         i++, position = next_user_frame(&frame)) {
        char line[FRAME_SIZE];
        if (length + write_frame(context, position, line) + 2 > size)
            break;
        length += (size_t)sprintf(out + length, "%s%s", i ? "\n" : "", line);
    }
    out[length] = '\0';
    return innermost;
}

/* Returns whether `frame` is a constructor of one of the classes of `error`. A stack trace omits
 * those frames. */
static bool is_error_constructor_frame(const JSStackFrame *frame, JSObject *error)
{
    JSObject *function = frame->is_constructor ? get_object(frame->cur_func) : NULL;
    JSObject *prototype =
        function ? get_object(get_own_data_property(function, JS_ATOM_prototype)) : NULL;
    while (error && error != prototype)
        error = error->shape->proto;
    return error != NULL;
}

static const JSStackFrame *find_first_frame(JSContext *context, JSObject *error,
                                            JSValueConst filter)
{
    const JSStackFrame *frame = context->rt->current_stack_frame;
    if (!JS_IsFunction(context, filter)) {
        while (frame && is_error_constructor_frame(frame, error))
            frame = frame->prev_frame;
        return frame;
    }
    while (frame && get_object(frame->cur_func) != get_object(filter))
        frame = frame->prev_frame;
    return frame ? frame->prev_frame : NULL;
}

enum { STACK, IS_FINAL };

/* The getter and setter of `stack`. As in V8, the first line is formatted on the first read, so it
 * has the name that a constructor has assigned in the meantime. */
static JSValue access_stack(JSContext *context, JSValueConst error, int count,
                            JSValueConst *arguments, int, JSValueConst *data)
{
    if (!count && JS_VALUE_GET_BOOL(data[IS_FINAL]))
        return js_dup(data[STACK]);
    JSValue stack = count ? js_dup(arguments[0]) : js_error_toString(context, error, 0, NULL);
    if (!count && !JS_IsException(stack))
        stack = JS_ConcatString(context, stack, js_dup(data[STACK]));
    if (JS_IsException(stack))
        return stack;
    data[IS_FINAL] = JS_TRUE;
    set_value(context, &data[STACK], js_dup(stack));
    return stack;
}

static void append_frame(JSContext *context, StringBuffer *text, const char *frame)
{
    string_buffer_puts8(text, "\n    at ");
    string_buffer_concat_value_free(text, JS_NewString(context, frame));
}

/* Replaces the engine's function of this name, and formats `stack` as V8 does. */
static void build_backtrace(JSContext *context, JSValueConst error, JSValueConst filter,
                            const char *filename, int line, int column, int flags)
{
    if (!needs_backtrace(error) && !(flags & JS_BACKTRACE_FLAG_FILTER_FUNC))
        return;
    if (JS_IsFunction(context, context->error_prepare_stack)) {
        build_call_sites(context, error, filter, filename, line, column, flags);
        return;
    }
    StringBuffer text;
    char frame_text[FRAME_SIZE];
    string_buffer_init(context, &text, 0);
    if (filename) { /* of a syntax error */
        (void)snprintf(frame_text, sizeof frame_text, "%.*s:%d:%d", FILE_NAME_SIZE, filename, line,
                       column);
        append_frame(context, &text, frame_text);
    }
    const JSStackFrame *frame = find_first_frame(context, get_object(error), filter);
    double limit = 0;
    if (JS_IsNumber(context->error_stack_trace_limit))
        (void)JS_ToFloat64(context, &limit, context->error_stack_trace_limit);
    struct code_position position = next_user_frame(&frame);
    for (int i = 0; i < limit && position.function; i++, position = next_user_frame(&frame)) {
        write_frame(context, position, frame_text);
        append_frame(context, &text, frame_text);
    }
    JSValue data[] = {[STACK] = string_buffer_end(&text), [IS_FINAL] = JS_FALSE};
    JSValue access = JS_NewCFunctionData(context, access_stack, 0, 0, COUNT_OF(data), data);
    JS_FreeValue(context, data[STACK]);
    JS_DefinePropertyGetSet(context, error, JS_ATOM_stack, access, js_dup(access),
                            JS_PROP_CONFIGURABLE);
}

/* Classifies a reaction handler that the engine itself has created. */
static enum microtask_kind classify_native_handler(const JSCFunctionDataRecord *handler,
                                                   struct code_position *position)
{
    if (handler->func == js_promise_then_finally_func) {
        *position = get_function_position(handler->data[1]);
        return MICROTASK_FINALLY;
    }
    if (handler->func == js_async_generator_resolve_function) {
        const JSAsyncGeneratorData *generator =
            get_object(handler->data[0])->u.async_generator_data;
        if (generator->state == JS_ASYNC_GENERATOR_STATE_EXECUTING)
            *position = get_frame_position(&generator->func_state.frame);
        return MICROTASK_AWAIT;
    }
    if (handler->func == js_promise_finally_value_thunk ||
        handler->func == js_promise_finally_thrower)
        return MICROTASK_AFTER_FINALLY;
    return handler->func == js_promise_all_resolve_element ? MICROTASK_COMBINATOR : MICROTASK_OTHER;
}

static enum microtask_kind classify_reaction(JSValueConst handler, bool is_rejection,
                                             struct code_position *position)
{
    switch (JS_GetClassID(handler)) {
    case JS_INVALID_CLASS_ID:
        return MICROTASK_PASS_THROUGH;
    case JS_CLASS_ASYNC_FUNCTION_RESOLVE:
    case JS_CLASS_ASYNC_FUNCTION_REJECT:
        *position =
            get_frame_position(&get_object(handler)->u.async_function_data->func_state.frame);
        return MICROTASK_AWAIT;
    case JS_CLASS_PROMISE_RESOLVE_FUNCTION:
    case JS_CLASS_PROMISE_REJECT_FUNCTION:
        return MICROTASK_RESOLVE;
    case JS_CLASS_C_FUNCTION_DATA:
        return classify_native_handler(get_object(handler)->u.c_function_data_record, position);
    default:
        *position = get_function_position(handler);
        return is_rejection ? MICROTASK_CATCH : MICROTASK_THEN;
    }
}

enum microtask_kind classify_last_job(JSContext *context, struct code_position *position)
{
    const JSJobEntry *job = list_entry(context->rt->job_list.prev, JSJobEntry, link);
    *position = (struct code_position){};
    if (job->job_func == promise_reaction_job)
        return classify_reaction(job->argv[2], JS_VALUE_GET_BOOL(job->argv[3]), position);
    if (job->job_func == js_promise_resolve_thenable_job) {
        *position = get_function_position(job->argv[2]);
        return MICROTASK_THENABLE;
    }
    if (job->job_func == js_microtask_job) {
        *position = get_function_position(job->argv[0]);
        return MICROTASK_QUEUED;
    }
    return job->job_func == js_dynamic_import_job ? MICROTASK_IMPORT : MICROTASK_OTHER;
}

JSValue preview_iterator(JSContext *context, JSValueConst iterator, bool *are_entries)
{
    JSClassID class = JS_GetClassID(iterator);
    if (class != JS_CLASS_MAP_ITERATOR && class != JS_CLASS_SET_ITERATOR)
        return JS_UNDEFINED;
    const JSMapIteratorData *state = get_object(iterator)->u.map_iterator_data;
    JSValue items = JS_NewArray(context);
    *are_entries = state->kind == JS_ITERATOR_KIND_KEY_AND_VALUE;
    if (JS_IsUndefined(state->obj))
        return items;
    struct list_head *end = &get_object(state->obj)->u.map_state->records;
    uint32_t count = 0;
    for (struct list_head *link = (state->cur_record ? &state->cur_record->link : end)->next;
         link != end; link = link->next) {
        const JSMapRecord *record = list_entry(link, JSMapRecord, link);
        JSValueConst pair[] = {record->key,
                               class == JS_CLASS_MAP_ITERATOR ? record->value : record->key};
        if (!record->empty)
            JS_DefinePropertyValueUint32(context, items, count++,
                                         *are_entries
                                             ? js_create_array(context, 2, pair)
                                             : js_dup(pair[state->kind == JS_ITERATOR_KIND_VALUE]),
                                         JS_PROP_C_W_E);
    }
    return items;
}

JSValue list_named_keys(JSContext *context, JSValueConst object)
{
    JSValue keys = JS_NewArray(context);
    JSShape *shape = get_object(object)->shape;
    uint32_t count = 0;
    for (int are_symbols = 0; are_symbols < 2; are_symbols++) {
        JSAtomKindEnum kind = are_symbols ? JS_ATOM_KIND_SYMBOL : JS_ATOM_KIND_STRING;
        for (int i = 0; i < shape->prop_count; i++) {
            JSAtom key = get_shape_prop(shape)[i].atom;
            uint32_t index;
            if (key != JS_ATOM_NULL && JS_AtomGetKind(context, key) == kind &&
                !JS_AtomIsArrayIndex(context, &index, key))
                JS_DefinePropertyValueUint32(context, keys, count++, JS_AtomToValue(context, key),
                                             JS_PROP_C_W_E);
        }
    }
    return keys;
}

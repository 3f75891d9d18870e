/* The functions that built-in modules call through `host`. runtime/host.d.ts documents them.
 *
 * Each runs in the critical section. It receives at least as many arguments as its signature lists,
 * with those types. Any call into the engine may terminate the script, and then does not return. */
#pragma once

#include "api/script/engine/taint.h"
#include "api/script/instance/script.h"

typedef JSValue host_call(JSContext *context, JSValueConst *arguments);

struct host_function {
    const char *name;
    /* A letter for each argument: s string, n number, b boolean, f function, o object,
     * u Uint8Array, t task, m module, * anything. */
    const char *signature;
    host_call *call;
};

/* Each table ends with an empty row. */
extern const struct host_function task_functions[], process_functions[], value_functions[],
    module_functions[], file_functions[], request_functions[], crypto_functions[],
    clock_functions[];

static inline double unwrap_number(JSValueConst number)
{
    report_if_tainted(number);
    return JS_VALUE_GET_TAG(number) == JS_TAG_INT ? JS_VALUE_GET_INT(number)
                                                  : JS_VALUE_GET_FLOAT64(number);
}

/* Returns `string` as valid, NUL-terminated UTF-8 in the engine's heap. Free it with free_text. */
struct text copy_utf8(JSContext *context, JSValueConst string);

static inline void free_text(JSContext *context, struct text text)
{
    js_free(context, (char *)text.bytes);
}

/* Returns the bytes of a Uint8Array, which stay valid until JavaScript next runs. They are empty if
 * `array` is detached. */
struct text get_array_bytes(JSContext *context, JSValueConst array);

/* Decodes `bytes` as UTF-8, and replaces each malformed sequence with U+FFFD. */
JSValue new_string_from_utf8(JSContext *context, struct text bytes);

/* Registers a class while a heap is set up. `*id` must initially be 0. All heaps register their
 * classes in the same order, so it is then valid in every engine. */
void register_class(JSContext *context, JSClassID *id, const JSClassDef *definition);

/* UTF-8 conversion, and the introspection that `util.inspect` needs. */
#include <unistr.h>

#include "api/script/bindings/host.h"

#define REPLACEMENT "\ufffd"

struct text copy_utf8(JSContext *context, JSValueConst string)
{
    size_t length = 0;
    const char *bytes = JS_ToCStringLen(context, &length, string);
    char *copy = js_malloc(context, length + 1);
    *write_text(copy, (struct text){bytes, length}) = '\0';
    JS_FreeCString(context, bytes);
    /* The engine encodes a lone surrogate in three bytes, which is invalid UTF-8. */
    for (char *cursor = copy; (cursor = memchr(cursor, 0xed, length - (size_t)(cursor - copy)));
         cursor += 3) {
        if ((uint8_t)cursor[1] >= 0xa0)
            write_string(cursor, REPLACEMENT);
    }
    return (struct text){copy, length};
}

struct text get_array_bytes(JSContext *context, JSValueConst array)
{
    size_t size = 0;
    const char *bytes = (const char *)JS_GetUint8Array(context, &size, array);
    if (!bytes)
        JS_FreeValue(context, JS_GetException(context));
    return bytes ? (struct text){bytes, size} : text_from_string("");
}

/* Returns the number of bytes that one U+FFFD replaces: the longest prefix of a valid sequence, and
 * at least 1. */
static size_t get_malformed_length(const uint8_t *bytes, size_t remaining)
{
    size_t length = 1;
    ucs4_t ignored;
    while (length < remaining && u8_mbtoucr(&ignored, bytes, length + 1) == -2)
        length++;
    return length;
}

JSValue new_string_from_utf8(JSContext *context, struct text bytes)
{
    const uint8_t *cursor = (const uint8_t *)bytes.bytes;
    const uint8_t *end = cursor + bytes.length;
    const uint8_t *invalid = u8_check(cursor, bytes.length);
    if (!invalid)
        return JS_NewStringLen(context, bytes.bytes, bytes.length);
    char *repaired = js_malloc(context, bytes.length * strlen(REPLACEMENT));
    char *out = repaired;
    for (; invalid; invalid = u8_check(cursor, (size_t)(end - cursor))) {
        out = write_string(mempcpy(out, cursor, (size_t)(invalid - cursor)), REPLACEMENT);
        cursor = invalid + get_malformed_length(invalid, (size_t)(end - invalid));
        if (get_current_engine()->ticks)
            engine_poll_interrupt();
    }
    out = mempcpy(out, cursor, (size_t)(end - cursor));
    JSValue string = JS_NewStringLen(context, repaired, (size_t)(out - repaired));
    js_free(context, repaired);
    return string;
}

void register_class(JSContext *context, JSClassID *id, const JSClassDef *definition)
{
    JSClassID next = 0;
    JS_NewClassID(JS_GetRuntime(context), &next);
    if (!*id) /* scripts may be reading `*id` while a later snapshot is built */
        *id = next;
    JS_NewClass(JS_GetRuntime(context), next, definition);
}

static JSValue encode_utf8(JSContext *context, JSValueConst *arguments)
{
    struct text text = copy_utf8(context, arguments[0]);
    JSValue bytes = JS_NewUint8ArrayCopy(context, (const uint8_t *)text.bytes, text.length);
    free_text(context, text);
    return bytes;
}

static JSValue decode_utf8(JSContext *context, JSValueConst *arguments)
{
    return new_string_from_utf8(context, get_array_bytes(context, arguments[0]));
}

static JSValue new_pair(JSContext *context, JSValue first, JSValue second)
{
    return JS_NewArrayFrom(context, 2, (JSValue[]){first, second});
}

static JSValue get_class_name(JSContext *context, JSValueConst *arguments)
{
    JSAtom name = JS_GetClassName(JS_GetRuntime(context), JS_GetClassID(arguments[0]));
    JSValue string = JS_AtomToString(context, name);
    JS_FreeAtom(context, name);
    return string;
}

static JSValue get_promise_state(JSContext *context, JSValueConst *arguments)
{
    static const char *const names[] = {[JS_PROMISE_PENDING] = "pending",
                                        [JS_PROMISE_FULFILLED] = "fulfilled",
                                        [JS_PROMISE_REJECTED] = "rejected"};
    if (!JS_IsPromise(arguments[0]))
        return JS_ThrowTypeError(context, "not a promise");
    return new_pair(context, JS_NewString(context, names[JS_PromiseState(context, arguments[0])]),
                    JS_PromiseResult(context, arguments[0]));
}

static JSValue get_proxy_parts(JSContext *context, JSValueConst *arguments)
{
    if (!JS_IsProxy(arguments[0]))
        return JS_UNDEFINED;
    JSValue target = JS_GetProxyTarget(context, arguments[0]);
    if (!JS_IsException(target))
        return new_pair(context, target, JS_GetProxyHandler(context, arguments[0]));
    JS_FreeValue(context, JS_GetException(context));
    return new_pair(context, JS_NULL, JS_NULL);
}

static JSValue get_iterator_preview(JSContext *context, JSValueConst *arguments)
{
    bool are_entries = false;
    JSValue items = preview_iterator(context, arguments[0], &are_entries);
    return JS_IsUndefined(items) ? JS_ThrowTypeError(context, "not a Map's or a Set's iterator")
                                 : new_pair(context, items, JS_NewBool(context, are_entries));
}

static JSValue get_named_keys(JSContext *context, JSValueConst *arguments)
{
    return list_named_keys(context, arguments[0]);
}

const struct host_function value_functions[] = {
    {"encodeUtf8", "s", encode_utf8},     {"decodeUtf8", "u", decode_utf8},
    {"classOf", "o", get_class_name},     {"promiseState", "o", get_promise_state},
    {"proxyParts", "*", get_proxy_parts}, {"iteratorPreview", "o", get_iterator_preview},
    {"namedKeys", "o", get_named_keys},   {},
};

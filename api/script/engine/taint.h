/* Taint tracking for numbers, which tells whether a script depends on a clock reading.
 *
 * The engine ignores the upper 32 bits of a value's tag, and copies them with the value. They hold
 * the taint of a float or a short BigInt. Arithmetic passes the taints of its operands to its
 * result. Any other access to a tainted value calls `engine_thread.on_taint_use`. */
#pragma once

#include "api/script/engine/thread_state.h"

static_assert(sizeof((JSValue){}.tag) == sizeof(uint64_t));

/* Requires a number or a short BigInt. The tags of other types can be negative. */
static inline uint32_t get_taint(JSValueConst value)
{
    return (uint32_t)((uint64_t)value.tag >> 32);
}

/* Call it before reading the payload of a number. */
static inline void report_if_tainted(JSValueConst number)
{
    if (__builtin_expect(get_taint(number), 0))
        engine_thread.on_taint_use(get_taint(number));
}

/* Returns the untainted `value` with `taint`. Reports a use if its type cannot hold a taint. */
static inline JSValue add_taint(JSValue value, uint32_t taint)
{
    if (JS_VALUE_GET_TAG(value) == JS_TAG_INT)
        value = __JS_NewFloat64(JS_VALUE_GET_INT(value));
    if (value.tag == JS_TAG_FLOAT64 || value.tag == JS_TAG_SHORT_BIG_INT)
        value.tag |= (int64_t)((uint64_t)taint << 32);
    else if (taint)
        engine_thread.on_taint_use(taint);
    return value;
}

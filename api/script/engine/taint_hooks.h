/* The engine's side of taint.h. Include it before the engine's source.
 *
 * The engine reads the payload of a float or a short BigInt only through the macros that are
 * replaced here, so no use of a tainted value can go unreported. */
#pragma once

#include "api/script/engine/taint.h"

static inline double get_float_payload(JSValueConst value)
{
    report_if_tainted(value);
    return JS_VALUE_GET_FLOAT64(value);
}

static inline int32_t get_short_bigint_payload(JSValueConst value)
{
    report_if_tainted(value);
    return JS_VALUE_GET_SHORT_BIG_INT(value);
}

static inline bool is_tainted_number(JSValueConst value)
{
    return JS_VALUE_GET_TAG(value) == JS_TAG_FLOAT64 && get_taint(value);
}

/* For a binary operator on the two values below `stack_top`. If it cannot throw or call the script
 * whatever their payloads are, removes their taints and returns those. Otherwise returns 0. */
static inline uint32_t take_operand_taints(JSValue *stack_top, bool accepts_bigints)
{
    JSValue *left = &stack_top[-2];
    JSValue *right = &stack_top[-1];
    bool are_bigints = JS_VALUE_GET_TAG(*left) == JS_TAG_SHORT_BIG_INT &&
                       JS_VALUE_GET_TAG(*right) == JS_TAG_SHORT_BIG_INT;
    if (are_bigints ? !accepts_bigints : !JS_IsNumber(*left) || !JS_IsNumber(*right))
        return 0;
    uint32_t taint = get_taint(*left) | get_taint(*right);
    left->tag = JS_VALUE_GET_TAG(*left);
    right->tag = JS_VALUE_GET_TAG(*right);
    return taint;
}

/* The engine's source expands these, and is not held to this project's warnings. */
#pragma GCC system_header
#undef JS_VALUE_GET_FLOAT64
#define JS_VALUE_GET_FLOAT64(value) get_float_payload(value)
#undef JS_VALUE_GET_SHORT_BIG_INT
#define JS_VALUE_GET_SHORT_BIG_INT(value) get_short_bigint_payload(value)
/* Comparing whole tags keeps tainted operands out of the interpreter's fast paths. */
#undef JS_VALUE_IS_BOTH_FLOAT
#define JS_VALUE_IS_BOTH_FLOAT(left, right) \
    ((left).tag == JS_TAG_FLOAT64 && (right).tag == JS_TAG_FLOAT64)

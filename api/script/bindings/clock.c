#include "api/script/bindings/clock.h"

#include "api/io/backend.h"

static uint32_t get_reading_label(void)
{
    return get_caller_label(get_current_engine()->roots->context);
}

/* Requires the critical section. */
static struct clock_reading read_clock(enum clock_kind kind)
{
    struct execution *execution = get_current_script()->execution;
    return get_io_backend(execution)->read_clock(execution, kind, get_reading_label);
}

static JSValue read_milliseconds(JSContext *context, JSValueConst *)
{
    struct clock_reading reading = read_clock(MONOTONIC_CLOCK);
    return add_taint(JS_NewFloat64(context, (double)reading.ns / LS_NS_PER_MS), reading.taint);
}

static JSValue read_nanoseconds(JSContext *context, JSValueConst *)
{
    struct clock_reading reading = read_clock(MONOTONIC_CLOCK);
    return add_taint(JS_NewBigInt64(context, (int64_t)reading.ns), reading.taint);
}

JSValue read_date(void)
{
    bool was_critical = enter_critical_section();
    struct clock_reading reading = read_clock(WALL_CLOCK);
    leave_critical_section(was_critical);
    uint64_t ms = reading.ns / LS_NS_PER_MS;
    return add_taint(JS_NewFloat64(get_current_engine()->roots->context, (double)ms),
                     reading.taint);
}

void on_clock_value_used(uint32_t taint)
{
    bool was_critical = enter_critical_section();
    struct execution *execution = get_current_script()->execution;
    get_io_backend(execution)->use_readings(execution, taint);
    leave_critical_section(was_critical);
}

const struct host_function clock_functions[] = {
    {"now", "", read_milliseconds},
    {"nowNs", "", read_nanoseconds},
    {},
};

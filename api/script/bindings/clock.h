/* A script's clocks. A reading may be tainted: see engine/taint.h. */
#pragma once

#include "api/script/bindings/host.h"

/* These two are for a script's `struct engine_callbacks`. */
JSValue read_date(void);
void on_clock_value_used(uint32_t taint);

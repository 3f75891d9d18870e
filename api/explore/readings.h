/* The clock readings of a simulation run.
 *
 * A reading becomes a decision of the path only when the program first uses its value. Until then
 * no other value could have changed the run, so an unused reading adds no branches. */
#pragma once

#include "api/io/backend.h"

/* These implement `read_clock` and `use_readings` of a simulation run's `struct io_backend`. */
struct clock_reading readings_read_clock(struct execution *execution, enum clock_kind kind,
                                         uint32_t (*get_label)(void));
void readings_mark_used(struct execution *execution, uint32_t taint);

#pragma once

#include <stdint.h>

/* Any thread. Returns the offset to add to a loop's clock to get Unix time. */
uint64_t get_unix_offset_ns(void);

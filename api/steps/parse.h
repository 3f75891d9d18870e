#pragma once

#include <cJSON.h>

#include "api/job/request_error.h"

/* cJSON would truncate a string at \u0000, so this byte replaces it in the tree. It never occurs in
 * valid UTF-8. */
#define NUL_PLACEHOLDER '\xff'

/* Makes cJSON allocate from the arena of parse_json. Call it once, before any thread parses. */
void install_json_allocator(void);

/* Parses `body` into `arena`. Returns NULL and sets `error` if it is not standard JSON, and on
 * allocation failure. */
const cJSON *parse_json(ls_arena *arena, struct text body, bool *has_nul,
                        struct request_error *error);

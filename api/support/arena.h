#pragma once

#include <loopscope/arena.h>

#include "api/support/text.h"

/* Returns a NUL-terminated copy of `text`, or NULL on allocation failure. */
char *arena_copy_text(ls_arena *arena, struct text text);

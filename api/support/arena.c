#include "api/support/arena.h"

#include "api/support/buffer.h"

char *arena_copy_text(ls_arena *arena, struct text text)
{
    char *copy = ls_arena_alloc(arena, text.length + 1);
    if (copy)
        *write_text(copy, text) = '\0';
    return copy;
}

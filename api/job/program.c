#include "api/job/program.h"

struct program *program_retain(struct program *program)
{
    atomic_fetch_add_explicit(&program->ref_count, 1, memory_order_relaxed);
    return program;
}

void program_release(struct program *program, ls_loop *loop)
{
    if (atomic_fetch_sub_explicit(&program->ref_count, 1, memory_order_acq_rel) > 1)
        return;
    if (program->language->free)
        program->language->free(program, loop);
    program->arena.loop = loop;
    ls_arena_free(&program->arena);
}

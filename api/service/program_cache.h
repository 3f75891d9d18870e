/* Caches the programs that one loop has recently received more than once, so that a load test does
 * not recompile its job for each request. Compilation is a third of the cost of a short script, and
 * over half of the cost of a long JSON job. */
#pragma once

#include "api/job/runner.h"
#include "api/job/source.h"

enum { PROGRAM_CACHE_CAPACITY = 16 };

/* A zero-initialized cache is empty and ready for use. */
struct program_cache {
    struct cached_program {
        uint64_t hash;
        struct program *program; /* NULL until the same source is received again */
        bool was_used;           /* since the last sweep */
    } slots[PROGRAM_CACHE_CAPACITY];
    ls_task sweep_task;
};

/* Like compile_program, but returns a cached program if `source` has one. Call it on the loop of
 * `runner`. */
struct program *program_cache_compile(struct program_cache *cache, struct runner *runner,
                                      const struct source *source, struct request_error *error);

void program_cache_free(struct program_cache *cache, ls_loop *loop);

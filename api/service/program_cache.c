#include "api/service/program_cache.h"

#include "api/job/memory.h"
#include "api/service/languages.h"

enum { SWEEP_INTERVAL_MS = 1000, MAX_CACHED_BODY_BYTES = 128 * 1024 };

static void clear_slot(struct cached_program *slot, ls_loop *loop)
{
    if (slot->program)
        program_release(slot->program, loop);
    *slot = (struct cached_program){};
}

static void evict_unused_programs(ls_task *task)
{
    struct program_cache *cache = LS_OWNER(task, struct program_cache, sweep_task);
    for (struct cached_program *slot = cache->slots; slot < cache->slots + PROGRAM_CACHE_CAPACITY;
         slot++) {
        if (!slot->was_used || ls_set_alarm(task, SWEEP_INTERVAL_MS))
            clear_slot(slot, ls_scope_loop(task->scope));
        slot->was_used = false;
    }
}

/* Returns false on allocation failure. */
static bool schedule_sweep(struct program_cache *cache, ls_loop *loop)
{
    if (!cache->sweep_task.scope)
        ls_task_init(&cache->sweep_task, ls_loop_scope(loop), evict_unused_programs);
    return ls_task_is_scheduled(&cache->sweep_task) ||
           ls_set_alarm(&cache->sweep_task, SWEEP_INTERVAL_MS) == 0;
}

struct program *program_cache_compile(struct program_cache *cache, struct runner *runner,
                                      const struct source *source, struct request_error *error)
{
    ls_loop *loop = runner->loop;
    if (source->is_for_export || source->body.length > MAX_CACHED_BODY_BYTES)
        return compile_program(loop, source, runner->policy, error);
    uint64_t hash = text_hash(source->body, text_hash(source->content_type, source->type));
    struct cached_program *slot = &cache->slots[hash % PROGRAM_CACHE_CAPACITY];
    slot->was_used = true;
    if (slot->program && slot->hash == hash && text_equals(slot->program->text, source->body))
        return program_retain(slot->program);
    bool should_cache =
        slot->hash == hash && memory_can_cache(runner, 0) && schedule_sweep(cache, loop);
    clear_slot(slot, loop);
    struct source source_copy = *source;
    source_copy.is_reused |= should_cache;
    struct program *program = compile_program(loop, &source_copy, runner->policy, error);
    /* Memory usage now includes the program, so the limit is checked again. */
    should_cache = should_cache && program && memory_can_cache(runner, 0);
    *slot = (struct cached_program){hash, should_cache ? program_retain(program) : NULL, true};
    return program;
}

void program_cache_free(struct program_cache *cache, ls_loop *loop)
{
    if (cache->sweep_task.scope)
        ls_cancel(&cache->sweep_task);
    for (size_t i = 0; i < PROGRAM_CACHE_CAPACITY; i++)
        clear_slot(&cache->slots[i], loop);
}

#include "api/script/language.h"

#include <malloc.h>
#include <stdlib.h>

#include "api/job/memory.h"
#include "api/script/bindings/clock.h"
#include "api/script/bindings/modules.h"
#include "api/script/compile.h"
#include "api/script/heap_snapshot.h"
#include "api/script/instance/rejections.h"
#include "api/script/microtasks.h"
#include "api/script/shutdown.h"

/* Requires an engine that started from the program's own snapshot. */
static JSValue run_prepared_main(JSContext *context, void *)
{
    return start_main(context, get_current_engine()->roots->main);
}

static JSValue prepare_and_run_main(JSContext *context, void *data)
{
    const struct script_program *program = data;
    JSValue code = program->bytecode.bytes ? read_bytecode(context, program->bytecode)
                                           : get_current_engine()->roots->main;
    return start_main(context, prepare_main(context, code, program->path));
}

static struct script *new_script(struct execution *execution)
{
    const struct script_program *program =
        (const struct script_program *)execution->instance->program;
    char *error_stack = execution_alloc(execution, STACK_SIZE);
    struct script *script = error_stack ? ls_scope_alloc(execution->scope, sizeof *script) : NULL;
    if (!script)
        return NULL;
    *error_stack = '\0';
    *script = (struct script){execution, .error_stack = error_stack};
    execution->instance->state = script;
    execution->result->error_stack = error_stack;
    ls_list_init(&script->resources);
    rejections_open(&script->rejections, execution->scope);
    shutdown_init(script);
    return location_resolver_open(&script->resolver, execution, program->file) ? script : NULL;
}

static void start_script(struct execution *execution)
{
    static const struct engine_callbacks callbacks = {
        script_should_stop, script_on_stop, on_microtask_queued, read_date, on_clock_value_used};
    struct script_program *program = (struct script_program *)execution->instance->program;
    struct script *script = new_script(execution);
    struct engine *cached_engine = script ? program->cached_engine : NULL;
    if (cached_engine) {
        program->cached_engine = NULL;
        heap_transfer(&cached_engine->heap, execution->loop, execution->account);
    }
    const struct heap_snapshot *program_snapshot = program->snapshot;
    if (script)
        script->engine = cached_engine
                             ? cached_engine
                             : engine_new(program_snapshot ? program_snapshot : get_base_snapshot(),
                                          execution->loop, execution->account);
    if (!script || !script->engine) {
        ls_scope_stop(execution->scope, LS_STOP_MEMORY, NULL);
        return;
    }
    script->engine->callbacks = &callbacks;
    script->engine->data = script;
    script_call(script, NULL, NULL, program_snapshot ? run_prepared_main : prepare_and_run_main,
                program);
}

/* Builds the program's snapshot once the accumulated `load_cost` reaches the cost of building it.
 * One unit of cost is the time to read a short script's bytecode. */
static void maybe_build_snapshot(const struct script *script)
{
    enum { MODULE_COST = 16, SNAPSHOT_COST = 256, SNAPSHOT_BYTES = 1024 * 1024 };
    struct execution *execution = script->execution;
    struct script_program *program = (struct script_program *)execution->instance->program;
    unsigned cost = 1 + (unsigned)(program->bytecode.length / 2048 +
                                   script->loaded_modules.count * MODULE_COST);
    if (!program->bytecode.bytes || program->has_attempted_snapshot ||
        atomic_fetch_add(&program->load_cost, cost) < SNAPSHOT_COST ||
        !memory_can_cache(execution->runner, SNAPSHOT_BYTES) ||
        atomic_exchange(&program->has_attempted_snapshot, true))
        return;
    struct heap_snapshot *snapshot = build_program_snapshot(script);
    program->program.cached_bytes = malloc_usable_size(snapshot);
    ls_memory_update_usage(execution->loop, program->program.cached_bytes, 0);
    program->snapshot = snapshot;
}

static void end_instance(struct instance *instance)
{
    struct script *script = instance->state;
    if (!script)
        return;
    while (!ls_list_is_empty(&script->resources))
        resource_release(LS_OWNER(script->resources.next, struct resource, link));
    if (script->engine)
        engine_free(script->engine);
    maybe_build_snapshot(script);
    location_resolver_close(&script->resolver);
    rejections_close(&script->rejections);
}

static void free_program(struct program *program, ls_loop *loop)
{
    struct engine *cached_engine = ((struct script_program *)program)->cached_engine;
    ls_free(loop, ((struct script_program *)program)->snapshot);
    if (cached_engine) {
        cached_engine->heap.loop = loop;
        engine_free(cached_engine);
    }
}

static char *write_location(char *out, const struct source_locations *locations, uint32_t label)
{
    return script_write_location(out, locations, label,
                                 ((const struct script_program *)locations->program)->file.name);
}

static void export_source(struct buffer *out, const struct program *program,
                          const struct settings *, int64_t)
{
    append_text(out, program->text);
}

struct program *scripts_compile(ls_loop *loop, const struct source *source,
                                const struct policy *policy, struct request_error *error)
{
    static const struct language language = {"javascript",  "text/javascript; charset=utf-8",
                                             start_script,  write_location,
                                             export_source, script_get_excerpt,
                                             end_instance,  free_program};
    struct script_program *program = compile_script(loop, source, policy, error);
    if (!program)
        return NULL;
    program->program.language = &language;
    return &program->program;
}

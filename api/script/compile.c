#include "api/script/compile.h"

#include <stdlib.h>

#include "api/script/bindings/modules.h"
#include "api/script/heap_snapshot.h"
#include "api/script/syntax_errors.h"
#include "api/support/path.h"

/* Compilation precedes the job, so it can be neither attributed nor cancelled. A megabyte of source
 * takes a tenth of this limit. */
enum { MAX_COMPILE_MS = 1000 };

struct compilation {
    const struct source *source;
    struct script_program *program;
    ls_loop *loop;
    uint64_t limit_ns, cpu_at_start_ns;
    enum { VALID, INVALID, LINE_BREAKS_STRIPPED } status;
    struct syntax_error syntax_error;
};

static bool has_timed_out(struct engine *engine, unsigned ticks)
{
    struct compilation *compilation = engine->data;
    uint64_t cpu_ns = ticks ? ls_read_cpu_clock(compilation->loop) : 0;
    if (!compilation->cpu_at_start_ns)
        compilation->cpu_at_start_ns = cpu_ns;
    return ticks && cpu_ns - compilation->cpu_at_start_ns > compilation->limit_ns;
}

/* Clears the pending exception and stores it in `syntax_error`. The first frame of its stack has
 * the source location. */
static void take_syntax_error(JSContext *context, struct syntax_error *syntax_error)
{
    JSValue error = JS_GetException(context);
    struct text message = copy_utf8(context, JS_GetPropertyStr(context, error, "message"));
    struct text stack = copy_utf8(context, JS_GetPropertyStr(context, error, "stack"));
    *syntax_error = (struct syntax_error){.line = 1, .column = 1};
    message.length =
        (size_t)text_get_truncated_length(message.bytes, sizeof syntax_error->message - 1);
    write_text(syntax_error->message, message);
    const char *frame = strstr(stack.bytes + message.length, "\n    at ");
    const char *column = frame ? strrchr(frame, ':') : NULL;
    const char *line = column ? memrchr(frame, ':', (size_t)(column - frame)) : NULL;
    if (line) {
        syntax_error->line = (uint32_t)strtoul(line + 1, NULL, 10);
        syntax_error->column = (uint32_t)strtoul(column + 1, NULL, 10);
    }
}

static bool try_compile(JSContext *context, const struct script_program *program, struct text text,
                        bool is_module, struct syntax_error *syntax_error)
{
    JSValue code = compile_source(context, text, program->file.name, is_module);
    if (JS_IsException(code))
        take_syntax_error(context, syntax_error);
    else
        get_current_engine()->roots->main = code;
    return !JS_IsException(code);
}

static bool is_later(const struct syntax_error *a, const struct syntax_error *b)
{
    return a->line != b->line ? a->line > b->line : a->column > b->column;
}

/* Returns whether the text ends inside a line comment. It appends a character that is valid only in
 * a comment, and checks that the result of compiling is unchanged. */
static bool ends_in_comment(JSContext *context, const struct compilation *compilation,
                            bool is_valid)
{
    const struct script_program *program = compilation->program;
    struct text text = program->program.text;
    if (!memmem(text.bytes, text.length, "//", 2) && !text_skip_prefix(&text, "#!"))
        return false;
    text = program->program.text;
    char *extended = js_malloc(context, text.length + 2);
    write_string(write_text(extended, text), " \x01");
    JSValue main = get_current_engine()->roots->main;
    struct syntax_error syntax_error;
    bool is_same = try_compile(context, program, (struct text){extended, text.length + 2},
                               program->is_module, &syntax_error)
                       ? is_valid
                       : !is_valid && syntax_error.line > 1;
    get_current_engine()->roots->main = main;
    return is_same;
}

static void validate_syntax(JSContext *context, void *data)
{
    struct compilation *compilation = data;
    struct script_program *program = compilation->program;
    enum source_type type = compilation->source->type;
    program->is_module = type == TYPE_MODULE;
    bool is_valid = try_compile(context, program, program->program.text, program->is_module,
                                &compilation->syntax_error);
    if (!is_valid && type != TYPE_MODULE) {
        /* If both parses fail, the later error is the relevant one. The exception is an extra
         * closing brace: it silently closes the CommonJS wrapper, so only the module parse locates
         * it. */
        struct syntax_error syntax_error;
        bool is_module = try_compile(context, program, program->program.text, true, &syntax_error);
        is_valid = program->is_module = is_module && type == TYPE_UNSPECIFIED;
        if (!is_module &&
            (strstr(syntax_error.message, "'}'") ||
             (type == TYPE_UNSPECIFIED && is_later(&syntax_error, &compilation->syntax_error))))
            compilation->syntax_error = syntax_error;
    }
    compilation->status = is_valid ? VALID : INVALID;
    if (may_have_stripped_line_breaks(compilation->source) &&
        ends_in_comment(context, compilation, is_valid))
        compilation->status = LINE_BREAKS_STRIPPED;
}

static void store_bytecode(JSContext *context, void *data)
{
    struct script_program *program = data;
    size_t size = 0;
    const char *bytes = (char *)JS_WriteObject(context, &size, get_current_engine()->roots->main,
                                               JS_WRITE_OBJ_BYTECODE);
    enter_critical_section();
    if (bytes)
        program->bytecode = (struct text){
            arena_copy_text(&program->program.arena, (struct text){bytes, size}), size};
}

/* Serializes the program to bytecode, and frees the engine that compiled it. */
static bool make_reusable(struct script_program *program, struct request_error *error)
{
    program->cached_engine->callbacks = NULL;
    engine_run(program->cached_engine, store_bytecode, program);
    program->program.arena.exceeded_quota |= program->cached_engine->heap.exceeded_quota;
    engine_free(program->cached_engine);
    program->cached_engine = NULL;
    return (program->bytecode.bytes &&
            source_file_index_lines(&program->file, &program->program.arena)) ||
           reject_arena_failure(error, &program->program.arena);
}

static bool compile_in_engine(struct compilation *compilation, struct request_error *error)
{
    static const struct engine_callbacks callbacks = {.should_stop = has_timed_out};
    struct script_program *program = compilation->program;
    const struct source *source = compilation->source;
    const struct heap_snapshot *snapshot = NULL;
    struct engine *engine = NULL;
    if (source->is_only_source && !source->is_reused) {
        engine = build_standalone_engine(compilation->loop, &program->cached_engine_account);
    } else {
        snapshot = get_base_snapshot();
        engine = snapshot ? engine_new(snapshot, compilation->loop, &program->cached_engine_account)
                          : NULL;
    }
    if (!engine) {
        program->program.arena.exceeded_quota =
            snapshot && !ls_memory_is_within_quota(compilation->loop, 0, snapshot->size);
        return reject_arena_failure(error, &program->program.arena);
    }
    program->cached_engine = engine;
    engine->callbacks = &callbacks;
    engine->data = compilation;
    switch (engine_run(engine, validate_syntax, compilation)) {
    case ENGINE_OUT_OF_MEMORY:
        program->program.arena.exceeded_quota = engine->heap.exceeded_quota;
        return reject_arena_failure(error, &program->program.arena);
    case ENGINE_STOPPED:
        return reject_request(error, 413,
                              "The script takes over %u ms to compile. The limit is the least of "
                              "%d ms, deadline_ms and --max-block-ms.",
                              (unsigned)(compilation->limit_ns / LS_NS_PER_MS), MAX_COMPILE_MS);
    default:
        break;
    }
    if (compilation->status == VALID)
        return !source->is_reused || make_reusable(program, error);
    if (compilation->status == LINE_BREAKS_STRIPPED)
        return reject_stripped_line_breaks(error);
    reject_syntax_error(error, program->program.text, &compilation->syntax_error);
    if (may_have_stripped_line_breaks(source))
        append_error_hint(
            error,
            "If it was sent with curl -d @FILE, which drops line breaks, use --data-binary.");
    return false;
}

/* Returns NULL on allocation failure. */
static struct script_program *new_program(ls_arena *arena, const struct source *source,
                                          const struct policy *policy)
{
    const char *path = source->filename ? source->filename : "/main.js";
    const char *relative = path_strip_directory(policy_get_working_directory(policy), path);
    const char *name = relative ? relative : path;
    char filename[FILE_NAME_SIZE] = "";
    write_text(filename,
               (struct text){name, (size_t)text_get_truncated_length(name, sizeof filename - 1)});
    sanitize_name(filename);
    struct script_program *program = ls_arena_alloc(arena, sizeof *program);
    if (!program)
        return NULL;
    *program = (struct script_program){
        .program = {.ref_count = 1,
                    .defaults = {.deadline_ms = policy_get_default_deadline_ms(policy),
                                 .starts_as_main = true}},
        .path = arena_copy_text(arena, text_from_string(path)),
        .name = arena_copy_text(arena, text_from_string(name)),
        .is_relocated = source->is_relocated,
        .has_declared_type = source->type != TYPE_UNSPECIFIED,
    };
    program->program.text =
        (struct text){arena_copy_text(arena, source->body), source->body.length};
    program->file = source_file_create(arena_copy_text(arena, text_from_string(filename)),
                                       program->program.text);
    program->program.estimate.callback_count = 16; /* the trace's initial capacity */
    program->program.arena = *arena;
    return arena->allocation_failed ? NULL : program;
}

static uint32_t clamp_ms(uint32_t ms, uint32_t limit_ms)
{
    return limit_ms && limit_ms < ms ? limit_ms : ms;
}

struct script_program *compile_script(ls_loop *loop, const struct source *source,
                                      const struct policy *policy, struct request_error *error)
{
    if (!validate_script_text(source, error))
        return NULL;
    ls_arena arena = {.loop = loop};
    uint32_t limit_ms =
        clamp_ms(clamp_ms(MAX_COMPILE_MS, policy->max_block_ms), source->overrides.deadline_ms);
    struct compilation compilation = {source, new_program(&arena, source, policy), loop,
                                      .limit_ns = limit_ms * LS_NS_PER_MS};
    struct script_program *program = compilation.program;
    if (program ? compile_in_engine(&compilation, error) : reject_arena_failure(error, &arena))
        return program;
    if (program && program->cached_engine)
        engine_free(program->cached_engine);
    arena = program ? program->program.arena : arena;
    ls_arena_free(&arena);
    return NULL;
}

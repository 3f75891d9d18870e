#include "api/steps/steps.h"

#include "api/steps/compiler.h"
#include "api/steps/interpreter.h"
#include "api/steps/locate.h"

static const struct language language = {"json", "application/json", start_plan,
                                         write_label_pointer, .export_node = export_node};

void steps_setup(void)
{
    install_json_allocator();
}

struct program *steps_compile(ls_loop *loop, struct text body, const struct policy *policy,
                              bool will_run, struct request_error *error)
{
    uint64_t first_block[1024]; /* This fits the JSON tree of a small job. */
    ls_arena scratch = {
        .loop = loop, .next = (char *)first_block, .remaining_bytes = sizeof first_block};
    struct compiler compiler = {.policy = policy,
                                .will_run = will_run,
                                .error = error,
                                .scratch = &scratch,
                                .arena = {.loop = loop},
                                .quoted = {.loop = loop}};
    const cJSON *root = parse_json(&scratch, body, &compiler.has_nul, error);
    bool is_compiled = root && compile_plan(&compiler, root, body);
    ls_arena_free(&scratch);
    buffer_free(&compiler.quoted);
    if (!is_compiled) {
        if (root && error->has_pointer)
            locate_error(error, body);
        ls_arena_free(&compiler.arena);
        return NULL;
    }
    struct program *program = &compiler.plan->program;
    estimate_resources(compiler.plan);
    program->language = &language;
    program->arena = compiler.arena;
    program->ref_count = 1;
    return program;
}

#include "tests/api/compile_fixture.h"

#include <stdlib.h>

static const ls_root unopened_root = {-1};
static char hosts[][HOST_PORT_SIZE] = {"example.com:80"};

struct policy test_policy = {
    .root = &unopened_root, .hosts = hosts, .host_count = 1, .max_deadline_ms = 60000};

struct program *compile_test_job(struct text notation, bool will_run, struct request_error *error)
{
    char *body = malloc(notation.length ? notation.length : 1);
    if (!body)
        abort();
    for (size_t i = 0; i < notation.length; i++) {
        char c = notation.bytes[i];
        body[i] = (char)(c == '\'' ? '"' : c == '`' ? '\'' : c);
    }
    languages_setup();
    struct program *program = compile_program(
        test_loop, &(struct source){{body, notation.length}, .is_for_export = !will_run},
        &test_policy, error);
    free(body);
    return program;
}

void expect_rejection(struct text notation, int status, const char *pointer,
                      const char *expected_detail)
{
    struct request_error error;
    if (compile_test_job(notation, true, &error))
        fail_msg("%.200s was accepted", notation.bytes);
    bool pointer_matches =
        error.has_pointer ? pointer && strcmp(error.pointer, pointer) == 0 : !pointer;
    if (error.status != status || !pointer_matches || !strstr(error.detail, expected_detail))
        fail_msg("%.200s was rejected with status %d at %s: %s", notation.bytes, error.status,
                 error.has_pointer ? error.pointer : "no pointer", error.detail);
}

struct program *compile_valid_job(const char *notation)
{
    struct request_error error;
    struct program *program = compile_test_job(text_from_string(notation), true, &error);
    if (!program) {
        fail_msg("%.200s was rejected: %s", notation, error.detail);
        abort();
    }
    return program;
}

const char *build_nested_text(const char *outer_start, const char *start, const char *inner,
                              const char *end, const char *outer_end, int depth)
{
    static char text[64 * 1024];
    char *out = stpcpy(text, outer_start);
    for (int i = 0; i < depth; i++)
        out = stpcpy(out, start);
    out = stpcpy(out, inner);
    for (int i = 0; i < depth; i++)
        out = stpcpy(out, end);
    stpcpy(out, outer_end);
    return text;
}

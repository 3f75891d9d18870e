/* Runs calls.cjs, which calls every host function and every function that a script can reach. Each
 * execution must end in a result that every format can write, and leave no memory charged. For a
 * longer search:
 *
 *   fuzz_calls FIRST_SEED SEED_COUNT */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/report/formats.h"
#include "api/script/bindings/host.h"
#include "tests/api/runner_fixture.h"
#include "tests/fuzz/content.h"

enum { HOST_PASS_COUNT = 10, TIMEOUT_SECONDS = 60 };

/* One pass over all functions. The script is restarted each time that it terminates early. */
struct pass {
    bool is_public;
    int64_t seed;
    int round_count; /* calls per function */
    int next_index, function_count;
};

static int64_t first_seed, seed_count = 1;
static struct pass pass;
static char *script_text;

static ls_root root;
static int listener; /* the only host that scripts may connect to; it never responds */
static char hosts[1][HOST_PORT_SIZE];
static const struct policy policy = {.root = &root,
                                     .hosts = hosts,
                                     .host_count = 1,
                                     .slow_ms = 1,
                                     .max_block_ms = 2000, /* setup takes 400 ms under ASan */
                                     .max_deadline_ms = 5000,
                                     .max_upstream_connections = 4,
                                     .allows_scripts = true};

static JSValue report_progress(JSContext *context, JSValueConst, int, JSValueConst *arguments)
{
    pass.next_index = (int)unwrap_number(arguments[0]) + 1;
    pass.function_count = (int)unwrap_number(arguments[1]);
    bool was_in_critical_section = enter_critical_section();
    if (getenv("FUZZ_VERBOSE"))
        (void)fprintf(stderr, "seed %d: %s\n", (int)pass.seed, JS_ToCString(context, arguments[2]));
    leave_critical_section(was_in_critical_section);
    return JS_UNDEFINED;
}

static void define_fixture_global(JSContext *context, void *)
{
    char url[sizeof "http://" + HOST_PORT_SIZE];
    stpcpy(stpcpy(url, "http://"), hosts[0]);
    const char *keys[] = {"host", "isPublic", "firstIndex", "roundCount", "url", "reportProgress"};
    JSValue values[] = {JS_DupValue(context, get_current_engine()->roots->host),
                        JS_NewBool(context, pass.is_public),
                        JS_NewInt32(context, pass.next_index),
                        JS_NewInt32(context, pass.round_count),
                        JS_NewString(context, url),
                        JS_NewCFunction(context, report_progress, "reportProgress", 3)};
    JS_SetPropertyStr(context, JS_GetGlobalObject(context), "fixture",
                      JS_NewObjectFromStr(context, COUNT_OF(keys), keys, values));
}

static struct program *compile_calls_script(void)
{
    struct source source = {.body = text_from_string(script_text)};
    struct request_error error;
    struct program *program = compile_program(test_loop, &source, &policy, &error);
    if (!program) {
        fail_msg("%s", error.detail);
        abort();
    }
    program->defaults.seed = pass.seed * 10000 + pass.next_index;
    program->defaults.has_seed = true;
    struct engine *engine = ((struct script_program *)program)->cached_engine;
    engine->callbacks = NULL;
    assert_int_equal(engine_run(engine, define_fixture_global, NULL), ENGINE_ALIVE);
    return program;
}

static void check_reports(const struct job *job)
{
    static const char *const names[] = {"json", "text", "chrome"};
    EACH(name, names) {
        const struct format *format = find_format(text_from_string(*name));
        struct buffer report = {.loop = test_loop};
        format->write(&report, &job->result, job->result.ended_ns);
        require_valid_body(buffer_get_text(&report), strstr(format->content_type, "json") != NULL);
        buffer_free(&report);
    }
}

static void run_script(void)
{
    int first_index = pass.next_index;
    alarm(TIMEOUT_SECONDS);
    assert_int_equal(open_runners(NULL), 0);
    runners->policy = &policy;
    struct program *program = compile_calls_script();
    struct job *job = start_job(runners, program);
    program_release(program, test_loop);
    while (job->result.status == JOB_RUNNING)
        ls_loop_tick(runners->loop, true);
    if (pass.next_index == first_index)
        fail_msg("The script ended before its first call: %s", job->result.error.message);
    if (getenv("FUZZ_VERBOSE"))
        (void)fprintf(stderr, "ended: %.200s\n",
                      job->result.error.code ? job->result.error.message : "done");
    check_reports(job);
    job_release(job, test_loop);
    close_runners(NULL);
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        close(fd);
}

/* Returns the number of functions. */
static int run_passes(bool is_public, int64_t pass_count, int round_count)
{
    for (int64_t seed = first_seed * pass_count; seed < (first_seed + seed_count) * pass_count;
         seed++) {
        pass = (struct pass){is_public, seed, .round_count = round_count};
        do
            run_script();
        while (pass.next_index < pass.function_count);
    }
    return pass.function_count;
}

TEST(host_functions_tolerate_arbitrary_arguments)
{
    assert_true(run_passes(false, HOST_PASS_COUNT, 40) > 20);
}

TEST(public_functions_tolerate_arbitrary_arguments)
{
    assert_true(run_passes(true, 1, 6) > 1000);
}

static int set_up(void **)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (void *)&address, length) || listen(listener, SOMAXCONN) ||
        getsockname(listener, (struct sockaddr *)&address, &length))
        return -1;
    (void)snprintf(hosts[0], sizeof hosts[0], "127.0.0.1:%d", ntohs(address.sin_port));
    languages_setup();
    size_t capacity = 0;
    FILE *file = fopen(CALLS_SCRIPT_PATH, "re");
    bool is_read = file && getdelim(&script_text, &capacity, '\0', file) > 0;
    return (file && fclose(file)) || !is_read || ls_root_open(&root, FILES_DIRECTORY);
}

static int tear_down(void **)
{
    free(script_text);
    ls_root_close(&root);
    return close(listener);
}

int main(int argument_count, char **arguments)
{
    if (argument_count == 3) {
        first_seed = strtol(arguments[1], NULL, 10);
        seed_count = strtol(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_functions_tolerate_arbitrary_arguments),
        cmocka_unit_test(public_functions_tolerate_arbitrary_arguments),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

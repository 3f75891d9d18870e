/* The snapshot builder accepts two heaps only if they differ in pointers alone. */
#include <stdlib.h>

#include "api/script/engine/engine.h"
#include "tests/api/runner_fixture.h"

enum { HEAP_WORDS = 32, BLOCK_WORDS = 4 };

/* Two heaps in snapshot-building mode, each with one zeroed block. */
struct fixture {
    uint64_t memory[2][HEAP_WORDS + 1];
    struct heap heaps[2];
    uint64_t *blocks[2];
};

static void init_fixture(struct fixture *fixture)
{
    *fixture = (struct fixture){};
    for (size_t i = 0; i < 2; i++) {
        heap_init_builder(&fixture->heaps[i], (char *)fixture->memory[i],
                          HEAP_WORDS * sizeof(uint64_t));
        fixture->blocks[i] = heap_resize(&fixture->heaps[i], NULL, BLOCK_WORDS * sizeof(uint64_t));
    }
}

static struct heap_snapshot *build_snapshot(struct fixture *fixture)
{
    EACH(heap, fixture->heaps)
        heap_finish_builder(heap);
    return heap_snapshot_new(&fixture->heaps[0], &fixture->heaps[1]);
}

TEST(a_copy_has_relocated_pointers_and_unchanged_constants)
{
    struct fixture fixture;
    init_fixture(&fixture);
    for (size_t i = 0; i < 2; i++) {
        fixture.blocks[i][0] = (uintptr_t)&fixture.blocks[i][BLOCK_WORDS];
        fixture.blocks[i][1] = 42;
        heap_free(&fixture.heaps[i], heap_resize(&fixture.heaps[i], NULL, 8));
    }
    struct heap_snapshot *snapshot = build_snapshot(&fixture);
    assert_non_null(snapshot);
    assert_int_equal(snapshot->pointer_count, 1);

    struct heap heap;
    ls_account account = {};
    assert_true(heap_open(&heap, snapshot, test_loop, &account));
    const uint64_t *block = heap_get_first_block(&heap);
    assert_int_equal(block[0], (uintptr_t)&block[BLOCK_WORDS]);
    assert_int_equal(block[1], 42);
    heap_close(&heap);
    free(snapshot);
}

TEST(a_word_that_differs_and_is_not_a_pointer_is_rejected)
{
    struct fixture fixture;
    const uint64_t a = (uintptr_t)fixture.memory[0], b = (uintptr_t)fixture.memory[1];
    const uint64_t mismatches[][2] = {
        {1, 2},                     /* a counter */
        {a * 3163, b * 3163},       /* a hash of an address */
        {a, b + 8},                 /* pointers to different offsets */
        {a + 4096, b + 4096},       /* pointers past the end */
        {(uint32_t)a, (uint32_t)b}, /* truncated pointers */
    };
    EACH(words, mismatches) {
        init_fixture(&fixture);
        for (size_t i = 0; i < 2; i++)
            fixture.blocks[i][BLOCK_WORDS - 1] = (*words)[i];
        assert_null(build_snapshot(&fixture));
    }
}

TEST(heaps_of_different_sizes_are_rejected)
{
    for (size_t larger_index = 0; larger_index < 2; larger_index++) {
        struct fixture fixture;
        init_fixture(&fixture);
        assert_non_null(heap_resize(&fixture.heaps[larger_index], NULL, 8));
        assert_null(build_snapshot(&fixture));
    }
}

struct counter {
    int value, increment;
};

static void define_counter(JSContext *context, void *data)
{
    struct counter *counter = data;
    counter->value += counter->increment;
    JS_SetPropertyStr(context, JS_GetGlobalObject(context), "counter",
                      JS_NewInt32(context, counter->value));
}

TEST(a_nondeterministic_setup_function_is_rejected)
{
    struct heap_snapshot *snapshot =
        engine_build_snapshot(define_counter, &(struct counter){.increment = 0});
    assert_non_null(snapshot);
    free(snapshot);
    assert_null(engine_build_snapshot(define_counter, &(struct counter){.increment = 1}));
}

TEST(a_script_that_loads_every_built_in_module_gets_a_snapshot)
{
    static const char text[] =
        "for (const name of require('module').builtinModules) try { require(name); } catch {}\n"
        "for (const name of Object.getOwnPropertyNames(globalThis)) globalThis[name];\n"
        "console.log('loaded');\n";
    struct policy policy = test_policy;
    policy.allows_scripts = true;
    struct request_error error;
    struct program *program = compile_program(
        test_loop, &(struct source){text_from_string(text), .is_reused = true}, &policy, &error);
    assert_non_null(program);
    for (int execution_count = 1; !program->cached_bytes; execution_count++) {
        assert_in_range(execution_count, 1, 20);
        struct job *job = start_job(runners, program);
        assert_true(ls_loop_run(runners->loop));
        /* The list includes modules that loopscope does not support. */
        assert_true(result_is_inconclusive(&job->result));
        expect_output(job, JOB_FAILED, "loaded");
    }
    program_release(program, test_loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(a_copy_has_relocated_pointers_and_unchanged_constants),
        cmocka_unit_test(a_word_that_differs_and_is_not_a_pointer_is_rejected),
        cmocka_unit_test(heaps_of_different_sizes_are_rejected),
        cmocka_unit_test(a_nondeterministic_setup_function_is_rejected),
        RUNNER_TEST(a_script_that_loads_every_built_in_module_gets_a_snapshot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Parses the input as a job, runs it, and writes its result in every format.
 *
 * If the input starts with "+", the remaining bytes are the choices for generate_job. */
#include "tests/fuzz/job_generator.h"
#include "tests/fuzz/submit.h"
#include "tests/fuzz/target.h"

enum { MEMORY_BYTES = 1024 * 1024, MAX_CHOICES = 256 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ls_root root;
    struct fixture fixture;
    REQUIRE(ls_root_open(&root, FILES_DIRECTORY) == 0);
    fixture_open(&fixture, MEMORY_BYTES, &root);
    struct text input = {(const char *)data, size};
    struct buffer generated_job = {.loop = fixture.loop};
    if (size <= MAX_CHOICES && text_skip_prefix(&input, "+")) {
        generate_job(&generated_job, input);
        input = buffer_get_text(&generated_job);
    }
    submit_and_fetch_job(&fixture, input);
    buffer_free(&generated_job);
    fixture_close(&fixture);
    ls_root_close(&root);
    return 0;
}

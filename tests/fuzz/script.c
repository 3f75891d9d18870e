/* Like job.c, but the service allows scripts. They may connect to no host. */
#include "tests/fuzz/submit.h"
#include "tests/fuzz/target.h"

enum { MEMORY_BYTES = 16 * 1024 * 1024 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ls_root root;
    struct fixture fixture;
    REQUIRE(ls_root_open(&root, FILES_DIRECTORY) == 0);
    fixture_open(&fixture, MEMORY_BYTES, &root);
    fixture.service->options.policy.allows_scripts = true;
    submit_and_fetch_job(&fixture, (struct text){(const char *)data, size});
    fixture_close(&fixture);
    ls_root_close(&root);
    return 0;
}

/* Runs a fuzz target on each file on the command line, in a build without libFuzzer. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/fuzz/target.h"
#include "tests/server/fixture.h"

int main(int argument_count, char **paths)
{
    REQUIRE(argument_count > 1);
    for (int i = 1; i < argument_count; i++) {
        (void)fprintf(stderr, "%s\n", paths[i]);
        struct stat status = {};
        FILE *file = fopen(paths[i], "rb");
        REQUIRE(file && stat(paths[i], &status) == 0);
        size_t size = (size_t)status.st_size;
        uint8_t *data = malloc(size ? size : 1);
        REQUIRE(data && fread(data, 1, size, file) == size && fclose(file) == 0);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return EXIT_SUCCESS;
}

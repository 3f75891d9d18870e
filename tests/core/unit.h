/* This header includes cmocka after the headers that it requires. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name([[maybe_unused]] void **state)

/* Iterates the pointer `row` over the elements of the array `table`. */
#define EACH(row, table)                                                                       \
    for (typeof (&(table)[0])(row) = (table); (row) < (table) + sizeof(table) / sizeof *(row); \
         (row)++)

/* Returns a pseudorandom number below `bound`, and advances `seed`. The sequence is the same on
 * every machine. */
static inline uint64_t generate_random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*seed >> 24) % bound;
}

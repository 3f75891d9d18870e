/* Compiles jobs from a notation in which ' replaces " and ` replaces ', to avoid escapes in C. */
#pragma once

#include "api/service/languages.h"
#include "tests/api/budget_fixture.h"

#define STEPS(list) "{'steps':[" list "]}"

/* This policy has a root directory, allows example.com:80, and limits deadlines to 60 s. */
extern struct policy test_policy;

/* Returns the program, or fills in `error` and returns NULL. The compiler receives a copy of the
 * exact size, so that AddressSanitizer detects a read past its end. */
struct program *compile_test_job(struct text notation, bool will_run, struct request_error *error);

/* Asserts that the job is rejected with `status`, the JSON pointer `pointer` (NULL for none), and a
 * detail that contains `expected_detail`. */
void expect_rejection(struct text notation, int status, const char *pointer,
                      const char *expected_detail);

/* Returns the program. Fails the test if the job is rejected. */
struct program *compile_valid_job(const char *notation);

/* Returns the concatenation of `outer_start`, `depth` copies of `start`, `inner`, `depth` copies of
 * `end`, and `outer_end`. The next call overwrites the result. */
const char *build_nested_text(const char *outer_start, const char *start, const char *inner,
                              const char *end, const char *outer_end, int depth);

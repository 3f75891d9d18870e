/* The JavaScript implementation of `struct language`. */
#pragma once

#include "api/job/source.h"

/* Has the same contract as compile_program in api/service/languages.h. */
struct program *scripts_compile(ls_loop *loop, const struct source *source,
                                const struct policy *policy, struct request_error *error);

/* Validates a script and compiles it to a program. */
#pragma once

#include "api/script/instance/script.h"

/* Returns a program with every field but `language` set. On failure, sets `error` and returns
 * NULL. */
struct script_program *compile_script(ls_loop *loop, const struct source *source,
                                      const struct policy *policy, struct request_error *error);

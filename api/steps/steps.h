/* The JSON language. api/service/languages.h documents the function that wraps each of these. */
#pragma once

#include "api/job/policy.h"
#include "api/steps/syntax.h"

void steps_setup(void);
struct program *steps_compile(ls_loop *loop, struct text body, const struct policy *policy,
                              bool will_run, struct request_error *error);
void steps_write_schemas(struct buffer *out);

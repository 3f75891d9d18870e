/* Generates a valid job from arbitrary bytes. Mutated JSON is nearly always rejected, so it rarely
 * reaches the interpreter. */
#pragma once

#include "api/support/buffer.h"

void generate_job(struct buffer *out, struct text choices);

/* The table of ops, which drives the compiler, the interpreter, the schema and the export. */
#pragma once

#include "api/steps/plan.h"

/* The ops that the "op" member of a step can name. */
extern const struct op ops[];
extern const size_t op_count;

/* The other elements of a job, which use the same descriptor. */
extern const struct op main_op, log_op, branch_op, link_ops[3];

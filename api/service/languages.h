/* The only interface through which the routes reach the languages. */
#pragma once

#include "api/job/source.h"

/* Call this once, before any thread compiles a program. */
void languages_setup(void);

/* Returns true if `source` is JavaScript, and false if it is a JSON job. */
bool is_script(const struct source *source);

/* Sets `source->type` from the "type" field of `package_json`, if it has one. Returns false and
 * sets `error` if `package_json` cannot be parsed. */
bool read_package_type(ls_loop *loop, struct text package_json, struct source *source,
                       struct request_error *error);

/* Validates and compiles all of `source`, and returns a program with one reference. Returns NULL
 * and sets `error` on failure. The program may run only once unless `source->is_reused` is true. */
struct program *compile_program(ls_loop *loop, const struct source *source,
                                const struct policy *policy, struct request_error *error);

/* Writes the schemas of a job's request body, as members of the OpenAPI `schemas` object. */
void write_job_schemas(struct buffer *out);

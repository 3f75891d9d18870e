/* The source locations that an instance has encountered. A label is an index into their table. They
 * belong to the instance and not to the program, since a script can load more code at run time. */
#pragma once

#include "api/job/execution.h"
#include "api/script/engine/internals.h"
#include "core/map.h"

struct source_file {
    struct source_file *next;
    const char *name;
    struct text text;
    uint32_t *line_starts, line_count; /* computed on first use */
};

/* `name` and `text` must outlive the returned file. */
struct source_file source_file_create(const char *name, struct text text);

/* Computes `line_starts` in `arena`. Call it in advance for a file that executions share. Returns
 * false on allocation failure. */
bool source_file_index_lines(struct source_file *file, ls_arena *arena);

/* The state for assigning labels, which is needed only while the script runs. */
struct location_resolver {
    struct execution *execution;
    ls_map by_position;
    struct source_file *files;
    ls_arena arena; /* for the files' `line_starts` */
};

/* Returns false on allocation failure. Call location_resolver_close in either case. */
bool location_resolver_open(struct location_resolver *resolver, struct execution *execution,
                            struct source_file main);
void location_resolver_close(struct location_resolver *resolver);

/* Registers the text of `file`, so that reports can show its lines. */
void location_resolver_add_file(struct location_resolver *resolver, struct source_file file);

/* These two return a label, or `fallback` on allocation failure or if `position` has no function.
 * They require the critical section. */
uint32_t get_position_label(struct location_resolver *resolver, JSContext *context,
                            struct code_position position, uint32_t fallback);
uint32_t add_location_label(struct location_resolver *resolver,
                            const struct source_location *location, uint32_t fallback);

/* Any thread. These two implement `struct language`. `main_file` is used if the instance has not
 * started. */
char *script_write_location(char *out, const struct source_locations *locations, uint32_t label,
                            const char *main_file);
struct source_excerpt script_get_excerpt(const struct source_locations *locations, uint32_t label);

/* A compiled job, in any language. It is immutable, so it can be executed many times, and on
 * several threads concurrently. A language embeds it as the first member of its own struct. */
#pragma once

#include <loopscope.h>
#include <stdatomic.h>

#include "api/job/settings.h"
#include "api/support/arena.h"
#include "api/trace/trace.h"

/* A label is a language's number for a code position in a program. MAIN_LABEL identifies the
 * top-level code. */
enum { MAIN_LABEL = 0 };

struct program;
struct execution;
struct instance;

/* Maps the labels of one instance to source locations. */
struct source_locations {
    const struct program *program;
    void *_Atomic table; /* the language's, if the program alone cannot map them; initially NULL */
};

/* The source code at a source location. */
struct source_excerpt {
    const char *function; /* the name of the enclosing function, or NULL */
    const char *line;     /* the source line; of a long line, only the part around the location */
};

struct language {
    const char *name, *content_type;
    /* Runs the top-level code, as the execution's first callback. */
    void (*start)(struct execution *execution);
    /* Any thread. Writes the source location of `label`, and returns its end. The location is
     * shorter than LOCATION_SIZE bytes and needs no escaping in JSON. An unknown `label` means the
     * top-level code. */
    char *(*write_location)(char *out, const struct source_locations *locations, uint32_t label);
    /* Any thread. Appends a Node.js script that is equivalent to executing `program` with
     * `settings` and `seed`. The job need not have started. */
    void (*export_node)(struct buffer *out, const struct program *program,
                        const struct settings *settings, int64_t seed);

    /* The remaining functions are optional. Any thread may call this one, like `write_location`. */
    struct source_excerpt (*get_excerpt)(const struct source_locations *locations, uint32_t label);
    /* Frees the resources that `instance` owns outside its scope, after its last task has ended. */
    void (*end)(struct instance *instance);
    /* Frees the resources that `program` owns outside its arena. */
    void (*free)(struct program *program, ls_loop *loop);
};

/* A static estimate of the resources that one execution needs. All fields are 0 if the language
 * cannot estimate them. */
struct resource_estimate {
    double scope_bytes; /* the peak for the tasks that are pending at the same time */
    double line_count, text_bytes, quoted_bytes, callback_count;
};

/* The slow log's accounting for a program or a job. The slow log's lock protects it. */
struct slow_log_usage {
    size_t ref_count, bytes;
};

struct program {
    const struct language *language;
    ls_arena arena; /* holds the whole program, including this struct */
    atomic_uint ref_count;
    /* The size of the caches that the language has added since compilation, to start executions
     * faster. */
    atomic_size_t cached_bytes;
    struct text text; /* the source text as submitted */
    struct resource_estimate estimate;
    struct settings defaults;
    struct slow_log_usage slow_log_usage;
};

/* Any thread. `loop` is the calling thread's. */
struct program *program_retain(struct program *program);
void program_release(struct program *program, ls_loop *loop);

/* The interface through which a job reaches the file system, the network, native computations and
 * the clocks. One implementation is the system's, and the other is simulated. No code above this
 * directory needs to know which of them a runner has. */
#pragma once

#include "api/io/io.h"
#include "api/job/runner.h"

struct file_read_request {
    const char *path;
    ls_file_sink sink; /* It appends to `content`, if that is not NULL. */
    void *data;        /* The argument of `sink`. */
    struct content *content;
    ls_work *work; /* The work that performs the read, or NULL on the loop's thread. */
};

/* A native function that fills `out`. */
struct computation {
    const char *name;   /* A static noun for reports, such as "hash". */
    struct text key[4]; /* It determines the bytes of `out`. Unused parts are empty. */
    uint64_t min_ns;    /* The duration on the fastest machines. */
    uint8_t *out;
    size_t size;
    bool (*run)(const struct computation *computation); /* It returns false on failure. */
    bool (*should_continue)(void *data);                /* A long computation polls it. */
    void *data;                                         /* The argument of `should_continue`. */
    ls_work *work;  /* The work that performs it, or NULL on the loop's thread. */
    uint32_t label; /* The caller's label, if it runs on the loop's thread. */
};

enum clock_kind {
    MONOTONIC_CLOCK, /* It counts from the execution's first callback. */
    WALL_CLOCK,      /* It counts from the Unix epoch. */
};

struct clock_reading {
    uint64_t ns;
    uint32_t taint; /* If it is not 0, pass it to `use_readings` before anything depends on `ns`. */
};

struct io_backend {
    /* Any thread. Returns what root_read_file returns. */
    int64_t (*read_file)(struct execution *execution, const struct file_read_request *request);

    /* Starts a request that http_get has initialized. Returns false on allocation failure. */
    bool (*start_request)(struct http_request *request, const char *url,
                          struct http_stream *stream);

    /* Any thread. `compute` is for a pure function of the key, and `fill_random` for random bytes.
     * Both return false if the computation failed or was stopped. */
    bool (*compute)(struct execution *execution, const struct computation *computation);
    bool (*fill_random)(struct execution *execution, const struct computation *computation);

    /* Keeps the loop busy for `ns` of CPU time, or until the execution must stop. */
    void (*spend_cpu)(struct execution *execution, uint64_t ns);

    /* `get_label` returns the label of the code that reads the clock. An implementation need not
     * call it. */
    struct clock_reading (*read_clock)(struct execution *execution, enum clock_kind kind,
                                       uint32_t (*get_label)(void));
    /* `taint` is the bitwise OR of the taints of the readings that the program is about to use. */
    void (*use_readings)(struct execution *execution, uint32_t taint);

    /* Optional. Returns the index of the branch to take among `count`, instead of a random one. */
    uint32_t (*pick_branch)(struct execution *execution, uint32_t count, uint32_t label);
};

extern const struct io_backend system_io_backend;

static inline const struct io_backend *get_io_backend(const struct execution *execution)
{
    return execution->runner->io;
}

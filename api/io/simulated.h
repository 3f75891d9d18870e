/* The simulated implementation of backend.h. Each read, request and computation is performed once,
 * and later runs receive the recorded result. */
#pragma once

#include "api/io/backend.h"
#include "api/io/memo.h"

/* A synchronous call whose duration is known. */
struct blocking_call {
    const char *name;
    uint32_t label;
    uint64_t min_ns, measured_ns;
};

struct simulated_io {
    /* The owner sets `read_clock`, `use_readings` and, if it needs it, `pick_branch`. */
    struct io_backend backend;
    /* The owner also sets this. It advances the virtual clock by the duration of `call`. */
    void (*block)(struct execution *execution, const struct blocking_call *call);
    struct memo memo;
};

/* Charges the recorded results to `account`. Returns false on allocation failure. Call
 * simulated_io_close in either case. */
bool simulated_io_open(struct simulated_io *io, ls_loop *loop, ls_account *account);
void simulated_io_close(struct simulated_io *io);

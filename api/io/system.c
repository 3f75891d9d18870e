/* The system's implementation of backend.h. */
#include <time.h>

#include "api/io/backend.h"
#include "api/io/http.h"
#include "api/io/root.h"

static int64_t read_file(struct execution *execution, const struct file_read_request *request)
{
    return root_read_file(execution->policy, request->path, request->sink, request->data);
}

static bool run_computation(struct execution *, const struct computation *computation)
{
    return computation->run(computation);
}

/* The CPU clock is slow to read, so each iteration spins on the monotonic clock for the remaining
 * time. Another iteration follows if the thread was descheduled. */
static void spend_cpu(struct execution *execution, uint64_t ns)
{
    ls_loop *loop = execution->loop;
    uint64_t cpu_ns = ls_read_cpu_clock(loop);
    uint64_t end_cpu_ns = cpu_ns + ns;
    for (; ls_scope_may_go_on(execution->scope) && cpu_ns < end_cpu_ns;
         cpu_ns = ls_read_cpu_clock(loop)) {
        uint64_t end_ns = ls_now(loop) + end_cpu_ns - cpu_ns;
        while (ls_now(loop) < end_ns && ls_scope_may_go_on(execution->scope))
            continue;
    }
}

static struct clock_reading read_clock(struct execution *execution, enum clock_kind kind,
                                       uint32_t (*)(void))
{
    if (kind == MONOTONIC_CLOCK)
        return (struct clock_reading){.ns = ls_read_clock(execution->loop) -
                                            execution->result->trace.origin_ns};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (struct clock_reading){.ns = (uint64_t)now.tv_sec * LS_NS_PER_S + (uint64_t)now.tv_nsec};
}

/* No reading is tainted, so `use_readings` is never called. */
const struct io_backend system_io_backend = {
    .read_file = read_file,
    .start_request = http_start_transfer,
    .compute = run_computation,
    .fill_random = run_computation,
    .spend_cpu = spend_cpu,
    .read_clock = read_clock,
};

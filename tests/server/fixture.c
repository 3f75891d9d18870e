#include "tests/server/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/route/router.h"
#include "core/state.h"

enum { CLOCK_READ_US = 20, IDLE_TICKS = 3 };

void fail_requirement(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: requirement failed: %s\n", file, line, condition);
    abort();
}

/* Each read advances the clock, since a busy-waiting job would otherwise never end. */
static uint64_t read_clock(void *data)
{
    struct fixture *fixture = data;
    return atomic_fetch_add(&fixture->now_ns, CLOCK_READ_US * LS_NS_PER_US);
}

void fixture_open(struct fixture *fixture, size_t max_memory_bytes, const ls_root *root)
{
    (void)signal(SIGPIPE, SIG_IGN);
    fixture->service = service_new(&(struct service_options){
        .policy = {.root = root, .slow_ms = 1, .max_block_ms = 3, .max_deadline_ms = 50},
        .worker_count = 1,
        .pool_size = 2,
        .max_memory_bytes = max_memory_bytes,
        .is_loopback = true,
    });
    REQUIRE(fixture->service != NULL);
    api_register_route_names(fixture->service);
    fixture->worker = fixture->service->workers;
    fixture->loop = fixture->worker->loop;
    fixture->now_ns = uv_hrtime();
    fixture->loop->options.clock = (ls_clock){.now = read_clock, .data = fixture};
    connection_group_init(&fixture->connections, fixture->worker, max_memory_bytes / 8);
}

void fixture_run_tick(struct fixture *fixture)
{
    if (fixture->loop->pool.outstanding) /* Pool threads run in real time. */
        nanosleep(&(struct timespec){.tv_nsec = 50 * LS_NS_PER_US}, NULL);
    fixture->now_ns += LS_NS_PER_MS;
    ls_loop_tick(fixture->loop, false);
}

static bool is_busy(struct fixture *fixture)
{
    uint64_t depth = service_count_running_jobs(fixture->service);
    for (size_t queue = 0; queue < LS_QUEUE_COUNT; queue++)
        depth |= __atomic_load_n(&fixture->loop->metrics.queues[queue].depth, __ATOMIC_RELAXED);
    return depth != 0;
}

void fixture_run_until_idle(struct fixture *fixture)
{
    for (unsigned idle_ticks = 0, tick_count = 0; idle_ticks < IDLE_TICKS; tick_count++) {
        REQUIRE(tick_count < 200000);
        fixture_run_tick(fixture);
        idle_ticks = is_busy(fixture) ? 0 : idle_ticks + 1;
    }
}

void fixture_close(struct fixture *fixture)
{
    fixture_run_until_idle(fixture);
    REQUIRE(fixture->connections.open_count == 0 && fixture->connections.input.used == 0);
    REQUIRE(fixture->worker->counters->http.connections == 0 && fixture->loop->refs == 0);
    ls_budget budget_copy = fixture->service->budget;
    fixture->loop->options.budget = fixture->service->admin->loop->options.budget = &budget_copy;
    service_free(fixture->service);
    REQUIRE(ls_budget_get_used(&budget_copy) == 0);
}

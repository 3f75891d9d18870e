/* The real service with one worker, ticked manually on the calling thread with a fake clock. The
 * fuzzers use it too, so a failed requirement aborts, with or without cmocka. */
#pragma once

#include "server/requests.h"

#define REQUIRE(condition) \
    ((condition) ? (void)0 : fail_requirement(#condition, __FILE__, __LINE__))

[[noreturn]] void fail_requirement(const char *condition, const char *file, int line);

struct fixture {
    struct service *service;
    struct worker *worker;
    ls_loop *loop;
    struct connection_group connections;
    _Atomic uint64_t now_ns;
};

/* Jobs may connect to no host, and may read files only if `root` is not NULL. */
void fixture_open(struct fixture *fixture, size_t max_memory_bytes, const ls_root *root);

/* Advances the clock by 1 ms, and runs one tick. */
void fixture_run_tick(struct fixture *fixture);

/* Runs ticks until no job is running and all queues are empty. */
void fixture_run_until_idle(struct fixture *fixture);

/* Frees the service. Requires that no connection is open, and that no memory remains charged. */
void fixture_close(struct fixture *fixture);

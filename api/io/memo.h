/* Memoizes the reads, requests and computations of one job's simulation runs. Each is performed
 * once, so later runs are fast and all observe the same results. */
#pragma once

#include <loopscope.h>

#include "api/support/arena.h"
#include "api/support/buffer.h"
#include "core/map.h"

struct memo {
    ls_arena arena;
    ls_map entries;
};

/* The first part identifies the kind of operation. Unused parts are empty. */
struct memo_key {
    struct text parts[4];
};

/* Charges the memory of `memo` to `account`. Returns false on allocation failure. Call memo_close
 * in either case. */
bool memo_open(struct memo *memo, ls_loop *loop, ls_account *account);
void memo_close(struct memo *memo);

/* Returns the content stored under `key`, and copies its metadata to `metadata`, which must be as
 * large as in memo_add. The returned `bytes` is NULL if there is no entry. */
struct text memo_find(const struct memo *memo, const struct memo_key *key, void *metadata);

/* Stores copies of `metadata` and `content`. On allocation failure it stores nothing, so the
 * operation is repeated. */
void memo_add(struct memo *memo, const struct memo_key *key, struct text metadata,
              struct text content);

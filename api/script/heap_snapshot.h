/* The heap snapshot from which every script starts: the engine, the host functions and Node's
 * globals. */
#pragma once

#include "api/script/instance/script.h"

/* Any thread. Returns the shared, immutable snapshot, which the first call builds, or NULL on
 * failure. */
const struct heap_snapshot *get_base_snapshot(void);

/* Returns an engine with the same contents as that snapshot, for a process that needs only one.
 * Returns NULL on allocation failure. */
struct engine *build_standalone_engine(ls_loop *loop, ls_account *account);

/* Returns a snapshot that also includes the compiled code of `script` and the built-in modules that
 * it has loaded, or NULL on failure. The caller frees it. */
struct heap_snapshot *build_program_snapshot(const struct script *script);

#include "api/steps/ops.h"

#include "api/steps/op_io.h"
#include "api/steps/op_now.h"
#include "api/steps/op_promise.h"
#include "api/steps/schedule.h"

/* clang-format off */
#define KIND(name, traits) {LITERAL(name), traits}
/* clang-format on */

#define DEFERRED(function, extra_keys)                                          \
    .keys = KEY(OP) | KEY(DO) | KEY(TIMES) | (extra_keys), .run = run_deferred, \
    .promise = make_deferred_promise, .schedule = (function)

const struct op ops[] = {
    {KIND("nextTick", 0), "Runs after the current callback, before any microtask.",
     DEFERRED(schedule_next_tick, 0), .script = "process.nextTick($callback)"},
    {KIND("queueMicrotask", 0), "Runs after the current callback and its nextTicks.",
     DEFERRED(schedule_microtask, 0), .script = "queueMicrotask($callback)"},
    {KIND("setImmediate", 0), "Runs in the check phase.", DEFERRED(schedule_immediate, KEY(ID)),
     .script = "setImmediate($callback)", .script_cancel = "clearImmediate"},
    {KIND("setTimeout", KIND_TIMER), "Runs in the timers phase, after ms.",
     DEFERRED(schedule_timeout, KEY(MS) | KEY(ID)), .script = "setTimeout($callback, $ms)",
     .script_cancel = "clearTimeout"},
    {KIND("promise", 0), "A promise, and a chain of handlers on it.",
     .keys = KEY(OP) | KEY(OF) | KEY(MODE) | KEY(REJECT) | KEY(CHAIN), .traits = OP_COMBINES,
     .run = run_promise, .promise = make_chain_promise, .script = "$head$links"},
    {KIND("readFile", KIND_POOLED | KIND_READS), "Reads a file under --root on the thread pool.",
     DEFERRED(schedule_read, KEY(PATH)), .required = KEY(PATH), .size = sizeof(struct pooled_step),
     .script = "fs.readFile($target, $callback)", .script_helper = "fs"},
    {KIND("await", 0), "Suspends the async function around it until a step settles.",
     .keys = KEY(OP) | KEY(OF), .traits = OP_AWAITS, .run = run_await, .script = "await $of;"},
    {KIND("async", 0), "Calls an async function.", .keys = KEY(OP) | KEY(DO) | KEY(RETURN),
     .traits = OP_ASYNC, .run = run_promise, .promise = make_async_promise,
     .script = "(async () => $block)()"},
    {KIND("repeat", 0), "A for loop.", .keys = KEY(OP) | KEY(DO) | KEY(TIMES),
     .required = KEY(TIMES), .traits = OP_INLINE | OP_LOOP, .run = run_repeat,
     .script = "for (let i = 0; i < $times; i++) $block"},
    {KIND("busy", 0), "Spins on the loop's thread for ms.", .keys = KEY(OP) | KEY(MS),
     .required = KEY(MS), .run = run_busy, .script = "busy($ms);", .script_helper = "busy"},
    {KIND("setInterval", KIND_TIMER), "Runs in the timers phase every ms, until it is cleared.",
     DEFERRED(schedule_interval, KEY(MS) | KEY(ID)), .traits = OP_REPEATS,
     .script = "setInterval($callback, $ms)", .script_cancel = "clearInterval"},
    {KIND("clear", 0), "Stops what the steps with this id have scheduled.",
     .keys = KEY(OP) | KEY(ID), .required = KEY(ID), .traits = OP_CLEARS, .run = run_clear,
     .script = "clear($id);", .script_helper = "clear"},
    {KIND("choose", 0), "Runs one branch, at random by weight.", .keys = KEY(OP) | KEY(FROM),
     .required = KEY(FROM), .traits = OP_INLINE, .run = run_choose,
     .script = "switch (choose($weights)) $cases", .script_helper = "choose"},
    {KIND("throw", 0), "Skips the rest of the callback.", .keys = KEY(OP) | KEY(MESSAGE),
     .traits = OP_THROWS, .run = run_throw, .script = "throw new Error($message);"},
    {KIND("respond", 0), "Answers the waiting client now, while the job runs on.",
     .keys = KEY(OP) | KEY(STATUS), .run = run_respond,
     .script = "// Here the server answers its client with status $status."},
    {KIND("work", KIND_POOLED), "Takes up a pool thread for ms.", DEFERRED(schedule_work, KEY(MS)),
     .required = KEY(MS), .size = sizeof(struct pooled_step), .script = "work($ms, $callback)",
     .script_helper = "work"},
    {KIND("httpGet", KIND_READS), "Requests a URL on a host that --allow-host names.",
     DEFERRED(schedule_request, KEY(URL) | KEY(ID)), .required = KEY(URL), .abort = abort_request,
     .size = sizeof(struct http_step), .script = "httpGet($target, $callback)",
     .script_cancel = "abortRequest", .script_helper = "httpGet"},
    {KIND("readFileSync", KIND_READS), "Reads a file under --root on the loop's thread.",
     .keys = KEY(OP) | KEY(PATH), .required = KEY(PATH), .run = run_read_sync,
     .script = "fs.readFileSync($target);", .script_helper = "fs"},
    {KIND("close", 0), "Runs in the close phase, newest first.", DEFERRED(schedule_close, 0),
     .script = "closeHandle($callback)", .script_helper = "closeHandle"},
};

const size_t op_count = COUNT_OF(ops);

const struct op main_op = {KIND("main", 0), "Steps to run on the loop.",
                           .keys = KEY(STEPS) | KEY(NAME) | KEY(START) | KEY(DEADLINE_MS) |
                                   KEY(SEED) | KEY(SCHEMA),
                           .required = KEY(STEPS)};

const struct op log_op = {KIND("log", 0), "Lines of output.", .run = run_lines, .script = "$logs"};

const struct op branch_op = {KIND("branch", 0), "One way that a choose can go.",
                             .keys = KEY(WEIGHT) | KEY(DO), .traits = OP_INLINE};

#define LINK_KEYS (KEY(THEN) | KEY(CATCH) | KEY(FINALLY) | KEY(RETURN))

const struct op link_ops[] = {
    {KIND("then", 0), "Runs if the promise is fulfilled.", LINK_KEYS, KEY(THEN),
     .attach = ls_promise_then},
    {KIND("catch", 0), "Runs if the promise is rejected.", LINK_KEYS, KEY(CATCH),
     .attach = ls_promise_catch},
    {KIND("finally", 0), "Runs either way, and passes the outcome on.", LINK_KEYS, KEY(FINALLY),
     .attach = ls_promise_finally},
};

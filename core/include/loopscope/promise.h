/* These promises take exactly as many microtask turns as ECMAScript's.
 *
 * A function that returns a promise returns a reference that the caller owns. A function that is
 * passed a promise takes ownership of that reference, unless documented otherwise. Closing a scope
 * frees all of its promises, released or not. On allocation failure, the scope is stopped and the
 * returned promise is NULL, which every function here accepts. Promises that are chained or
 * combined must belong to the same scope. */
#pragma once

#include <loopscope/types.h>

typedef struct ls_promise ls_promise;

typedef enum { LS_PENDING, LS_FULFILLED, LS_REJECTED } ls_promise_state;

/* The result of a handler. LS_PENDING means that `value` is a promise to follow. A promise that
 * follows itself stays pending, whereas JavaScript would reject it. */
typedef struct {
    ls_promise_state state;
    void *value;
} ls_outcome;

static inline ls_outcome ls_return(void *value)
{
    ls_outcome outcome = {LS_FULFILLED, value};
    return outcome;
}

static inline ls_outcome ls_throw(void *reason)
{
    ls_outcome outcome = {LS_REJECTED, reason};
    return outcome;
}

static inline ls_outcome ls_follow(ls_promise *promise)
{
    ls_outcome outcome = {LS_PENDING, promise};
    return outcome;
}

/* `input` is the outcome of the promise to which the handler is attached. */
typedef ls_outcome (*ls_handler)(ls_scope *scope, void *data, ls_outcome input);

LS_API ls_promise *ls_promise_new(ls_scope *scope);
LS_API ls_promise *ls_promise_retain(ls_promise *promise);
LS_API void ls_promise_release(ls_promise *promise);

/* Resolves or rejects a `promise` from ls_promise_new, and takes ownership of the reference. Only
 * the first call has an effect. A rejection with no handler by the end of the drain stops the
 * scope. */
LS_API void ls_promise_settle(ls_promise *promise, ls_outcome outcome);

/* This is the equivalent of Promise.resolve and Promise.reject. */
LS_API ls_promise *ls_promise_settled(ls_scope *scope, ls_outcome outcome);

LS_API ls_promise *ls_promise_then(ls_promise *promise, ls_handler handler, void *data);
LS_API ls_promise *ls_promise_catch(ls_promise *promise, ls_handler handler, void *data);
LS_API ls_promise *ls_promise_finally(ls_promise *promise, ls_handler handler, void *data);

/* Attaches `handler` for both fulfilment and rejection. */
LS_API ls_promise *ls_promise_add_handler(ls_promise *promise, ls_handler handler, void *data);

/* Like ls_promise_add_handler, for a handler that must free `data`. If `promise` is released while
 * it is pending, it can never settle, and `handler` is called immediately with LS_PENDING. */
LS_API ls_promise *ls_promise_await(ls_promise *promise, ls_handler handler, void *data);

typedef enum { LS_ALL, LS_RACE, LS_ANY, LS_ALL_SETTLED } ls_combinator;

/* LS_ALL and LS_ALL_SETTLED fulfil with NULL, so retain the `inputs` to read their outcomes. LS_ANY
 * rejects with `all_rejected_reason`. */
LS_API ls_promise *ls_promise_combine(ls_scope *scope, ls_combinator combinator,
                                      ls_promise *const *inputs, size_t count,
                                      void *all_rejected_reason);

/* These two do not take ownership of `promise`. `label` is set on the task that runs its
 * handler. */
LS_API void ls_promise_set_label(ls_promise *promise, uint32_t label);
LS_API ls_outcome ls_promise_get_outcome(const ls_promise *promise);

/* A promise created by `then` is also the reaction that settles it. It waits for one other promise
 * at a time, so each link of a chain needs only one allocation and one task. */
#include "core/promise.h"

enum {
    ON_ABANDONED = 1 << LS_PENDING,
    ON_FULFILLED = 1 << LS_FULFILLED,
    ON_REJECTED = 1 << LS_REJECTED
};

struct ls_promise {
    /* `task.link` is first in another promise's `waiters`, and then in the microtask queue.
     * Microtasks do not use `task.scope_link`, so it links the promise into the loop's
     * `rejections`. */
    ls_task task;
    ls_link waiters;
    ls_outcome outcome;
    ls_outcome input; /* The outcome of the promise that it waited for. */
    ls_handler handler;
    void *data;
    uint32_t refs;
    /* A mask of the input states that call `handler`. Other states pass through. */
    uint8_t handled_states;
    bool is_finally, is_resolved, is_handled;
};

typedef struct {
    ls_promise *promise;
    size_t pending_count;
    /* A mask of the input states that settle `promise` immediately. */
    unsigned short_circuit_states;
    ls_outcome default_outcome;
} combinator_state;

static void run_reaction(ls_task *task);

ls_promise *ls_promise_new(ls_scope *scope)
{
    ls_promise *promise = ls_scope_alloc(scope, sizeof *promise);
    if (!promise)
        return NULL;
    ls_task_init(&promise->task, scope, run_reaction);
    promise->task.label = scope->last_label;
    ls_list_init(&promise->waiters);
    promise->outcome = (ls_outcome){LS_PENDING, NULL};
    promise->refs = 1;
    promise->handled_states = 0;
    promise->is_finally = promise->is_resolved = promise->is_handled = false;
    return promise;
}

ls_promise *ls_promise_retain(ls_promise *promise)
{
    if (promise)
        promise->refs++;
    return promise;
}

/* Releases the waiters of promises that can never settle. It uses a work list instead of recursion,
 * since a chain may be very long. */
static void free_abandoned_waiters(ls_loop *loop)
{
    loop->is_freeing_waiters = true;
    while (!ls_list_is_empty(&loop->abandoned_waiters)) {
        ls_promise *waiter = LS_OWNER(loop->abandoned_waiters.next, ls_promise, task.link);
        ls_list_remove(&waiter->task.link);
        if (waiter->handled_states & ON_ABANDONED)
            waiter->handler(waiter->task.scope, waiter->data, ls_follow(NULL));
        ls_promise_release(waiter);
    }
    loop->is_freeing_waiters = false;
}

void ls_promise_release(ls_promise *promise)
{
    if (!promise || --promise->refs)
        return;
    ls_loop *loop = promise->task.scope->loop;
    ls_list_splice(&loop->abandoned_waiters, &promise->waiters);
    ls_scope_recycle(promise->task.scope, promise, sizeof *promise);
    if (!ls_list_is_empty(&loop->abandoned_waiters) && !loop->is_freeing_waiters)
        free_abandoned_waiters(loop);
}

static void schedule_reaction(ls_promise *waiter, ls_outcome input)
{
    waiter->input = input;
    ls_queue_microtask(&waiter->task);
}

/* Takes ownership of one reference to `waiter` and one to `source`. */
static void add_waiter(ls_promise *waiter, ls_promise *source)
{
    if (source->outcome.state == LS_PENDING)
        ls_list_append(&source->waiters, &waiter->task.link);
    else
        schedule_reaction(waiter, source->outcome);
    if (source->outcome.state == LS_REJECTED && !ls_list_is_empty(&source->task.scope_link)) {
        ls_list_remove(&source->task.scope_link);
        source->refs--;
    }
    source->is_handled = true;
    ls_promise_release(source);
}

/* This implements ECMAScript's NewPromiseResolveThenableJob. */
static void adopt_promise(ls_task *task)
{
    ls_promise *promise = LS_OWNER(task, ls_promise, task);
    ls_skip_timing(task->scope->loop);
    task->callback = run_reaction;
    promise->handled_states = 0;
    add_waiter(promise, promise->data);
}

static void resolve_promise(ls_promise *promise, ls_outcome outcome)
{
    if (outcome.state == LS_PENDING && outcome.value) {
        promise->data = outcome.value;
        promise->task.callback = adopt_promise;
        ls_queue_microtask(&promise->task);
        return;
    }
    promise->outcome = outcome;
    while (outcome.state != LS_PENDING && !ls_list_is_empty(&promise->waiters)) {
        ls_promise *waiter = LS_OWNER(promise->waiters.next, ls_promise, task.link);
        ls_list_remove(&waiter->task.link);
        schedule_reaction(waiter, outcome);
    }
    if (outcome.state == LS_REJECTED && !promise->is_handled)
        ls_list_append(&promise->task.scope->loop->rejections, &promise->task.scope_link);
    else
        ls_promise_release(promise);
}

static ls_promise *chain_handler(ls_promise *source, uint8_t handled_states, ls_handler handler,
                                 void *data)
{
    ls_promise *next = source ? ls_promise_new(source->task.scope) : NULL;
    if (!next)
        return NULL;
    next->handled_states = handled_states;
    next->handler = handler;
    next->data = data;
    next->is_resolved = true;
    add_waiter(ls_promise_retain(next), source);
    return next;
}

static ls_outcome return_saved(ls_scope *, void *saved, ls_outcome)
{
    return ls_return(saved);
}

static ls_outcome throw_saved(ls_scope *, void *saved, ls_outcome)
{
    return ls_throw(saved);
}

/* As in ECMAScript, this returns Promise.resolve(result).then(() => original). */
static ls_outcome restore_outcome(ls_scope *scope, ls_outcome result, ls_outcome original)
{
    ls_handler restore = original.state == LS_FULFILLED ? return_saved : throw_saved;
    return ls_follow(
        chain_handler(ls_promise_settled(scope, result), ON_FULFILLED, restore, original.value));
}

static void run_reaction(ls_task *task)
{
    ls_promise *promise = LS_OWNER(task, ls_promise, task);
    ls_outcome outcome = promise->input;
    if (promise->handled_states & (1U << outcome.state)) {
        outcome = promise->handler(task->scope, promise->data, outcome);
        if (promise->is_finally && outcome.state != LS_REJECTED)
            outcome = restore_outcome(task->scope, outcome, promise->input);
    } else {
        ls_skip_timing(task->scope->loop);
    }
    resolve_promise(promise, outcome);
}

void ls_promise_settle(ls_promise *promise, ls_outcome outcome)
{
    if (promise && !promise->is_resolved) {
        promise->is_resolved = true;
        resolve_promise(promise, outcome);
        return;
    }
    ls_promise_release(promise);
    if (outcome.state == LS_PENDING)
        ls_promise_release(outcome.value);
}

ls_promise *ls_promise_settled(ls_scope *scope, ls_outcome outcome)
{
    if (outcome.state == LS_PENDING)
        return outcome.value;
    ls_promise *promise = ls_promise_new(scope);
    ls_promise_settle(ls_promise_retain(promise), outcome);
    return promise;
}

ls_promise *ls_promise_then(ls_promise *promise, ls_handler handler, void *data)
{
    return chain_handler(promise, ON_FULFILLED, handler, data);
}

ls_promise *ls_promise_catch(ls_promise *promise, ls_handler handler, void *data)
{
    return chain_handler(promise, ON_REJECTED, handler, data);
}

ls_promise *ls_promise_add_handler(ls_promise *promise, ls_handler handler, void *data)
{
    return chain_handler(promise, ON_FULFILLED | ON_REJECTED, handler, data);
}

ls_promise *ls_promise_await(ls_promise *promise, ls_handler handler, void *data)
{
    return chain_handler(promise, ON_FULFILLED | ON_REJECTED | ON_ABANDONED, handler, data);
}

ls_promise *ls_promise_finally(ls_promise *promise, ls_handler handler, void *data)
{
    ls_promise *next = ls_promise_add_handler(promise, handler, data);
    if (next)
        next->is_finally = true;
    return next;
}

static void finish_combinator(ls_scope *scope, combinator_state *state)
{
    ls_promise_settle(state->promise, state->default_outcome);
    ls_scope_recycle(scope, state, sizeof *state);
}

static ls_outcome on_input(ls_scope *scope, void *data, ls_outcome input)
{
    combinator_state *state = data;
    if (input.state == LS_PENDING) /* The input was abandoned, so not every input will settle. */
        state->default_outcome = ls_follow(NULL);
    else
        ls_skip_timing(scope->loop);
    if (state->short_circuit_states & (1U << input.state))
        ls_promise_settle(ls_promise_retain(state->promise), input);
    if (--state->pending_count == 0)
        finish_combinator(scope, state);
    return ls_return(NULL);
}

ls_promise *ls_promise_combine(ls_scope *scope, ls_combinator combinator, ls_promise *const *inputs,
                               size_t count, void *all_rejected_reason)
{
    const combinator_state rules[] = {
        [LS_ALL] = {.short_circuit_states = ON_REJECTED, .default_outcome = ls_return(NULL)},
        [LS_RACE] = {.short_circuit_states = ON_FULFILLED | ON_REJECTED,
                     .default_outcome = ls_follow(NULL)},
        [LS_ANY] = {.short_circuit_states = ON_FULFILLED,
                    .default_outcome = ls_throw(all_rejected_reason)},
        [LS_ALL_SETTLED] = {.default_outcome = ls_return(NULL)},
    };
    ls_promise *promise = ls_promise_new(scope);
    combinator_state *state = ls_scope_alloc(scope, sizeof *state);
    if (!promise || !state)
        return NULL;
    *state = rules[combinator];
    state->promise = ls_promise_retain(promise);
    state->pending_count = count;
    for (size_t i = 0; i < count; i++)
        ls_promise_release(ls_promise_await(inputs[i], on_input, state));
    if (count == 0)
        finish_combinator(scope, state);
    return promise;
}

void ls_promise_set_label(ls_promise *promise, uint32_t label)
{
    if (promise)
        promise->task.label = label;
}

ls_outcome ls_promise_get_outcome(const ls_promise *promise)
{
    return promise ? promise->outcome : ls_follow(NULL);
}

void ls_promise_report_rejections(ls_loop *loop)
{
    while (!ls_list_is_empty(&loop->rejections)) {
        ls_promise *promise = LS_OWNER(loop->rejections.next, ls_promise, task.scope_link);
        ls_list_remove(&promise->task.scope_link);
        ls_scope_stop(promise->task.scope, LS_STOP_UNHANDLED_REJECTION, promise->outcome.value);
        ls_promise_release(promise);
    }
}

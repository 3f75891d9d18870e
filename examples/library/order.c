/* This program schedules a timeout, an immediate, a promise handler and a nextTick, and prints the
 * order and the phase in which they run.
 *
 *     cc order.c $(pkg-config --cflags --libs loopscope) -o order */
#include <loopscope.h>
#include <stdio.h>
#include <stdlib.h>

/* A task has no user data field, so embed it in your own struct. */
struct message {
    ls_task task;
    const char *text;
};

static void print_with_phase(ls_scope *scope, const char *text)
{
    printf("%-10s in %s\n", text, ls_phase_name(ls_loop_phase(ls_scope_loop(scope))));
}

static void print_message(ls_task *task)
{
    print_with_phase(task->scope, LS_OWNER(task, struct message, task)->text);
}

static ls_outcome print_value(ls_scope *scope, void *data, ls_outcome input)
{
    (void)data;
    print_with_phase(scope, input.value);
    return ls_return(NULL);
}

static ls_task *init_message_task(struct message *message, ls_scope *scope, const char *text)
{
    message->text = text;
    ls_task_init(&message->task, scope, print_message);
    return &message->task;
}

/* This runs in the poll phase like a request handler in Node.js, so the immediate always precedes
 * the timeout. */
static void on_request(ls_task *task)
{
    static struct message timeout, immediate, next_tick;
    ls_scope *scope = task->scope;

    print_with_phase(scope, "start");
    if (ls_set_timeout(init_message_task(&timeout, scope, "timeout"), 0))
        ls_scope_stop(scope, LS_STOP_MEMORY, NULL);
    ls_set_immediate(init_message_task(&immediate, scope, "immediate"));
    ls_promise *promise = ls_promise_settled(scope, ls_return("promise"));
    ls_promise_release(ls_promise_then(promise, print_value, NULL));
    ls_next_tick(init_message_task(&next_tick, scope, "nextTick"));
    print_with_phase(scope, "end");
}

int main(void)
{
    ls_loop *loop = ls_loop_new(NULL);
    if (!loop) {
        perror("ls_loop_new");
        return EXIT_FAILURE;
    }
    ls_task handler;
    ls_task_init(&handler, ls_loop_scope(loop), on_request);
    ls_post(&handler);
    bool succeeded = ls_loop_run(loop);
    ls_loop_free(loop);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

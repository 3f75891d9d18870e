/* Simulated work runs synchronously on submission, and its result is delivered at some time within
 * its window. */
#include <errno.h>

#include "core/dispatch.h"
#include "core/mailbox.h"
#include "core/metrics.h"
#include "core/pool.h"
#include "core/simulation/state.h"

/* The state of one poll phase. */
struct poll_phase {
    ls_loop *loop;
    const ls_instant *wake;
    ls_instant polled_at; /* The time at which the loop polled. */
    uint32_t last_number; /* The number of the last work submitted before the phase. */
    bool has_delivered;
};

ls_simulated_work *ls_work_get_simulated(const ls_work *work)
{
    return work->task->scope->loop->simulation ? work->simulated : NULL;
}

ls_window ls_poll_get_window(const ls_poll_choice *choice, const ls_poll_option *option)
{
    ls_window window = {INT64_MIN,
                        option->upper_bound_count ? option->upper_bounds[0].ms : INT64_MAX};
    for (size_t i = 0; i < option->lower_bound_count; i++)
        window.first_ms = option->lower_bounds[i].ms > window.first_ms ? option->lower_bounds[i].ms
                                                                       : window.first_ms;
    for (size_t i = 0; i < choice->deadline_count; i++)
        window.last_ms =
            choice->deadlines[i].ms < window.last_ms ? choice->deadlines[i].ms : window.last_ms;
    return window;
}

const ls_poll_option *ls_poll_get_default_option(const ls_poll_choice *choice)
{
    const ls_poll_option *best = NULL;
    for (const ls_poll_option *option = choice->options;
         option < choice->options + choice->option_count; option++) {
        ls_window window = ls_poll_get_window(choice, option);
        bool is_better =
            !best || (best->is_marginal != option->is_marginal ? best->is_marginal
                                                               : option->rank.ms < best->rank.ms);
        if (is_better && window.first_ms <= window.last_ms)
            best = option;
    }
    return best;
}

static int64_t get_min_duration_ms(const ls_simulated_work *item)
{
    return (int64_t)(item->min_duration_ns / LS_NS_PER_MS);
}

static ls_simulated_work *get_item(const ls_link *link)
{
    return LS_OWNER(link, ls_simulated_work, link);
}

static unsigned find_free_thread(const ls_simulation *state)
{
    unsigned thread = 0;
    for (const ls_link *link = state->work.running.next; link != &state->work.running;) {
        bool is_busy = get_item(link)->work->thread_index == thread;
        thread += is_busy;
        link = is_busy ? state->work.running.next : link->next;
    }
    return thread;
}

static void start_item(ls_loop *loop, ls_simulated_work *item, ls_instant time)
{
    ls_simulation *state = loop->simulation;
    item->ready = ls_instant_add_ms(time, get_min_duration_ms(item));
    item->work->thread_index = find_free_thread(state);
    ls_pool_record_start(loop, item->work, (uint64_t)time.ms * LS_NS_PER_MS);
    ls_list_remove(&item->link);
    ls_list_append(&state->work.running, &item->link);
}

int ls_simulation_submit_work(ls_loop *loop, ls_work *work)
{
    ls_simulation *state = loop->simulation;
    ls_simulated_work *item = work->simulated = ls_alloc(loop, sizeof *item);
    if (!item)
        return -ENOMEM;
    *item = (ls_simulated_work){"work", .number = ++state->work.last_number,
                                .label = work->task->label, .work = work};
    work->run(work);
    if (loop->oracle)
        loop->oracle->on_work(loop->oracle, item);
    item->queued = ls_simulation_inject_delay(loop, LS_BEFORE_WORK_START, work->task);
    item->ready = item->queued;
    work->queued_ns = loop->timing.now;
    loop->pool.outstanding++;
    state->work.timed_count += get_min_duration_ms(item) > 0;
    ls_list_append(item->is_remote ? &state->work.remote : &state->work.waiting, &item->link);
    if (item->is_remote) {
        work->started_ns = work->queued_ns;
        return 0;
    }
    ls_metrics_adjust_depth(loop, LS_QUEUE_THREAD_POOL, 1);
    if (loop->metrics.pool_busy < loop->options.pool_size)
        start_item(loop, item, item->queued);
    return 0;
}

/* Frees `item`. If it occupied a thread, that thread starts the next waiting item at `time`. */
static void remove_item(ls_loop *loop, ls_simulated_work *item, ls_instant time)
{
    ls_simulation *state = loop->simulation;
    bool frees_thread = !item->is_remote && item->work->started_ns;
    ls_list_remove(&item->link);
    state->work.timed_count -= get_min_duration_ms(item) > 0;
    if (frees_thread)
        ls_pool_record_end(loop, item->work);
    else if (!item->is_remote)
        ls_metrics_adjust_depth(loop, LS_QUEUE_THREAD_POOL, -1);
    ls_free(loop, item);
    if (frees_thread && !ls_list_is_empty(&state->work.waiting)) {
        ls_simulated_work *next = get_item(state->work.waiting.next);
        start_item(loop, next,
                   ls_simulation_compare_times(loop, next->queued, time, false) ? time
                                                                                : next->queued);
    }
}

bool ls_simulation_cancel_work(ls_loop *loop, ls_work *work)
{
    work->finished_ns = loop->timing.now;
    remove_item(loop, work->simulated, ls_simulation_get_time(loop));
    loop->pool.outstanding--;
    return true;
}

static void add_option(ls_poll_choice *choice, ls_poll_option option)
{
    choice->is_partial |= choice->option_count == LS_MAX_OPTIONS;
    if (choice->option_count < LS_MAX_OPTIONS)
        choice->options[choice->option_count++] = option;
}

/* Work that finished before the poll is equivalent to work that finishes at the poll or in the next
 * poll phase, unless another event would have to come in between. */
static void add_options(const struct poll_phase *poll, ls_poll_choice *choice,
                        const ls_simulated_work *item)
{
    const ls_simulation *state = poll->loop->simulation;
    if (item->number > poll->last_number)
        return;
    bool unblocks_queue = state->work.timed_count && !ls_list_is_empty(&state->work.waiting);
    bool could_wait =
        choice->poll_state == LS_POLL_BLOCKING ||
        (choice->poll_state == LS_POLL_HAS_DELIVERED && !ls_loop_has_ready_work(poll->loop));
    ls_poll_option finished = {.work_number = item->number,
                               .was_finished = true,
                               .is_marginal = could_wait && !unblocks_queue,
                               .lower_bound_count = 2,
                               .upper_bound_count = 1,
                               .rank = item->ready,
                               .lower_bounds = {state->work.delivered_until, item->ready},
                               .upper_bounds = {poll->polled_at}};
    if (choice->poll_state == LS_POLL_BLOCKING)
        finished.upper_bounds[0].ms--;
    add_option(choice, finished);
    if (choice->poll_state != LS_POLL_BLOCKING)
        return;
    ls_poll_option awaited = {
        .work_number = item->number,
        .lower_bound_count = 3,
        .upper_bound_count = poll->wake->ms != INT64_MAX,
        .rank = item->ready,
        .lower_bounds = {state->work.delivered_until, item->ready, poll->polled_at},
        .upper_bounds = {*poll->wake}};
    add_option(choice, awaited);
}

static void add_deadline(const struct poll_phase *poll, ls_poll_choice *choice,
                         const ls_simulated_work *item)
{
    ls_instant deadline = ls_instant_add_ms(item->ready, item->max_delay_ms);
    if (choice->deadline_count == LS_MAX_DEADLINES) {
        choice->deadline_count--, choice->margin_count--;
        if (choice->deadlines[choice->deadline_count].ms < deadline.ms)
            deadline = choice->deadlines[choice->deadline_count];
    }
    choice->deadlines[choice->deadline_count++] = deadline;
    choice->margins[choice->margin_count++] =
        ls_order_negate((ls_order){poll->polled_at, deadline});
}

/* Remote work is listed in start order, so a later item can have the earliest deadline only if its
 * `max_delay_ms` is less than that of every earlier item. */
static void add_remote_deadlines(const struct poll_phase *poll, ls_poll_choice *choice)
{
    const ls_loop *loop = poll->loop;
    const ls_link *remote = &loop->simulation->work.remote;
    int64_t min_io_ms = loop->oracle ? loop->oracle->min_io_ms : 0;
    int64_t shortest_ms = INT64_MAX;
    for (const ls_link *link = remote->next; link != remote && shortest_ms > min_io_ms;
         link = link->next) {
        if (get_item(link)->max_delay_ms < shortest_ms) {
            shortest_ms = get_item(link)->max_delay_ms;
            add_deadline(poll, choice, get_item(link));
        }
    }
}

/* Fills `choice`, which must be zero except for an `options` array of LS_MAX_OPTIONS elements. */
static void list_options(const struct poll_phase *poll, ls_poll_choice *choice)
{
    ls_loop *loop = poll->loop;
    const ls_simulation *state = loop->simulation;
    choice->poll_state = poll->has_delivered ? LS_POLL_HAS_DELIVERED
                         : poll->wake        ? LS_POLL_BLOCKING
                                             : LS_POLL_NONBLOCKING;
    ls_instant end = choice->poll_state == LS_POLL_BLOCKING ? *poll->wake : poll->polled_at;
    ls_poll_option no_result = {.lower_bound_count = 2,
                                .upper_bound_count = 1,
                                .rank = end,
                                .lower_bounds = {state->work.delivered_until, end},
                                .upper_bounds = {end}};
    if (choice->poll_state == LS_POLL_HAS_DELIVERED)
        add_option(choice, no_result);
    const ls_link *remote = &state->work.remote;
    for (const ls_link *link = state->work.running.next; link != &state->work.running;
         link = link->next) {
        add_options(poll, choice, get_item(link));
        add_deadline(poll, choice, get_item(link));
    }
    for (const ls_link *link = remote->next; link != remote && !choice->is_partial;
         link = link->next)
        add_options(poll, choice, get_item(link));
    add_remote_deadlines(poll, choice);
    if (choice->poll_state != LS_POLL_HAS_DELIVERED && end.ms != INT64_MAX) {
        choice->option_count -= choice->option_count == LS_MAX_OPTIONS;
        add_option(choice, no_result);
    }
    choice->is_timed = state->work.timed_count > 0;
    if (loop->timers.count) {
        ls_instant due = ls_simulation_get_next_pass(loop);
        choice->first_timer = ls_loop_get_first_timer(loop);
        int64_t lookahead_ms =
            ls_simulation_get_spread_ms(loop) + (loop->oracle ? loop->oracle->max_io_ms : 0);
        choice->is_timed |= due.ms <= ls_simulation_get_time(loop).ms + lookahead_ms;
        if (choice->poll_state == LS_POLL_HAS_DELIVERED)
            choice->margins[choice->margin_count++] = (ls_order){due, ls_simulation_get_time(loop)};
    }
}

static ls_simulated_work *find_item(const ls_simulation *state, uint32_t number)
{
    const ls_link *link = state->work.running.next;
    while (link != &state->work.running && get_item(link)->number != number)
        link = link->next;
    for (link = link == &state->work.running ? state->work.remote.next : link;
         get_item(link)->number != number;)
        link = link->next;
    return get_item(link);
}

static void finish_item(struct poll_phase *poll, const ls_poll_option *option, ls_instant time)
{
    ls_loop *loop = poll->loop;
    ls_simulated_work *item = find_item(loop->simulation, option->work_number);
    ls_work *work = item->work;
    /* Work that finished before the poll is reported as having finished at its `ready` time. */
    int64_t reported_ms = time.ms > poll->polled_at.ms ? time.ms : item->ready.ms;
    work->finished_ns =
        work->started_ns +
        (uint64_t)(reported_ms - item->ready.ms + get_min_duration_ms(item)) * LS_NS_PER_MS;
    if (!option->was_finished) {
        ls_timeline_record_poll(loop, LS_STATE_IDLE);
        ls_simulation_set_time(loop, time);
        poll->polled_at = ls_simulation_inject_delay(loop, LS_BEFORE_POLL, NULL);
        ls_timeline_record_poll(loop, LS_PHASE_POLL);
    }
    work->finished_ns = work->finished_ns < loop->timing.now ? work->finished_ns : loop->timing.now;
    remove_item(loop, item, time);
    ls_metrics_adjust_depth(loop, LS_QUEUE_IO, 1);
    ls_mailbox_deliver_result(loop, work);
    poll->has_delivered = true;
}

/* Returns false once the poll phase is over. */
static bool deliver_next_result(struct poll_phase *poll)
{
    ls_loop *loop = poll->loop;
    ls_poll_option options[LS_MAX_OPTIONS];
    ls_poll_choice choice = {.options = options};
    list_options(poll, &choice);
    if (choice.poll_state == LS_POLL_HAS_DELIVERED && choice.option_count == 1)
        return false;
    ls_instant time = {};
    const ls_poll_option *option = loop->oracle
                                       ? loop->oracle->choose_option(loop->oracle, &choice, &time)
                                       : ls_poll_get_default_option(&choice);
    if (!option)
        return false;
    if (!loop->oracle)
        time.ms = ls_poll_get_window(&choice, option).first_ms;
    loop->simulation->work.delivered_until = time;
    if (option->work_number)
        finish_item(poll, option, time);
    return option->work_number;
}

bool ls_simulation_deliver_work(ls_loop *loop, const ls_instant *wake)
{
    struct poll_phase poll = {loop, wake,
                              wake ? ls_simulation_get_time(loop)
                                   : ls_simulation_inject_delay(loop, LS_BEFORE_POLL, NULL),
                              .last_number = loop->simulation->work.last_number};
    while (loop->pool.outstanding && deliver_next_result(&poll))
        ls_dispatch_batch(loop, &loop->io);
    return poll.has_delivered;
}

/* These tests set and clear random timers at random times, and compare the loop with a simple
 * reference model. */
#include <string.h>

#include "tests/core/fixture.h"

enum { TIMER_COUNT = 2000, MAX_DELAY_MS = 1500, NONE = -1 };

static struct timer {
    ls_task task;
    uint64_t due_ns, order; /* `order` is 0 unless the timer is in a list. */
    uint32_t delay_ms;
    bool repeats;
} timers[TIMER_COUNT];

static struct list {
    uint64_t expiry_ns, sequence; /* `sequence` is 0 if the list does not exist. */
} lists[MAX_DELAY_MS + 1];

static uint64_t seed, counter, pass_ns, fired_count;
static uint32_t distinct_delays;
static int running_delay_ms;

static struct timer *find_head(int delay_ms)
{
    struct timer *head = NULL;
    EACH(timer, timers) {
        if (timer->order && (int)timer->delay_ms == delay_ms &&
            (!head || timer->order < head->order))
            head = timer;
    }
    return head;
}

static int find_first_expired_list(void)
{
    const struct list *first = NULL;
    EACH(list, lists) {
        if (list->sequence && list->expiry_ns <= pass_ns &&
            (!first || list->expiry_ns < first->expiry_ns ||
             (list->expiry_ns == first->expiry_ns && list->sequence < first->sequence)))
            first = list;
    }
    return first ? (int)(first - lists) : NONE;
}

/* Returns the running list's head if it is due. Otherwise ends the pass over that list and returns
 * NULL. */
static struct timer *model_check_head(void)
{
    struct timer *head = find_head(running_delay_ms);
    if (head && head->due_ns <= pass_ns)
        return head;
    lists[running_delay_ms] = head ? (struct list){head->due_ns, ++counter} : (struct list){};
    running_delay_ms = NONE;
    return NULL;
}

static struct timer *model_get_next(void)
{
    struct timer *head = NULL;
    while (!head &&
           (running_delay_ms != NONE || (running_delay_ms = find_first_expired_list()) != NONE))
        head = model_check_head();
    return head;
}

static void model_insert_timer(struct timer *timer, uint64_t start_ns)
{
    timer->due_ns = start_ns + timer->delay_ms * LS_NS_PER_MS;
    timer->order = ++counter;
    if (!lists[timer->delay_ms].sequence)
        lists[timer->delay_ms] = (struct list){timer->due_ns, ++counter};
}

static void clear_timer(struct timer *timer)
{
    ls_cancel(&timer->task);
    timer->order = 0;
    timer->repeats = false;
    if (find_head((int)timer->delay_ms))
        return;
    lists[timer->delay_ms].sequence = 0;
    if ((int)timer->delay_ms == running_delay_ms)
        running_delay_ms = NONE;
}

static void set_or_clear_timer(void)
{
    struct timer *timer = &timers[generate_random_below(&seed, TIMER_COUNT)];
    if (timer->order || timer->repeats) {
        clear_timer(timer);
        return;
    }
    timer->delay_ms = 1 + (uint32_t)generate_random_below(&seed, distinct_delays);
    timer->repeats = generate_random_below(&seed, 20) == 0;
    assert_int_equal(
        (timer->repeats ? ls_set_interval : ls_set_timeout)(&timer->task, timer->delay_ms), 0);
    model_insert_timer(timer, fixture.elapsed_ns);
}

/* Preferentially clears the head of the list that has just run, whose expiry is already set if its
 * head was not due. */
static void on_drain(ls_task *task)
{
    struct timer *head = find_head((int)task->label);
    if (head && generate_random_below(&seed, 2))
        clear_timer(head);
    advance_clock_ms(generate_random_below(&seed, 10) == 0);
    set_or_clear_timer();
}

static void on_timer(ls_task *task)
{
    struct timer *timer = LS_OWNER(task, struct timer, task);
    assert_ptr_equal(timer, model_get_next());
    uint64_t start_ns = fixture.elapsed_ns;
    fired_count++;
    timer->order = 0;
    advance_clock_ms(generate_random_below(&seed, 30) == 0);
    if (generate_random_below(&seed, 2))
        set_or_clear_timer();
    if (timer->repeats && !timer->order)
        model_insert_timer(timer, start_ns);
    if (running_delay_ms != NONE)
        model_check_head();
    static ls_task drain_task;
    ls_task_init(&drain_task, fixture.scope, on_drain);
    drain_task.label = timer->delay_ms;
    if (generate_random_below(&seed, 2))
        (generate_random_below(&seed, 2) ? ls_next_tick : ls_queue_microtask)(&drain_task);
}

static void compare_with_model(uint64_t first_seed, uint32_t delay_count, int burst_size)
{
    seed = first_seed;
    distinct_delays = delay_count;
    running_delay_ms = NONE;
    fired_count = 0;
    memset(lists, 0, sizeof lists);
    EACH(timer, timers)
        ls_task_init(&timer->task, fixture.scope, on_timer);
    while (fired_count < 3000) {
        for (int i = 0; i < burst_size; i++)
            set_or_clear_timer();
        advance_clock_ms(
            generate_random_below(&seed, 5)); /* Whole milliseconds produce many ties. */
        pass_ns = fixture.elapsed_ns;
        ls_loop_tick(fixture.loop, false);
        assert_null(model_get_next());
    }
    EACH(timer, timers)
        clear_timer(timer);
    expect_run("");
}

TEST(a_few_long_lists_follow_the_model)
{
    compare_with_model(1, 4, 10);
    compare_with_model(2, 30, 3);
}

TEST(many_short_lists_follow_the_model)
{
    compare_with_model(3, MAX_DELAY_MS, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_few_long_lists_follow_the_model),
        FIXTURE_TEST(many_short_lists_follow_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

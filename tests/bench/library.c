/* Measures the cost of one callback in the C library alone, including its metrics. */
#include <loopscope.h>
#include <stdio.h>
#include <stdlib.h>

enum { TASK_COUNT = 1000, ROUND_COUNT = 2000 };

struct repeating_task {
    ls_task task;
    void (*schedule)(ls_task *task);
    unsigned remaining_rounds;
};

static void reschedule_task(ls_task *task)
{
    struct repeating_task *repeating = LS_OWNER(task, struct repeating_task, task);
    if (repeating->remaining_rounds-- > 1)
        repeating->schedule(task);
    ls_skip_timing(ls_scope_loop(task->scope));
}

static void set_timeout(ls_task *task)
{
    if (ls_set_timeout(task, 1))
        abort();
}

/* Returns the loop's active time per callback, which excludes waiting for timers. */
static double measure_callback_ns(void (*schedule)(ls_task *task))
{
    static struct repeating_task tasks[TASK_COUNT];
    ls_loop *loop = ls_loop_new(NULL);
    if (!loop)
        abort();
    for (struct repeating_task *repeating = tasks; repeating < tasks + TASK_COUNT; repeating++) {
        *repeating = (struct repeating_task){.schedule = schedule, .remaining_rounds = ROUND_COUNT};
        ls_task_init(&repeating->task, ls_loop_scope(loop), reschedule_task);
        schedule(&repeating->task);
    }
    ls_loop_run(loop);
    double ns = (double)ls_loop_activity(loop).active_ns / (double)(TASK_COUNT * ROUND_COUNT);
    ls_loop_free(loop);
    return ns;
}

/* Returns the time per callback of the loop's instrumentation alone. */
static double measure_instrumentation_ns(void)
{
    static ls_queue_metrics metrics;
    ls_loop *loop = ls_loop_new(NULL);
    if (!loop)
        abort();
    uint64_t start_ns = ls_read_clock(loop);
    for (uint64_t i = 0, last_ns = start_ns; i < (uint64_t)TASK_COUNT * ROUND_COUNT; i++) {
        uint64_t now_ns = ls_read_clock(loop);
        ls_counter_add(&metrics.depth, 1);
        ls_counter_add(&metrics.total, 1);
        ls_counter_add(&metrics.run_ns, now_ns - last_ns);
        ls_histogram_record(&metrics.delay, now_ns - start_ns);
        last_ns = now_ns;
    }
    double ns = (double)(ls_now(loop) - start_ns) / (double)(TASK_COUNT * ROUND_COUNT);
    ls_loop_free(loop);
    return ns;
}

int main(void)
{
    (void)printf(
        "\n## The C library: ns for each callback\n\n"
        "| nextTick | microtask | immediate | timeout | one clock reading and its counts |\n"
        "| --- | --- | --- | --- | --- |\n"
        "| %.0f | %.0f | %.0f | %.0f | %.0f |\n",
        measure_callback_ns(ls_next_tick), measure_callback_ns(ls_queue_microtask),
        measure_callback_ns(ls_set_immediate), measure_callback_ns(set_timeout),
        measure_instrumentation_ns());
    return 0;
}

#include "api/trace/stack_log.h"

/* When `profile` is full, a new stack replaces the row with the lowest weight and inherits that
 * weight. A row's weight is then overestimated by at most the total weight / MAX_PROFILE_STACKS. */
static void add_sample(struct stack_profile *profile, const struct stack_sample *sample,
                       uint64_t since_ns)
{
    if (profile->since_ns != since_ns)
        profile->count = 0;
    profile->since_ns = since_ns;
    struct stack_sample *row = profile->rows;
    struct stack_sample *min_row = row;
    for (; row < profile->rows + profile->count && strcmp(row->stack, sample->stack) != 0; row++)
        min_row = row->weight < min_row->weight ? row : min_row;
    if (row == profile->rows + MAX_PROFILE_STACKS) {
        row = min_row;
    } else if (row == profile->rows + profile->count) {
        row->weight = 0;
        profile->count++;
    }
    uint64_t weight = row->weight + sample->weight;
    *row = *sample;
    row->weight = weight;
}

void stack_log_add(struct stack_log *log, const struct stack_sample *sample, uint64_t job_number,
                   uint64_t callback_ns, uint64_t drain_ns)
{
    add_sample(&log->callback, sample, callback_ns);
    add_sample(&log->drain, sample, drain_ns);
    uv_mutex_lock(&log->lock);
    log->latest.job_number = job_number;
    log->latest.callback_ns = callback_ns;
    memcpy(log->latest.stack, sample->stack, STACK_SIZE);
    uv_mutex_unlock(&log->lock);
}

static uint64_t sum_function_weight(const struct stack_profile *profile, const void *function)
{
    uint64_t weight = 0;
    for (const struct stack_sample *row = profile->rows; row < profile->rows + profile->count;
         row++)
        weight += row->function == function ? row->weight : 0;
    return weight;
}

/* A loop or a recursion spreads its samples over many stacks, so this selects the hottest function
 * first, and then that function's hottest stack. */
const char *stack_log_find_hottest(const struct stack_log *log, uint64_t start_ns)
{
    const struct stack_profile *profile =
        log->drain.since_ns >= start_ns ? &log->drain : &log->callback;
    const struct stack_sample *hottest = NULL;
    uint64_t hottest_weight = 0;
    for (size_t i = 0; profile->since_ns >= start_ns && i < profile->count; i++) {
        const struct stack_sample *row = &profile->rows[i];
        uint64_t weight = sum_function_weight(profile, row->function);
        if (!hottest || weight > hottest_weight ||
            (weight == hottest_weight && row->weight > hottest->weight)) {
            hottest = row;
            hottest_weight = weight;
        }
    }
    return hottest ? hottest->stack : "";
}

void stack_log_copy_latest(struct stack_log *log, uint64_t job_number, uint64_t since_ns,
                           char stack[STACK_SIZE])
{
    uv_mutex_lock(&log->lock);
    bool is_current = log->latest.job_number == job_number && log->latest.callback_ns >= since_ns;
    *write_string(stack, is_current ? log->latest.stack : "") = '\0';
    uv_mutex_unlock(&log->lock);
}

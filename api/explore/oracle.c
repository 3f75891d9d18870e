#include "api/explore/oracle.h"

/* The time variable of a timer's start, keyed by the address of its task. */
struct timer_start {
    ls_map_node task;
    uint32_t time_variable;
};

static struct simulation_run *get_run_from_oracle(ls_oracle *oracle)
{
    return LS_OWNER(oracle, struct simulation_run, oracle);
}

/* Returns a pseudorandom number in [0, 1). */
static double draw_random(struct simulation_run *run)
{
    run->random.state = mix_hash(mix_hash(run->random.state, 1), 2);
    return (double)(run->random.state >> 11) * 0x1p-53;
}

static uint32_t draw_index(struct simulation_run *run, int64_t count)
{
    return (uint32_t)(draw_random(run) * (double)count);
}

/* Returns the scheduled deviation of `kind` at choice `index`, or NULL. */
static const struct deviation *find_scheduled_deviation(struct simulation_run *run, uint32_t kind,
                                                        uint32_t index)
{
    const struct deviation *deviations = run->schedule.deviations;
    uint32_t *cursor = &run->cursors[kind];
    while (*cursor < run->schedule.count &&
           (deviations[*cursor].kind != kind || deviations[*cursor].index < index))
        ++*cursor;
    return *cursor < run->schedule.count && deviations[*cursor].index == index
               ? &deviations[*cursor]
               : NULL;
}

static void record_deviation(struct simulation_run *run, struct deviation deviation,
                             struct deviation_detail detail)
{
    detail.tick = (uint32_t)(ls_loop_get_tick_count(run->runner.loop) - run->first_tick - 1);
    ARRAY_PUSH(run->deviations, struct deviation, deviation);
    ARRAY_PUSH(run->details, struct deviation_detail, detail);
}

/* Two runs on one path may each inject their delays at different choice points. The extra 1 ms
 * covers a timer that Node.js arms a millisecond late. */
static void update_spread(struct simulation_run *run)
{
    run->oracle.spread_ms =
        run->records_path ? run->jitter_ms + run->injected_ms + run->uncertainty_ms + 1 : 0;
}

static bool record_step(struct simulation_run *run, struct path_step step, uint64_t decision)
{
    return run->records_path && path_add_step(&run->path, step, decision);
}

/* Returns the instant `ms` with a new time variable. Once the path is truncated, variables are not
 * stored, and only need distinct numbers. */
static ls_instant add_time_variable(struct simulation_run *run, int64_t ms, struct subject subject,
                                    bool is_recorded)
{
    if (!is_recorded)
        return (ls_instant){ms, run->records_path ? run->path.step_count : 0};
    ls_instant instant = {ms, path_get_variable_count(&run->path)};
    ARRAY_PUSH(run->path.variables, struct time_variable, {ms, subject});
    return instant;
}

static void record_timer_start(struct simulation_run *run, const ls_task *task,
                               uint32_t time_variable)
{
    ls_map_node *existing = ls_map_find(&run->timer_starts, (uintptr_t)task);
    struct timer_start *start = existing ? LS_OWNER(existing, struct timer_start, task)
                                         : ls_arena_alloc(&run->arena, sizeof *start);
    run->path.is_truncated |= !start;
    if (start && !existing) {
        start->task.key = (uintptr_t)task;
        ls_map_insert(&run->timer_starts, &start->task);
    }
    if (start)
        start->time_variable = time_variable;
}

static uint32_t get_timer_variable(ls_oracle *oracle, const ls_task *timer)
{
    const struct simulation_run *run = get_run_from_oracle(oracle);
    const ls_map_node *node =
        run->records_path ? ls_map_find(&run->timer_starts, (uintptr_t)timer) : NULL;
    return node ? LS_OWNER(node, struct timer_start, task)->time_variable : 0;
}

static bool should_inject_random_delay(struct simulation_run *run)
{
    return run->is_random && run->jitter_ms > run->injected_ms &&
           draw_random(run) < run->random.delay_probability;
}

/* Returns a delay in [0, `max_ms`]. Both ends are favoured, because races are most likely there,
 * where a timer is about to expire. */
static uint32_t draw_delay_ms(struct simulation_run *run, int64_t max_ms)
{
    double sample = draw_random(run);
    return sample < 0.4 ? 0 : sample < 0.6 ? (uint32_t)max_ms : draw_index(run, max_ms + 1);
}

static uint32_t choose_delay_ms(struct simulation_run *run, ls_choice_point choice_point,
                                uint32_t index)
{
    const struct deviation *deviation = find_scheduled_deviation(run, choice_point, index);
    if (choice_point == LS_IN_BLOCKING_CALL && run->is_random)
        return draw_delay_ms(run, run->max_blocking_delay_ms);
    if (should_inject_random_delay(run))
        return 1 + draw_index(run, draw_random(run) < 0.5 ? 1 : run->jitter_ms - run->injected_ms);
    return deviation ? deviation->value : 0;
}

static struct subject get_work_subject(const struct simulation_run *run, uint32_t number)
{
    return number && number <= ARRAY_COUNT(run->work_subjects, struct subject)
               ? ARRAY_ITEMS(run->work_subjects, struct subject)[number - 1]
               : (struct subject){"work", MAIN_LABEL};
}

static const char timer_name[] = "timer";

static struct subject get_subject(const struct simulation_run *run, ls_choice_point choice_point,
                                  const ls_task *task)
{
    const ls_task *running = ls_loop_get_task(run->runner.loop);
    switch (choice_point) {
    case LS_BEFORE_TIMER_START:
    case LS_BEFORE_TIMERS_PHASE:
        return (struct subject){timer_name, task->label};
    case LS_BEFORE_WORK_START:
        return get_work_subject(run, ARRAY_COUNT(run->work_subjects, struct subject));
    case LS_BEFORE_CLOCK_READ:
        return (struct subject){"clock reading", run->readings.label};
    case LS_IN_BLOCKING_CALL:
        return run->blocking_call;
    default:
        return (struct subject){"code", running ? running->label : MAIN_LABEL};
    }
}

static ls_instant inject_delay(ls_oracle *oracle, ls_instant now, ls_choice_point choice_point,
                               const ls_task *task)
{
    struct simulation_run *run = get_run_from_oracle(oracle);
    uint32_t index = run->choice_counts[choice_point]++;
    struct deviation deviation = {choice_point, index, choose_delay_ms(run, choice_point, index)};
    struct subject subject = get_subject(run, choice_point, task);
    struct deviation_detail detail = {.label = subject.label};
    struct path_step step = {TIME_STEP, .choice_index = index, .subject = subject,
                             .time = {.from = now, .choice_point = choice_point}};
    if (choice_point == LS_BEFORE_TIMER_START) {
        detail.is_interval = ls_task_is_scheduled(task);
        if (!detail.is_interval && run->io.backend.pick_branch)
            ARRAY_PUSH(run->timer_subjects, struct subject, subject);
        detail.subject = ARRAY_COUNT(run->timer_subjects, struct subject);
    } else if (choice_point == LS_BEFORE_WORK_START) {
        detail.subject = ARRAY_COUNT(run->work_subjects, struct subject);
    } else if (choice_point == LS_IN_BLOCKING_CALL) {
        step.time.max_delay_ms = run->max_blocking_delay_ms;
        run->uncertainty_ms += run->max_blocking_delay_ms;
    }
    if (deviation.value)
        record_deviation(run, deviation, detail);
    run->is_timed |= choice_point == LS_BEFORE_TIMER_START || choice_point == LS_BEFORE_CLOCK_READ;
    run->injected_ms += get_injected_ms(&deviation);
    update_spread(run);
    ls_instant later =
        add_time_variable(run, now.ms + deviation.value, subject, record_step(run, step, 0));
    if (choice_point == LS_BEFORE_TIMER_START && run->records_path)
        record_timer_start(run, task, later.time_variable);
    return later;
}

/* Returns how much longer than `min_ns` an operation may take, which is at least `bound_ms`. Its
 * duration varies between runs and machines, so the bound covers twice the measured one. */
static uint32_t widen_bound(struct simulation_run *run, struct subject subject, uint64_t min_ns,
                            uint64_t measured_ns, uint32_t bound_ms)
{
    uint64_t max_ms = 2 * measured_ns / LS_NS_PER_MS;
    uint64_t min_ms = min_ns / LS_NS_PER_MS;
    if (!run->widens_bounds || max_ms <= min_ms + bound_ms)
        return bound_ms;
    simulation_run_add_to_table(run, &run->owner->result.exploration->widened_ms, subject, max_ms,
                                true);
    return (uint32_t)(max_ms - min_ms);
}

void oracle_block(struct execution *execution, const struct blocking_call *call)
{
    struct simulation_run *run = get_simulation_run(execution);
    run->blocking_call = (struct subject){call->name, call->label};
    run->max_blocking_delay_ms =
        widen_bound(run, run->blocking_call, call->min_ns, call->measured_ns, 0);
    ls_simulate_time(run->runner.loop, call->min_ns);
    ls_simulation_inject_delay(run->runner.loop, LS_IN_BLOCKING_CALL, NULL);
}

bool oracle_choose_late_reading(struct simulation_run *run, uint32_t number, uint32_t label,
                                bool starts_variable)
{
    if (!find_scheduled_deviation(run, LATE_READING, number) &&
        !(starts_variable && should_inject_random_delay(run)))
        return false;
    record_deviation(run, (struct deviation){LATE_READING, number, 1},
                     (struct deviation_detail){.label = label});
    run->injected_ms++;
    update_spread(run);
    return true;
}

static struct subject get_variable_subject(const struct path *path, ls_instant instant)
{
    return path_get_variable(path, instant.time_variable < path_get_variable_count(path)
                                       ? instant.time_variable
                                       : 0)
        ->subject;
}

static void on_comparison(ls_oracle *oracle, ls_order holds, bool is_contested)
{
    struct simulation_run *run = get_run_from_oracle(oracle);
    if (!run->records_path || run->path.variables.failed)
        return;
    bool is_within_spread = holds.late.ms - holds.early.ms < oracle->spread_ms;
    struct subject early = get_variable_subject(&run->path, holds.early);
    struct subject late = get_variable_subject(&run->path, holds.late);
    record_step(
        run,
        (struct path_step){COMPARISON_STEP, is_within_spread, is_within_spread && is_contested,
                           .subject = late.name == timer_name ? late : early, .comparison = holds},
        holds.early.time_variable);
}

static void on_ranking(ls_oracle *oracle, const ls_timer_candidate *candidates, size_t count,
                       bool is_partial)
{
    struct simulation_run *run = get_run_from_oracle(oracle);
    struct path *path = &run->path;
    if (!run->records_path || path->variables.failed)
        return;
    struct path_step step = {
        RANKING_STEP, count > 1, count > 1,
        .subject = get_variable_subject(path, candidates->expiry),
        .alternatives = {.first = ARRAY_COUNT(path->candidates, ls_timer_candidate),
                         .count = (uint32_t)count}};
    path->is_partial |= is_partial;
    if (record_step(run, step, candidates->sequence))
        append_text(&path->candidates,
                    (struct text){(const char *)candidates, count * sizeof *candidates});
}

static void on_clock_read(ls_oracle *oracle, ls_instant now)
{
    get_run_from_oracle(oracle)->readings.now = now;
}

static void on_work(ls_oracle *oracle, ls_simulated_work *work)
{
    struct simulation_run *run = get_run_from_oracle(oracle);
    struct subject subject = {work->name, work->label};
    if (run->io.backend.pick_branch)
        ARRAY_PUSH(run->work_subjects, struct subject, subject);
    const struct deviation *wider = find_scheduled_deviation(run, WIDER_BOUND, work->number - 1);
    uint32_t delay_ms = wider && wider->value > run->schedule.io_ms
                            ? wider->value
                            : widen_bound(run, subject, work->min_duration_ns, work->measured_ns,
                                          run->schedule.io_ms);
    if (delay_ms > run->schedule.io_ms)
        record_deviation(run, (struct deviation){WIDER_BOUND, work->number - 1, delay_ms},
                         (struct deviation_detail){.label = work->label});
    work->max_delay_ms = delay_ms;
    oracle->max_io_ms = delay_ms > oracle->max_io_ms ? delay_ms : oracle->max_io_ms;
    run->is_timed |= work->min_duration_ns >= LS_NS_PER_MS;
}

static bool is_feasible(const ls_poll_choice *choice, const ls_poll_option *option)
{
    ls_window window = ls_poll_get_window(choice, option);
    return window.first_ms <= window.last_ms;
}

/* Returns the feasible option whose encoding is `code`. Falls back to the other feasible option for
 * the same work, and then to `default_option`. */
static const ls_poll_option *find_option(const ls_poll_choice *choice, uint32_t code,
                                         const ls_poll_option *default_option)
{
    const ls_poll_option *found = default_option;
    for (const ls_poll_option *option = choice->options;
         option < choice->options + choice->option_count; option++) {
        if (option->work_number == code / 2 && is_feasible(choice, option) &&
            encode_option(found) != code)
            found = option;
    }
    return found;
}

static const ls_poll_option *draw_option(struct simulation_run *run, const ls_poll_choice *choice,
                                         const ls_poll_option *default_option)
{
    const ls_poll_option *found = default_option;
    int64_t eligible_count = 0;
    for (const ls_poll_option *option = choice->options;
         option < choice->options + choice->option_count; option++) {
        bool is_eligible = !option->is_marginal || default_option->is_marginal || choice->is_timed;
        if (is_eligible && is_feasible(choice, option) && !draw_index(run, ++eligible_count))
            found = option;
    }
    return found;
}

static void record_choice(struct simulation_run *run, const ls_poll_choice *choice,
                          const ls_poll_option *option, ls_instant *finish)
{
    struct path *path = &run->path;
    const ls_poll_option *first_work =
        choice->options + (choice->poll_state == LS_POLL_HAS_DELIVERED);
    struct subject subject =
        get_work_subject(run, option->work_number ? option->work_number : first_work->work_number);
    struct path_step step = {POLL_STEP,
                             true,
                             choice->is_timed,
                             run->choice_counts[OTHER_RESULT] - 1,
                             .subject = subject,
                             .alternatives = {ARRAY_COUNT(path->options, ls_poll_option),
                                              (uint32_t)choice->option_count,
                                              (uint32_t)(option - choice->options),
                                              ARRAY_COUNT(path->choices, ls_poll_choice)}};
    path->is_partial |= choice->is_partial;
    bool is_recorded = record_step(run, step, encode_option(option));
    if (is_recorded) {
        ARRAY_PUSH(path->choices, ls_poll_choice, *choice);
        append_text(&path->options, (struct text){(const char *)choice->options,
                                                  choice->option_count * sizeof *option});
    }
    *finish = add_time_variable(run, finish->ms, subject, is_recorded);
    run->uncertainty_ms += option->work_number ? run->oracle.max_io_ms : 0;
    update_spread(run);
}

static const ls_poll_option *choose_option(ls_oracle *oracle, const ls_poll_choice *choice,
                                           ls_instant *finish)
{
    struct simulation_run *run = get_run_from_oracle(oracle);
    uint32_t index = run->choice_counts[OTHER_RESULT]++;
    const ls_poll_option *default_option = ls_poll_get_default_option(choice);
    const struct deviation *other = find_scheduled_deviation(run, OTHER_RESULT, index);
    const struct deviation *later = find_scheduled_deviation(run, LATER_RESULT, index);
    bool is_random = run->is_random && draw_random(run) < run->random.reorder_probability;
    const ls_poll_option *option = is_random ? draw_option(run, choice, default_option)
                                   : other   ? find_option(choice, other->value, default_option)
                                             : default_option;
    ls_window window = ls_poll_get_window(choice, option);
    int64_t max_ms = window.last_ms - window.first_ms;
    uint32_t delay_ms = is_random                         ? draw_delay_ms(run, max_ms)
                        : later && later->value <= max_ms ? later->value
                                                          : 0;
    finish->ms = window.first_ms + delay_ms;
    struct deviation_detail detail = {option->work_number, default_option->work_number,
                                      choice->first_timer ? choice->first_timer->label : MAIN_LABEL,
                                      .ms = (uint32_t)(finish->ms - option->rank.ms),
                                      (uint8_t)choice->poll_state};
    for (const ls_poll_option *candidate = choice->options;
         candidate < choice->options + choice->option_count; candidate++)
        detail.defers_all_work |= !option->work_number && candidate->work_number &&
                                  candidate->work_number != default_option->work_number;
    detail.ties_with_timer = !option->was_finished && option->upper_bound_count &&
                             finish->ms == option->upper_bounds[0].ms;
    if (option != default_option)
        record_deviation(run, (struct deviation){OTHER_RESULT, index, encode_option(option)},
                         detail);
    if (delay_ms)
        record_deviation(run, (struct deviation){LATER_RESULT, index, delay_ms}, detail);
    record_choice(run, choice, option, finish);
    return option;
}

static void on_quiescent(ls_oracle *oracle)
{
    struct simulation_run *run = get_run_from_oracle(oracle);
    const struct path *path = &run->path;
    uint32_t count = ARRAY_COUNT(path->steps, struct path_step);
    if (count && ARRAY_ITEMS(path->steps, struct path_step)[count - 1].kind != QUIESCENT_STEP)
        record_step(run, (struct path_step){.kind = QUIESCENT_STEP}, 0);
    run->uncertainty_ms = 0;
    update_spread(run);
}

uint32_t oracle_pick_branch(struct execution *execution, uint32_t count, uint32_t label)
{
    struct simulation_run *run = get_simulation_run(execution);
    uint32_t index = run->choice_counts[OTHER_BRANCH]++;
    const struct deviation *other = find_scheduled_deviation(run, OTHER_BRANCH, index);
    uint32_t branch = run->is_random                  ? draw_index(run, count)
                      : other && other->value < count ? other->value
                                                      : 0;
    if (branch)
        record_deviation(run, (struct deviation){OTHER_BRANCH, index, branch},
                         (struct deviation_detail){.label = label});
    record_step(run,
                (struct path_step){BRANCH_STEP, .choice_index = index, .subject = {"choose", label},
                                   .alternatives = {.count = count, .selected = branch}},
                branch);
    return branch;
}

/* Each random run draws its own probabilities, so some runs deviate at one choice point and some at
 * all of them. The delay probability is scaled by the previous run's number of choice points. */
static void draw_probabilities(struct simulation_run *run)
{
    double choice_count = 1;
    for (size_t i = 0; i < LS_CHOICE_POINT_COUNT; i++)
        choice_count += run->choice_counts[i];
    run->random.delay_probability =
        draw_random(run) < 0.3 ? 0 : draw_random(run) * (run->jitter_ms + 1) / choice_count;
    run->random.reorder_probability =
        draw_random(run) < 0.5 ? 1 : draw_random(run) * draw_random(run);
}

void oracle_begin(struct simulation_run *run)
{
    run->oracle = (ls_oracle){run->schedule.io_ms, run->schedule.io_ms, 0,
                              inject_delay,        get_timer_variable,  on_comparison,
                              on_ranking,          on_clock_read,       on_work,
                              choose_option,       on_quiescent,        run->oracle.get_stop_kind};
    draw_probabilities(run);
    memset(run->choice_counts, 0, sizeof run->choice_counts);
    memset(run->cursors, 0, sizeof run->cursors);
    run->deviations.length = run->details.length = run->work_subjects.length =
        run->timer_subjects.length = 0;
    run->injected_ms = run->uncertainty_ms = 0;
    run->is_timed = false;
    run->readings = (struct reading_state){};
    update_spread(run);
    ls_instant start = ls_simulation_restart(run->runner.loop, &run->oracle);
    run->start_ms = start.ms;
    run->first_tick = ls_loop_get_tick_count(run->runner.loop);
    run->arena = (ls_arena){.loop = run->runner.loop, .account = &run->owner->account};
    path_reset(&run->path, start);
    if (run->records_path && !ls_map_init(&run->timer_starts)) {
        run->records_path = false;
        run->path.is_partial = true;
    }
}

void oracle_end(struct simulation_run *run)
{
    if (run->records_path)
        ls_map_free(&run->timer_starts);
    ls_arena_free(&run->arena);
}

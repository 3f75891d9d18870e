#include "api/explore/branches.h"

/* The state of a traversal of a path. The solver holds the constraints of all steps before
 * `index`. */
struct walk {
    struct branch_finder *finder;
    const struct path *path;
    struct solver *solver;
    const struct path_step *steps;
    uint32_t index;
    uint32_t time_variable;  /* The most recently added time variable. */
    uint32_t reading_end;    /* No reading at or after this index has been used yet. */
    uint32_t sample_from_ms; /* The next branch's `min_injected_ms` if it is a sample, or 0. */
    bool is_stopped;
};

static bool add_constraint(struct walk *walk, ls_order constraint)
{
    return solver_add_constraint(walk->solver, constraint.early.time_variable,
                                 constraint.late.time_variable,
                                 path_get_offset_ms(walk->path, constraint.early) -
                                     path_get_offset_ms(walk->path, constraint.late));
}

static ls_instant get_variable_instant(const struct walk *walk, uint32_t time_variable)
{
    return (ls_instant){path_get_variable(walk->path, time_variable)->ms, time_variable};
}

/* Returns the time of `instant` in the solver's solution, relative to the start of the run. */
static int64_t get_solved_ms(const struct walk *walk, ls_instant instant)
{
    return solver_get_time(walk->solver, instant.time_variable) +
           path_get_offset_ms(walk->path, instant);
}

static void apply_solved_times(const struct walk *walk, ls_instant *instants, size_t count)
{
    for (size_t i = 0; i < count; i++)
        instants[i].ms = get_solved_ms(walk, instants[i]);
}

static const ls_poll_option *get_step_options(const struct walk *walk, const struct path_step *step)
{
    return &ARRAY_ITEMS(walk->path->options, ls_poll_option)[step->alternatives.first];
}

static const ls_poll_choice *get_step_choice(const struct walk *walk, const struct path_step *step)
{
    return &ARRAY_ITEMS(walk->path->choices, ls_poll_choice)[step->alternatives.choice];
}

static void append_deviation(struct walk *walk, uint32_t kind, uint32_t index, int64_t value)
{
    ARRAY_PUSH(walk->finder->deviations, struct deviation, {kind, index, (uint32_t)value});
}

/* The default option depends on the timing, so it is recomputed from the solver's solution. */
static void append_poll_deviations(struct walk *walk, const struct path_step *step,
                                   uint32_t selected, uint32_t time_variable)
{
    ls_poll_option options[LS_MAX_OPTIONS];
    ls_poll_choice choice = *get_step_choice(walk, step);
    choice.options =
        memcpy(options, get_step_options(walk, step), step->alternatives.count * sizeof *options);
    apply_solved_times(walk, choice.deadlines, choice.deadline_count);
    for (ls_poll_option *option = options; option < options + step->alternatives.count; option++) {
        apply_solved_times(walk, &option->rank, 1);
        apply_solved_times(walk, option->lower_bounds, option->lower_bound_count);
        apply_solved_times(walk, option->upper_bounds, option->upper_bound_count);
    }
    int64_t delay_ms = solver_get_time(walk->solver, time_variable) -
                       ls_poll_get_window(&choice, &options[selected]).first_ms;
    if (ls_poll_get_default_option(&choice) != &options[selected])
        append_deviation(walk, OTHER_RESULT, step->choice_index, encode_option(&options[selected]));
    if (delay_ms)
        append_deviation(walk, LATER_RESULT, step->choice_index, delay_ms);
}

static void append_late_readings(struct walk *walk, bool is_current_late)
{
    const struct path_reading *readings = ARRAY_ITEMS(walk->path->readings, struct path_reading);
    for (uint32_t i = 0; i < walk->reading_end; i++) {
        uint32_t step_index = readings[i].step_index;
        if (step_index == walk->index ? is_current_late
                                      : step_index < walk->index && readings[i].is_late)
            append_deviation(walk, LATE_READING, readings[i].number, 1);
    }
}

/* Passes the solver's solution to `on_branch` as a schedule. `selected` is the current step's
 * option or branch index. For a reading, it is 1 if the reading is late. */
static void emit_branch(struct walk *walk, uint32_t selected, uint64_t decision)
{
    struct branch_finder *finder = walk->finder;
    finder->deviations.length = 0;
    uint32_t time_variable = 0;
    for (const struct path_step *step = walk->steps; step <= &walk->steps[walk->index]; step++) {
        bool is_current = step == &walk->steps[walk->index];
        if (step->kind == TIME_STEP) {
            int64_t injected_ms = solver_get_time(walk->solver, ++time_variable) -
                                  get_solved_ms(walk, step->time.from);
            if (injected_ms)
                append_deviation(walk, step->time.choice_point, step->choice_index, injected_ms);
        } else if (step->kind == POLL_STEP) {
            append_poll_deviations(walk, step, is_current ? selected : step->alternatives.selected,
                                   ++time_variable);
        } else if (step->kind == BRANCH_STEP &&
                   (is_current ? selected : step->alternatives.selected)) {
            append_deviation(walk, OTHER_BRANCH, step->choice_index,
                             is_current ? selected : step->alternatives.selected);
        }
    }
    append_late_readings(walk, selected);
    const struct path_step *current = &walk->steps[walk->index];
    uint32_t total_ms = (uint32_t)walk->solver->cost_ms;
    struct branch branch = {finder->run->schedule,
                            walk->index + 1,
                            mix_hash(current->hash, decision),
                            current->subject,
                            total_ms,
                            walk->sample_from_ms ? walk->sample_from_ms : total_ms,
                            walk->sample_from_ms > 0};
    branch.schedule.deviations = ARRAY_ITEMS(finder->deviations, struct deviation);
    branch.schedule.count = ARRAY_COUNT(finder->deviations, struct deviation);
    walk->is_stopped |= finder->deviations.failed || !finder->on_branch(finder, &branch);
}

/* Emits a branch if `constraints` are feasible, and returns whether they are. Restores the
 * solver. */
static bool try_constraints(struct walk *walk, const ls_order *constraints, size_t count,
                            uint32_t selected, uint64_t decision)
{
    struct solver_checkpoint checkpoint = solver_save_checkpoint(walk->solver);
    bool is_feasible = !walk->is_stopped;
    for (size_t i = 0; is_feasible && i < count; i++)
        is_feasible = add_constraint(walk, constraints[i]);
    if (is_feasible)
        emit_branch(walk, selected, decision);
    solver_restore_checkpoint(walk->solver, checkpoint);
    return is_feasible;
}

/* Adds `constraints` permanently. The recorded run satisfies them, so they are feasible. */
static void commit_constraints(struct walk *walk, const ls_order *constraints, size_t count)
{
    for (size_t i = 0; i < count; i++)
        walk->is_stopped |= !add_constraint(walk, constraints[i]);
}

static size_t build_ranking_constraints(const ls_timer_candidate *candidates, size_t count,
                                        size_t first_index, ls_order *constraints)
{
    size_t constraint_count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t tie_offset_ms = candidates[first_index].sequence > candidates[i].sequence;
        if (i != first_index)
            constraints[constraint_count++] =
                (ls_order){ls_instant_add_ms(candidates[first_index].expiry, tie_offset_ms),
                           candidates[i].expiry};
    }
    return constraint_count;
}

static void walk_ranking(struct walk *walk, const struct path_step *step, bool should_branch)
{
    const ls_timer_candidate *candidates =
        &ARRAY_ITEMS(walk->path->candidates, ls_timer_candidate)[step->alternatives.first];
    ls_order constraints[LS_MAX_CANDIDATES];
    for (uint32_t i = 1; should_branch && i < step->alternatives.count; i++)
        try_constraints(
            walk, constraints,
            build_ranking_constraints(candidates, step->alternatives.count, i, constraints), 0,
            candidates[i].sequence);
    commit_constraints(
        walk, constraints,
        build_ranking_constraints(candidates, step->alternatives.count, 0, constraints));
}

/* A reading that has been used, and its nearest neighbours that were used before it, or NULL. */
struct used_reading {
    const struct path_reading *reading, *previous, *next;
};

static struct used_reading find_used_neighbours(const struct walk *walk, uint32_t index)
{
    const struct path_reading *readings = ARRAY_ITEMS(walk->path->readings, struct path_reading);
    struct used_reading used = {.reading = &readings[index]};
    for (uint32_t i = index; i > 0 && !used.previous; i--)
        used.previous = readings[i - 1].step_index < walk->index ? &readings[i - 1] : NULL;
    for (uint32_t i = index + 1; i < walk->reading_end && !used.next; i++)
        used.next = readings[i].step_index < walk->index ? &readings[i] : NULL;
    return used;
}

/* Constrains the reading to `ms` and `is_late`. Clocks are monotonic, so within one millisecond all
 * readings after a late one are late too, and together they cost 1 ms. Fails as
 * solver_add_constraint does. */
static bool constrain_reading(struct walk *walk, struct used_reading used, int64_t ms, bool is_late)
{
    bool shares_next_ms = used.next && used.next->instant.ms == ms;
    bool follows_late = used.previous && used.previous->instant.ms == ms && used.previous->is_late;
    ls_instant value = {ms, 0};
    return (is_late ? !shares_next_ms || used.next->is_late : !follows_late) &&
           add_constraint(walk, (ls_order){value, used.reading->instant}) &&
           add_constraint(walk, (ls_order){used.reading->instant, value}) &&
           (!is_late || follows_late || shares_next_ms || solver_increment_cost(walk->solver));
}

/* Returns whether `ms` and `is_late` are feasible for the reading. If so, and they differ from the
 * recorded values, emits a branch. */
static bool try_reading(struct walk *walk, struct used_reading used, int64_t ms, bool is_late)
{
    struct solver_checkpoint checkpoint = solver_save_checkpoint(walk->solver);
    bool is_feasible = !walk->is_stopped && constrain_reading(walk, used, ms, is_late);
    if (is_feasible && (ms != used.reading->instant.ms || is_late != used.reading->is_late))
        emit_branch(walk, is_late, encode_reading(ms, is_late));
    solver_restore_checkpoint(walk->solver, checkpoint);
    return is_feasible;
}

/* The program may depend on the reading in any way, so each feasible value is a branch. */
static void enumerate_readings(struct walk *walk, struct used_reading used)
{
    for (int64_t direction = -1; direction <= 1; direction += 2) {
        bool is_feasible = true;
        for (int64_t ms = used.reading->instant.ms - (direction < 0); is_feasible;
             ms += direction) {
            is_feasible = try_reading(walk, used, ms, false);
            is_feasible |= try_reading(walk, used, ms, true);
        }
    }
}

/* Tries later values at doubling distances, and then bisects for the latest feasible one. */
static void sample_readings(struct walk *walk, struct used_reading used)
{
    int64_t covered_ms = walk->finder->run->owner->result.settings->clock.jitter_ms;
    int64_t ms = used.reading->instant.ms;
    bool is_growing = true;
    for (int64_t step_ms = 1; step_ms && !walk->is_stopped;
         step_ms = is_growing ? 2 * step_ms : step_ms / 2) {
        struct solver_checkpoint checkpoint = solver_save_checkpoint(walk->solver);
        bool is_feasible = constrain_reading(walk, used, ms + step_ms, false);
        is_growing &= is_feasible;
        ms += is_feasible ? step_ms : 0;
        if (is_feasible && walk->solver->cost_ms > covered_ms) {
            walk->sample_from_ms =
                (uint32_t)(covered_ms < checkpoint.cost_ms ? checkpoint.cost_ms : covered_ms + 1);
            covered_ms = walk->solver->cost_ms;
            emit_branch(walk, false, encode_reading(ms, false));
        }
        solver_restore_checkpoint(walk->solver, checkpoint);
    }
    walk->sample_from_ms = 0;
}

static void walk_reading(struct walk *walk, const struct path_step *step, bool should_branch)
{
    if (walk->reading_end <= step->reading_index)
        walk->reading_end = step->reading_index + 1;
    struct used_reading used = find_used_neighbours(walk, step->reading_index);
    if (should_branch)
        (walk->finder->samples_readings ? sample_readings : enumerate_readings)(walk, used);
    walk->is_stopped |=
        !constrain_reading(walk, used, used.reading->instant.ms, used.reading->is_late);
}

enum { MAX_OPTION_CONSTRAINTS = 5 };

static size_t build_option_constraints(const ls_poll_option *option, ls_instant finish,
                                       ls_order *constraints)
{
    size_t count = 0;
    for (size_t i = 0; i < option->lower_bound_count; i++)
        constraints[count++] = (ls_order){option->lower_bounds[i], finish};
    for (size_t i = 0; i < option->upper_bound_count; i++)
        constraints[count++] = (ls_order){finish, option->upper_bounds[i]};
    return count;
}

static void try_option(struct walk *walk, const struct path_step *step, uint32_t index,
                       bool is_observable)
{
    const ls_poll_choice *choice = get_step_choice(walk, step);
    const ls_poll_option *options = get_step_options(walk, step);
    ls_order constraints[MAX_OPTION_CONSTRAINTS];
    size_t count = build_option_constraints(
        &options[index], get_variable_instant(walk, walk->time_variable), constraints);
    uint64_t decision = encode_option(&options[index]);
    if (!options[index].is_marginal || options[step->alternatives.selected].is_marginal) {
        try_constraints(walk, constraints, count, index, decision);
        return;
    }
    for (size_t i = 0; is_observable && i < choice->margin_count; i++) {
        constraints[count] = choice->margins[i];
        if (try_constraints(walk, constraints, count + 1, index, decision))
            return;
    }
}

static void walk_poll(struct walk *walk, const struct path_step *step, bool may_branch,
                      bool is_observable)
{
    const ls_poll_choice *choice = get_step_choice(walk, step);
    const ls_poll_option *selected = &get_step_options(walk, step)[step->alternatives.selected];
    ls_instant finish = get_variable_instant(walk, ++walk->time_variable);
    solver_add_variable(walk->solver, selected->lower_bounds[0].time_variable,
                        path_get_offset_ms(walk->path, selected->lower_bounds[0]), false);
    for (size_t i = 0; i < choice->deadline_count; i++)
        commit_constraints(walk, &(ls_order){finish, choice->deadlines[i]}, 1);
    for (uint32_t i = 0; may_branch && i < step->alternatives.count; i++) {
        if (i != step->alternatives.selected)
            try_option(walk, step, i, is_observable);
    }
    ls_order constraints[MAX_OPTION_CONSTRAINTS];
    commit_constraints(walk, constraints, build_option_constraints(selected, finish, constraints));
}

static void walk_time_step(struct walk *walk, const struct path_step *step)
{
    ls_instant from = step->time.from;
    bool has_cost = step->time.choice_point != LS_IN_BLOCKING_CALL;
    solver_add_variable(walk->solver, from.time_variable, path_get_offset_ms(walk->path, from),
                        has_cost);
    ls_order bound = {get_variable_instant(walk, ++walk->time_variable),
                      ls_instant_add_ms(from, step->time.max_delay_ms)};
    commit_constraints(walk, &bound, !has_cost);
}

/* `is_observable` is true if another timing at this step could change what the program observes, at
 * this step or later. */
static void walk_step(struct walk *walk, bool may_branch, bool is_observable)
{
    const struct path_step *step = &walk->steps[walk->index];
    bool should_branch = may_branch && is_observable && step->is_within_spread;
    switch (step->kind) {
    case TIME_STEP:
        walk_time_step(walk, step);
        break;
    case COMPARISON_STEP:
        if (should_branch)
            try_constraints(walk, (ls_order[]){ls_order_negate(step->comparison)}, 1, 0,
                            step->comparison.late.time_variable);
        commit_constraints(walk, &step->comparison, 1);
        break;
    case RANKING_STEP:
        walk_ranking(walk, step, should_branch);
        break;
    case READING_STEP:
        walk_reading(walk, step, should_branch);
        break;
    case POLL_STEP:
        walk_poll(walk, step, may_branch, is_observable);
        break;
    case BRANCH_STEP:
        for (uint32_t i = 0; may_branch && i < step->alternatives.count; i++) {
            if (i != step->alternatives.selected)
                try_constraints(walk, NULL, 0, i, i);
        }
        break;
    case QUIESCENT_STEP:
        break;
    }
}

/* Returns the index after the last race that the timing of the current step can affect. Timing has
 * no effect beyond a quiescent step, unless the program reads the clock afterwards. */
static uint32_t find_races_end(const struct walk *walk, uint32_t count, uint32_t readings_end)
{
    uint32_t end = readings_end;
    for (uint32_t i = walk->index; i < count && walk->steps[i].kind != QUIESCENT_STEP; i++)
        end = walk->steps[i].is_race && i + 1 > end ? i + 1 : end;
    return end;
}

void branch_finder_init(struct branch_finder *finder, struct simulation_run *run,
                        branch_callback *on_branch)
{
    struct buffer empty = simulation_run_new_buffer(run);
    *finder = (struct branch_finder){
        run, on_branch, false, {empty, empty, empty, empty, .visited = empty}, empty};
}

void branch_finder_free(struct branch_finder *finder)
{
    solver_free(&finder->solver);
    buffer_free(&finder->deviations);
}

bool find_branches(struct branch_finder *finder, uint32_t first_step, uint32_t limit_ms)
{
    const struct path *path = &finder->run->path;
    struct walk walk = {finder, path, &finder->solver,
                        .steps = ARRAY_ITEMS(path->steps, struct path_step)};
    uint32_t count = ARRAY_COUNT(path->steps, struct path_step);
    uint32_t readings_end = 0;
    uint32_t choices_end = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct path_step *step = &walk.steps[i];
        readings_end = step->kind == READING_STEP ? i + 1 : readings_end;
        choices_end = step->is_race || step->kind == POLL_STEP || step->kind == BRANCH_STEP
                          ? i + 1
                          : choices_end;
    }
    if (path_has_failed(path))
        return false;
    solver_reset(walk.solver, limit_ms);
    uint32_t races_end = find_races_end(&walk, count, readings_end);
    for (; first_step < choices_end && walk.index < choices_end && !walk.is_stopped; walk.index++) {
        if (walk.index && walk.steps[walk.index - 1].kind == QUIESCENT_STEP)
            races_end = find_races_end(&walk, count, readings_end);
        walk_step(&walk, walk.index >= first_step, walk.index < races_end);
        walk.is_stopped |= solver_has_failed(walk.solver) ||
                           (walk.index % 64 == 63 && simulation_run_get_interruption(finder->run));
    }
    return !walk.is_stopped;
}

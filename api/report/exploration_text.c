/* Formats an exploration result for a terminal, starting with the verdict. */
#include <inttypes.h>

#include "api/job/exploration_result.h"
#include "api/report/result.h"
#include "api/support/escape.h"

enum { INDENT = 2, CONTEXT_LINE_COUNT = 2, EXCERPT_LINE_COUNT = 10, MAX_RANDOM_OUTCOMES = 2 };

static void append_verdict(struct buffer *out, const struct exploration_result *exploration)
{
    struct outcome_counts counts = count_outcomes(exploration);
    size_t count = exploration->outcome_count;
    size_t conclusive_count = count - counts.inconclusive;
    const char *count_prefix = exploration->has_more_outcomes ? "more than " : "";
    if (!count)
        append_string(out, "No run ended");
    else if (count == 1)
        append_string(out, counts.failed ? "FAILS: one outcome" : "One outcome");
    else if (counts.failed)
        append_format(out, "FAILS in %zu of %s%zu outcomes", counts.failed, count_prefix, count);
    else if (conclusive_count - counts.random > 1)
        append_format(out, "A race: %s%zu outcomes", count_prefix, count);
    else
        append_format(out, "%s%s%zu outcomes", conclusive_count > 1 ? "Random: " : "", count_prefix,
                      count);
    append_string(out, exploration->incomplete_reason ? ", not complete." : ", complete.");
    if (exploration->incomplete_reason && !counts.failed && conclusive_count <= 1)
        append_string(out, " The result is inconclusive.");
    if (exploration->unsupported) {
        append_string(out, " Unsupported: ");
        append_escaped(out, text_from_string(exploration->unsupported->name), ESCAPE_PLAIN);
        append_string(out, exploration->unsupported->next ? ", and more below." : ".");
    }
    append_string(out, "\n");
}

static void append_coverage(struct buffer *out, const struct result *result)
{
    static const char *const reason_messages[] = {
        [INCOMPLETE_RUN_LIMIT] = "There are more timings than runs were allowed.",
        [INCOMPLETE_DEADLINE] = "The search reached its deadline.",
        [INCOMPLETE_MEMORY_LIMIT] = "The search ran out of memory.",
        [INCOMPLETE_CANCELLED] = "The search was cancelled.",
        [INCOMPLETE_SIZE_LIMIT] = "A run has too many choices to follow them all.",
        [INCOMPLETE_NONDETERMINISTIC] = "The job did not do the same under the same timing.",
        [INCOMPLETE_UNSUPPORTED] =
            "An unsupported call failed, so code that Node.js runs may not have run.",
    };
    const struct exploration_result *exploration = result->exploration;
    const struct clock_settings *clock = &result->settings->clock;
    append_format(out,
                  "%" PRIu64 " run%s %s in which up to %" PRIu32
                  " ms are lost, and I/O takes up to %" PRIu32 " ms.\n",
                  exploration->run_count, exploration->run_count == 1 ? "" : "s",
                  exploration->incomplete_reason ? "tried some of the timings"
                                                 : "covered every timing",
                  clock->jitter_ms, clock->io_ms);
    for (size_t i = 0; i < exploration->widened_ms.count; i++) {
        const struct operation_row *row = &exploration->widened_ms.rows[i];
        append_format(out, "The %s at %s may take up to %" PRIu64 " ms, twice its measured time.\n",
                      row->name, row->location, row->value);
    }
    if (exploration->other_seed_count)
        append_format(out,
                      "The job draws random values. That is for the seed %" PRId64 ", and %" PRIu32
                      " other seeds were sampled.\n",
                      result->settings->seed, exploration->other_seed_count);
    if (exploration->incomplete_reason)
        append_format(out, "%s\n", reason_messages[exploration->incomplete_reason]);
}

static void append_branch_counts(struct buffer *out, const struct operation_table *table)
{
    for (size_t i = 0; i < table->count && i < MAX_REPORTED_OPERATIONS; i++) {
        append_string(out, i ? "" : "These multiplied the runs:\n");
        append_format(out, "  the %s at %s, with %" PRIu64 " schedule%s\n", table->rows[i].name,
                      table->rows[i].location, table->rows[i].value,
                      table->rows[i].value == 1 ? "" : "s");
    }
}

static void append_margin(struct buffer *out, const struct margin *margin)
{
    if (margin->stall_ms)
        append_format(out, "The margin is %" PRIu32 " ms: a stall that long at %s %s.\n",
                      margin->stall_ms, margin->location,
                      outcome_is_failure(&margin->outcome) ? "makes the job fail"
                                                           : "gives another outcome");
    else if (margin->searched_ms)
        append_format(out,
                      "The margin is over %" PRIu32
                      " ms: no stall up to that long was found to give another outcome.\n",
                      margin->searched_ms);
}

static uint32_t count_common_lines(const struct output *a, const struct output *b)
{
    struct text rest_a = buffer_get_text(&a->lines);
    struct text rest_b = buffer_get_text(&b->lines);
    uint32_t count = 0;
    while (count < a->line_count && count < b->line_count &&
           text_equals(lines_take_line(&rest_a), lines_take_line(&rest_b)))
        count++;
    return count;
}

/* Appends the lines of `output` around `mismatch_index`, and marks that line if `marks_mismatch` is
 * true. */
static void append_output_excerpt(struct buffer *out, const struct output *output,
                                  uint32_t mismatch_index, bool marks_mismatch)
{
    struct text rest = buffer_get_text(&output->lines);
    uint32_t first =
        mismatch_index > CONTEXT_LINE_COUNT + 1 ? mismatch_index - CONTEXT_LINE_COUNT : 0;
    uint32_t end = output->line_count > first + EXCERPT_LINE_COUNT + 1 ? first + EXCERPT_LINE_COUNT
                                                                       : output->line_count;
    if (first)
        append_format(out, "    (%" PRIu32 " lines before)\n", first);
    for (uint32_t i = 0; i < end; i++) {
        struct text line = lines_take_line(&rest);
        if (i < first)
            continue;
        append_string(out, marks_mismatch && i == mismatch_index ? "  * > " : "    > ");
        append_unquoted_line(out, line);
        append_string(out, "\n");
    }
    if (end < output->line_count || output->dropped_line_count)
        append_format(out, "    (%" PRIu64 " more lines)\n",
                      output->line_count - end + output->dropped_line_count);
    else if (!output->line_count)
        append_string(out, "    (no output)\n");
}

static void append_reasons(struct buffer *out, const struct outcome *outcome)
{
    const char *end = outcome->texts.bytes + outcome->texts.length;
    const char *conjunction = "  because ";
    for (const char *text = outcome_get_text(outcome, OUTCOME_REASONS); text < end;
         text = skip_string(text)) {
        struct text rest = text_from_string(text);
        if (text_skip_prefix(&rest, "\t")) {
            append_string(out, "    ");
            append_text(out, text_split(&rest, '\t'));
            append_string(out, " | ");
        } else {
            append_string(out, conjunction);
            conjunction = "  and ";
        }
        append_escaped(out, rest, ESCAPE_PLAIN);
        append_string(out, "\n");
    }
}

/* `first` is the first outcome, or NULL if `outcome` is the first. `common_line_count` is the
 * number of leading output lines that the two share. */
static void append_outcome_summary(struct buffer *out, const struct outcome *outcome,
                                   const struct outcome *first, uint32_t common_line_count)
{
    if (outcome->is_inconclusive)
        append_string(out, "inconclusive");
    else if (outcome->exit_code)
        append_format(out, "fails with exit code %u", outcome->exit_code);
    else
        append_string(out, "done");
    if (first && common_line_count < outcome->output.line_count)
        append_format(out, "; differs from outcome 1 at line %" PRIu32, common_line_count + 1);
    else if (first && common_line_count < first->output.line_count)
        append_format(out, "; lacks line %" PRIu32 " of outcome 1", common_line_count + 1);
    else if (first && outcome->output.hash != first->output.hash)
        append_string(out, outcome->output.dropped_line_count || first->output.dropped_line_count
                               ? "; differs from outcome 1 past the output limit"
                               : "; differs from outcome 1 in its streams or its bytes");
    append_string(out, "\n");
}

/* Appends `outcome`, starting on the line that contains its title. */
static void append_outcome(struct buffer *out, const struct exploration_result *exploration,
                           const struct outcome *outcome)
{
    const struct outcome *first = outcome == exploration->outcomes ? NULL : exploration->outcomes;
    const struct outcome *baseline =
        &exploration->outcomes[first || exploration->outcome_count == 1 ? 0 : 1];
    uint32_t common_line_count = count_common_lines(&outcome->output, &baseline->output);
    append_outcome_summary(out, outcome, first, common_line_count);
    append_output_excerpt(out, &outcome->output, baseline == outcome ? 0 : common_line_count,
                          first != NULL);
    if (outcome->exit_code) {
        append_format(out, "  error %s at %s: ", outcome_get_text(outcome, OUTCOME_ERROR_CODE),
                      outcome_get_text(outcome, OUTCOME_ERROR_LOCATION));
        append_escaped(out, text_from_string(outcome_get_text(outcome, OUTCOME_ERROR_MESSAGE)),
                       ESCAPE_PLAIN);
        append_stack(out, outcome_get_text(outcome, OUTCOME_ERROR_STACK), 2 * (size_t)INDENT);
        append_string(out, "\n");
    }
    append_reasons(out, outcome);
    const char *schedule = outcome_get_text(outcome, OUTCOME_SCHEDULE);
    if (exploration->command && exploration->command_end)
        append_format(out, "  replay: %s%s%s\n", exploration->command, schedule,
                      exploration->command_end);
    else
        append_format(out, "  replay: send the job with ?schedule=%s in place of explore\n",
                      schedule);
}

static void append_outcomes(struct buffer *out, const struct exploration_result *exploration)
{
    size_t random_count = 0;
    for (size_t i = 0; i < exploration->outcome_count; i++) {
        const struct outcome *outcome = &exploration->outcomes[i];
        bool is_random = outcome_is_random(outcome);
        if (is_random && !outcome->exit_code && ++random_count > MAX_RANDOM_OUTCOMES)
            continue;
        append_format(out, "\nOutcome %zu%s: ", i + 1,
                      !i          ? ", undisturbed"
                      : is_random ? ", random"
                                  : "");
        append_outcome(out, exploration, outcome);
    }
    if (random_count > MAX_RANDOM_OUTCOMES)
        append_format(out, "\nRandom outcomes that pass and are not shown: %zu.\n",
                      random_count - MAX_RANDOM_OUTCOMES);
}

void write_exploration_text(struct buffer *out, const struct result *result, uint64_t)
{
    const struct exploration_result *exploration = result->exploration;
    append_verdict(out, exploration);
    append_coverage(out, result);
    if (exploration_exceeded_budget(exploration))
        append_branch_counts(out, &exploration->branch_counts);
    append_unsupported(out, exploration->unsupported, "");
    append_margin(out, &exploration->margin);
    append_outcomes(out, exploration);
    if (exploration->margin.stall_ms) {
        append_format(out, "\nBeyond the bounds, with a stall of %" PRIu32 " ms: ",
                      exploration->margin.stall_ms);
        append_outcome(out, exploration, &exploration->margin.outcome);
    }
}

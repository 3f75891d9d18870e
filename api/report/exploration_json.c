#include "api/job/exploration_result.h"
#include "api/report/result.h"
#include "api/support/json.h"

static void write_outcome(struct buffer *out, const struct outcome *outcome)
{
    append_string(out, "{");
    json_write_string(out, "status", job_status_names[outcome->exit_code ? JOB_FAILED : JOB_DONE]);
    json_write_uint(out, "exit_code", outcome->exit_code);
    write_output_lines(out, buffer_get_text(&outcome->output.lines));
    if (outcome->output.dropped_line_count)
        json_write_uint(out, "output_dropped", outcome->output.dropped_line_count);
    if (outcome->exit_code) {
        append_string(out, ",\"error\":{");
        json_write_string(out, "code", outcome_get_text(outcome, OUTCOME_ERROR_CODE));
        json_write_string(out, "message", outcome_get_text(outcome, OUTCOME_ERROR_MESSAGE));
        json_write_string(out, "step", outcome_get_text(outcome, OUTCOME_ERROR_LOCATION));
        write_stack(out, outcome_get_text(outcome, OUTCOME_ERROR_STACK));
        append_string(out, "}");
    }
    if (outcome_is_random(outcome))
        append_string(out, ",\"random\":true");
    json_write_string(out, "schedule", outcome_get_text(outcome, OUTCOME_SCHEDULE));
    append_string(out, ",\"because\":[");
    const char *end = outcome->texts.bytes + outcome->texts.length;
    for (const char *text = outcome_get_text(outcome, OUTCOME_REASONS); text < end;
         text = skip_string(text)) {
        if (*text != '\t') {
            json_begin_item(out);
            append_json_string(out, text);
        }
    }
    append_string(out, "]}");
}

/* Writes the first `limit` rows of `table` as the array member `key`, unless `table` is empty. */
static void write_operation_table(struct buffer *out, const char *key, const char *value_key,
                                  const struct operation_table *table, size_t limit)
{
    if (!table->count)
        return;
    json_write_key(out, key);
    append_string(out, "[");
    for (size_t i = 0; i < table->count && i < limit; i++) {
        json_begin_item(out);
        append_string(out, "{");
        json_write_string(out, "operation", table->rows[i].name);
        json_write_string(out, "step", table->rows[i].location);
        json_write_uint(out, value_key, table->rows[i].value);
        append_string(out, "}");
    }
    append_string(out, "]");
}

static void write_margin(struct buffer *out, const struct margin *margin)
{
    if (margin->stall_ms) {
        append_string(out, ",\"margin\":{");
        json_write_uint(out, "ms", margin->stall_ms);
        json_write_string(out, "step", margin->location);
        json_write_key(out, "outcome");
        write_outcome(out, &margin->outcome);
        append_string(out, "}");
    } else if (margin->searched_ms) {
        append_string(out, ",\"margin\":{");
        json_write_uint(out, "exceeds_ms", margin->searched_ms);
        append_string(out, "}");
    }
}

void write_exploration_json(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    static const char *const reason_names[] = {[INCOMPLETE_RUN_LIMIT] = "runs",
                                               [INCOMPLETE_DEADLINE] = "deadline",
                                               [INCOMPLETE_MEMORY_LIMIT] = "memory",
                                               [INCOMPLETE_CANCELLED] = "cancelled",
                                               [INCOMPLETE_UNSUPPORTED] = "unsupported",
                                               [INCOMPLETE_SIZE_LIMIT] = "size",
                                               [INCOMPLETE_NONDETERMINISTIC] = "unrepeatable"};
    const struct exploration_result *exploration = result->exploration;
    write_result_header(out, result, result->status, now_ns);
    if (exploration->file)
        json_write_string(out, "file", exploration->file);
    json_write_uint(out, "runs", exploration->run_count);
    append_string(out,
                  exploration->incomplete_reason ? ",\"complete\":false" : ",\"complete\":true");
    if (exploration->incomplete_reason)
        json_write_string(out, "incomplete_because", reason_names[exploration->incomplete_reason]);
    if (exploration_exceeded_budget(exploration))
        write_operation_table(out, "multiplied_by", "schedules", &exploration->branch_counts,
                              MAX_REPORTED_OPERATIONS);
    write_unsupported(out, exploration->unsupported);
    json_write_uint(out, "jitter_ms", result->settings->clock.jitter_ms);
    json_write_uint(out, "io_ms", result->settings->clock.io_ms);
    write_operation_table(out, "widened_bounds", "max_ms", &exploration->widened_ms, SIZE_MAX);
    if (exploration->other_seed_count)
        json_write_uint(out, "other_seeds", exploration->other_seed_count);
    write_margin(out, &exploration->margin);
    if (exploration->has_more_outcomes)
        append_string(out, ",\"more_outcomes\":true");
    append_string(out, ",\"outcomes\":[");
    for (size_t i = 0; i < exploration->outcome_count; i++) {
        json_begin_item(out);
        write_outcome(out, &exploration->outcomes[i]);
    }
    append_string(out, "]}\n");
}

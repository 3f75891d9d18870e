#include "api/job/execution.h"

#include "api/job/policy.h"

void *execution_alloc(struct execution *execution, size_t size)
{
    void *memory = ls_arena_alloc(execution->arena, size);
    if (!memory)
        ls_scope_stop(execution->scope, LS_STOP_MEMORY, NULL);
    return memory;
}

void execution_exit(struct execution *execution)
{
    ls_scope_stop(execution->scope, LS_STOP_EXITED, NULL);
}

void execution_fail(struct execution *execution, const struct job_error *error)
{
    ls_scope_stop(execution->scope, LS_STOP_FAILED, (void *)error);
}

/* SplitMix64. An exported script uses the same generator, so that it makes the same choices. */
double execution_draw_random(struct execution *execution)
{
    struct result *result = execution->result;
    uint64_t bits = (uint64_t)result->seed + ++result->draw_count * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

/* Attributes the lines after `previous_count` to the running callback. A line belongs to the
 * callback that started it. */
static void finish_write(struct execution *execution, uint32_t previous_count)
{
    const struct output *output = &execution->result->output;
    const struct trace *trace = &execution->result->trace;
    if (trace->is_entry_open)
        trace_get_last_entry(trace)->line_count += (uint16_t)(output->line_count - previous_count);
    if (output->lines.failed)
        ls_scope_stop(execution->scope, LS_STOP_MEMORY, NULL);
}

[[gnu::cold]] static void forward_lines(const struct execution *execution, struct text quoted)
{
    char decoded[4];
    while (quoted.length) {
        for (struct text line = lines_strip_quotes(lines_take_line(&quoted)); line.length;)
            execution->on_write(lines_take_segment(&line, decoded), 1);
        execution->on_write(text_from_string("\n"), 1);
    }
}

void execution_log_lines(struct execution *execution, const struct lines *lines)
{
    uint32_t previous_count = execution->result->output.line_count;
    if (execution->on_write)
        forward_lines(execution, lines->quoted);
    else
        output_append_lines(&execution->result->output, lines);
    finish_write(execution, previous_count);
}

void execution_write(struct execution *execution, struct text text, int fd)
{
    uint32_t previous_count = execution->result->output.line_count;
    if (execution->on_write)
        execution->on_write(text, fd);
    else
        output_write(&execution->result->output, text, fd);
    finish_write(execution, previous_count);
}

void execution_record_unsupported(struct execution *execution, const char *name,
                                  const char *message, uint32_t label)
{
    struct result *result = execution->result;
    if (unsupported_is_ignored(result->settings->ignored_unsupported,
                               policy_get_working_directory(execution->policy), name))
        return;
    char location[LOCATION_SIZE];
    *result_write_location(location, result, label) = '\0';
    struct unsupported_call call = {name, message, location, label, NULL};
    if (!unsupported_list_append(&result->unsupported, execution->arena, &call))
        ls_scope_stop(execution->scope, LS_STOP_MEMORY, NULL);
}

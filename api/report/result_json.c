#include <inttypes.h>

#include "api/report/result.h"
#include "api/support/escape.h"
#include "api/support/json.h"
#include "api/trace/time_breakdown.h"

/* The maximum size in bytes of a trace entry's members, excluding its source location, those of
 * write_source_members and its attribution. */
enum { ENTRY_CAPACITY = 640 };

static uint64_t convert_to_us(uint64_t ns)
{
    return ns / LS_NS_PER_US;
}

void write_attribution(struct buffer *out, struct attribution attribution)
{
    json_write_string(out, "job", attribution.job_id);
    json_write_string(out, "name", attribution.name);
    json_write_string(out, "step", attribution.location);
}

static char *write_optional_members(char *cursor, const struct trace_entry *entry)
{
    const struct io_detail *io = &entry->io;
    unsigned traits = entry->kind->traits;
    if (traits & KIND_TIMER)
        cursor = write_uint(write_string(cursor, ",\"late_us\":"), convert_to_us(entry->delay_ns));
    if (entry->was_delayed)
        cursor = write_uint(write_string(cursor, ",\"delay_us\":"), convert_to_us(entry->delay_ns));
    if (traits & KIND_POOLED) {
        cursor =
            write_uint(write_string(cursor, ",\"pool_wait_us\":"), convert_to_us(io->pool_wait_ns));
        cursor =
            write_uint(write_string(cursor, ",\"pool_run_us\":"), convert_to_us(io->pool_run_ns));
        cursor =
            write_uint(write_string(cursor, ",\"delivery_us\":"), convert_to_us(entry->delay_ns));
        cursor = write_uint(write_string(cursor, ",\"thread\":"), io->thread);
    }
    if (traits & KIND_READS)
        cursor = write_uint(write_string(cursor, ",\"bytes\":"), io->bytes);
    return io->http_status ? write_uint(write_string(cursor, ",\"http_status\":"), io->http_status)
                           : cursor;
}

static void write_frames(struct buffer *out, const char *stack)
{
    append_string(out, "[");
    for (struct text rest = text_from_string(stack); rest.length;) {
        json_begin_item(out);
        append_string(out, "\"");
        append_escaped(out, text_split(&rest, '\n'), ESCAPE_QUOTED);
        append_string(out, "\"");
    }
    append_string(out, "]");
}

void write_stack(struct buffer *out, const char *stack)
{
    if (!stack || !*stack)
        return;
    json_write_key(out, "stack");
    write_frames(out, stack);
}

static void write_output_stacks(struct buffer *out, const struct output_stack *stack)
{
    append_string(out, ",\"output_stacks\":[");
    for (uint32_t line = 0; stack; stack = ++line < stack->end ? stack : stack->next) {
        json_begin_item(out);
        write_frames(out, stack->frames);
    }
    append_string(out, "]");
}

static void write_location_member(struct buffer *out, const char *key, const struct result *result,
                                  uint32_t label)
{
    json_write_key(out, key);
    char *cursor = buffer_reserve(out, LOCATION_SIZE + 2);
    if (cursor)
        buffer_commit(
            out,
            write_string(result_write_location(write_string(cursor, "\""), result, label), "\""));
}

static void write_source_members(struct buffer *out, const struct result *result,
                                 const struct trace_entry *entry)
{
    json_write_string(
        out, "function",
        result->program->language->get_excerpt(&result->locations, entry->label).function);
    if (entry->parent == NO_PARENT)
        json_write_string(out, "scheduled_at", NULL);
    else
        write_location_member(out, "scheduled_at", result, entry->scheduled_at);
    write_stack(out, entry->stack);
}

void write_trace_entry(struct buffer *out, const struct result *result,
                       const struct trace_entry *entry)
{
    char *cursor = buffer_reserve(out, ENTRY_CAPACITY + LOCATION_SIZE);
    if (!cursor)
        return;
    cursor = result_write_location(write_string(cursor, "\"step\":\""), result, entry->label);
    cursor = write_text(write_string(cursor, "\",\"op\":\""), entry->kind->name);
    cursor = stpcpy(write_string(cursor, "\",\"phase\":\""), ls_phase_name(entry->phase));
    cursor = write_uint(write_string(cursor, "\",\"tick\":"), entry->tick);
    cursor = write_string(cursor, ",\"parent\":");
    cursor = entry->parent == NO_PARENT ? write_string(cursor, "null")
                                        : write_uint(cursor, entry->parent);
    cursor = write_uint(write_string(cursor, ",\"logs\":"), entry->line_count);
    cursor = write_uint(write_string(cursor, ",\"start_us\":"), convert_to_us(entry->start_ns));
    cursor = write_uint(write_string(cursor, ",\"wait_us\":"), convert_to_us(entry->wait_ns));
    cursor = write_uint(write_string(cursor, ",\"run_us\":"), convert_to_us(entry->run_ns));
    buffer_commit(out, write_optional_members(cursor, entry));
    if (result->program->language->get_excerpt)
        write_source_members(out, result, entry);
    if (entry->blocked.attribution) {
        append_string(out, ",\"blocked_by\":{");
        write_attribution(out, *entry->blocked.attribution);
        json_write_uint(out, "us", convert_to_us(entry->blocked.ns));
        append_string(out, entry->was_blocked_in_pool ? ",\"in_pool\":true}" : "}");
    }
}

void write_result_header(struct buffer *out, const struct result *result, enum job_status status,
                         uint64_t now_ns)
{
    append_string(out, "{\"id\":\"");
    append_string(out, result->id);
    append_string(out, "\"");
    if (result->settings->name)
        json_write_string(out, "name", result->settings->name);
    append_string(out, ",\"status\":\"");
    append_string(out, job_status_names[status]);
    append_string(out, "\",\"duration_us\":");
    append_uint(out, convert_to_us(status == JOB_RUNNING ? result_get_age_ns(result, now_ns)
                                                         : result_get_duration_ns(result, now_ns)));
}

void write_summary(struct buffer *out, const struct result *result, enum job_status status,
                   uint64_t now_ns)
{
    write_result_header(out, result, status, now_ns);
    if (!result->settings->name)
        json_write_string(out, "name", NULL);
    append_string(out, "}");
}

static void write_error(struct buffer *out, const struct result *result)
{
    append_string(out, ",\"error\":{");
    json_write_string(out, "code", result->error.code);
    json_write_string(out, "message", result->error.message);
    write_location_member(out, "step", result, result->error.label);
    write_stack(out, result->error_stack);
    append_string(out, "}");
}

void write_output_lines(struct buffer *out, struct text quoted_lines)
{
    append_string(out, ",\"output\":[");
    append_text(
        out, (struct text){quoted_lines.bytes, quoted_lines.length ? quoted_lines.length - 1 : 0});
    append_string(out, "]");
}

static void write_trace(struct buffer *out, const struct result *result)
{
    uint32_t length = trace_get_length(&result->trace);
    append_string(out, ",\"trace\":[");
    for (uint32_t i = 0; i < length; i++) {
        json_begin_item(out);
        append_string(out, "{");
        write_trace_entry(out, result, trace_get_entry(&result->trace, i));
        append_string(out, "}");
    }
    append_string(out, "]");
    if (result->trace.callback_count > length)
        json_write_uint(out, "trace_dropped", result->trace.callback_count - length);
}

/* Rounds the cumulative sum instead of each part, so that the rounded parts add up to the total. */
void write_time_breakdown(struct buffer *out, const struct result *result)
{
    char *cursor = buffer_reserve(out, TIME_PART_COUNT * (size_t)(16 + MAX_UINT_DIGITS));
    if (!cursor)
        return;
    cursor = write_string(cursor, ",\"time_us\":");
    for (uint64_t part = 0, sum_ns = 0; part < TIME_PART_COUNT; part++) {
        uint64_t previous_sum_us = convert_to_us(sum_ns);
        sum_ns += result->trace.time.ns[part];
        cursor = write_text(write_string(cursor, part ? ",\"" : "{\""), time_part_names[part]);
        cursor = write_uint(write_string(cursor, "\":"), convert_to_us(sum_ns) - previous_sum_us);
    }
    buffer_commit(out, write_string(cursor, "}"));
}

static void write_common_members(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    write_result_header(out, result, result->status, now_ns);
    if (result->settings->clock.mode == VIRTUAL_TIME)
        json_write_uint(out, "virtual_us", convert_to_us(result->loop_duration_ns));
    if (result_has_time_breakdown(result))
        write_time_breakdown(out, result);
    if (result->status != JOB_RUNNING)
        json_write_uint(out, "exit_code", result_get_exit_code(result));
    if (result->status == JOB_FAILED)
        write_error(out, result);
    write_unsupported(out, result->unsupported);
    if (result->draw_count)
        append_format(out, ",\"seed\":%" PRId64, result->seed);
    append_string(out, ",\"callbacks\":");
    append_uint(out, result->trace.callback_count);
    write_output_lines(out, buffer_get_text(&result->output.lines));
    if (result->output.first_stack)
        write_output_stacks(out, result->output.first_stack);
    if (result->output.dropped_line_count)
        json_write_uint(out, "output_dropped", result->output.dropped_line_count);
}

void write_result_brief(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    write_common_members(out, result, now_ns);
    append_string(out, "}\n");
}

void write_result_json(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    write_common_members(out, result, now_ns);
    if (result->trace.is_enabled)
        write_trace(out, result);
    append_string(out, "}\n");
}

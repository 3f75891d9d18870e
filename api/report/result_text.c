/* Formats a result as a timeline for a terminal. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/report/format_text.h"
#include "api/report/result.h"
#include "api/support/escape.h"

enum { COLUMN_SPACING = 2, MAX_COLUMN_WIDTH = 48 };

enum column { INDEX, START, WAIT, RUN, TICK, PHASE, OP, STEP, COLUMN_COUNT };

struct row {
    struct text cells[COLUMN_COUNT];
    char numbers[PHASE][MS_SIZE];
    char location[LOCATION_SIZE];
};

static const struct text headings[COLUMN_COUNT] = {
    LITERAL("#"),    LITERAL("start ms"), LITERAL("wait ms"), LITERAL("run ms"),
    LITERAL("tick"), LITERAL("phase"),    LITERAL("op"),      LITERAL("step")};

static struct text make_text_range(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static void fill_row(struct row *row, const struct result *result, uint32_t index)
{
    const struct trace_entry *entry = trace_get_entry(&result->trace, index);
    row->cells[INDEX] =
        make_text_range(row->numbers[INDEX], write_uint(row->numbers[INDEX], index));
    row->cells[START] = format_ms(row->numbers[START], entry->start_ns);
    row->cells[WAIT] = format_ms(row->numbers[WAIT], entry->wait_ns);
    row->cells[RUN] = format_ms(row->numbers[RUN], entry->run_ns);
    row->cells[TICK] =
        make_text_range(row->numbers[TICK], write_uint(row->numbers[TICK], entry->tick));
    row->cells[PHASE] = text_from_string(ls_phase_name(entry->phase));
    row->cells[OP] = entry->kind->name;
    row->cells[STEP] =
        make_text_range(row->location, result_write_location(row->location, result, entry->label));
}

/* Right-aligns the numeric columns, and left-aligns the text columns. */
static void append_cells(struct buffer *out, const struct text *cells, const size_t *widths)
{
    size_t capacity = LOCATION_SIZE;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        capacity += widths[i] + COLUMN_SPACING;
    char *cursor = buffer_reserve(out, capacity);
    if (!cursor)
        return;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        size_t width = widths[i] > cells[i].length ? widths[i] : cells[i].length;
        memset(cursor, ' ', width + COLUMN_SPACING);
        write_text(i < PHASE ? cursor + width - cells[i].length : cursor, cells[i]);
        cursor += width + COLUMN_SPACING;
    }
    buffer_commit(out, cursor);
}

static void end_line(struct buffer *out)
{
    while (out->length && out->bytes[out->length - 1] == ' ')
        out->length--;
    append_string(out, "\n");
}

static void append_entry_details(struct buffer *out, const struct trace_entry *entry)
{
    const struct io_detail *io = &entry->io;
    unsigned traits = entry->kind->traits;
    if (traits & KIND_TIMER)
        append_ms(out, "late ", entry->delay_ns);
    else if (entry->was_delayed && !(traits & KIND_POOLED))
        append_ms(out, "delayed ", entry->delay_ns);
    if (traits & KIND_POOLED) {
        append_ms(out, "pool wait ", io->pool_wait_ns);
        append_ms(out, ", pool run ", io->pool_run_ns);
        append_ms(out, ", delivery ", entry->delay_ns);
    }
    if (traits & KIND_READS)
        append_format(out, "%s%" PRIu32 " bytes",
                      traits & KIND_POOLED || entry->was_delayed ? ", " : "", io->bytes);
    if (io->http_status)
        append_format(out, ", status %u", io->http_status);
    if (entry->blocked.attribution) {
        append_ms(out, entry->was_blocked_in_pool ? ", pool filled for " : ", blocked for ",
                  entry->blocked.ns);
        append_attribution(out, entry->blocked.attribution);
    }
}

static void append_output_lines(struct buffer *out, struct text *lines, uint32_t count,
                                size_t indent)
{
    for (uint32_t i = 0; i < count; i++) {
        append_spaces(out, indent);
        append_string(out, "> ");
        append_unquoted_line(out, lines_take_line(lines));
        append_string(out, "\n");
    }
}

void append_stack(struct buffer *out, const char *stack, size_t indent)
{
    const char *frame_prefix = "in ";
    for (struct text rest = text_from_string(stack ? stack : ""); rest.length;
         frame_prefix = "from ") {
        append_string(out, "\n");
        append_spaces(out, indent);
        append_string(out, frame_prefix);
        append_escaped(out, text_split(&rest, '\n'), ESCAPE_PLAIN);
    }
}

static void append_source_excerpt(struct buffer *out, const struct result *result,
                                  const struct trace_entry *entry, size_t indent)
{
    const struct language *language = result->program->language;
    const char *line =
        language->get_excerpt ? language->get_excerpt(&result->locations, entry->label).line : "";
    if (*line && entry->label != MAIN_LABEL) {
        append_spaces(out, indent);
        append_string(out, "| ");
        append_escaped(out, text_from_string(line), ESCAPE_PLAIN);
        append_string(out, "\n");
    }
    if (entry->stack) {
        append_spaces(out, indent);
        append_string(out, "most of the time went");
        append_stack(out, entry->stack, indent + COLUMN_SPACING);
        append_string(out, "\n");
    }
}

static void append_timeline(struct buffer *out, const struct result *result)
{
    struct row row;
    size_t widths[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        widths[i] = headings[i].length;
    for (uint32_t index = 0; index < trace_get_length(&result->trace); index++) {
        fill_row(&row, result, index);
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            if (widths[i] < row.cells[i].length && row.cells[i].length <= MAX_COLUMN_WIDTH)
                widths[i] = row.cells[i].length;
        }
    }
    if (trace_get_length(&result->trace)) {
        append_cells(out, headings, widths);
        end_line(out);
    }
    struct text lines = buffer_get_text(&result->output.lines);
    uint32_t remaining_line_count = result->output.line_count;
    for (uint32_t index = 0; index < trace_get_length(&result->trace); index++) {
        const struct trace_entry *entry = trace_get_entry(&result->trace, index);
        fill_row(&row, result, index);
        append_cells(out, row.cells, widths);
        append_entry_details(out, entry);
        end_line(out);
        append_source_excerpt(out, result, entry, widths[INDEX] + COLUMN_SPACING);
        append_output_lines(out, &lines, entry->line_count, widths[INDEX] + COLUMN_SPACING);
        remaining_line_count -= entry->line_count;
    }
    if (result->trace.is_enabled && result->trace.callback_count > trace_get_length(&result->trace))
        append_format(out, "%" PRIu64 " more callbacks were not traced\n",
                      result->trace.callback_count - trace_get_length(&result->trace));
    append_output_lines(out, &lines, remaining_line_count, 0);
    if (result->output.dropped_line_count)
        append_format(out, "%" PRIu64 " more lines were not kept\n",
                      result->output.dropped_line_count);
}

struct op_wait {
    const struct callback_kind *kind;
    uint64_t ns;
};

static int compare_waits(const void *left, const void *right)
{
    const struct op_wait *a = left;
    const struct op_wait *b = right;
    if (a->kind != b->kind)
        return strcmp(a->kind->name.bytes, b->kind->name.bytes);
    return (a->ns > b->ns) - (a->ns < b->ns);
}

static void append_wait_summary(struct buffer *out, const struct result *result)
{
    size_t entry_count = trace_get_length(&result->trace);
    struct op_wait *waits = ls_alloc(out->loop, entry_count * sizeof *waits);
    if (!waits) {
        out->failed = true;
        return;
    }
    for (uint32_t i = 0; i < entry_count; i++) {
        const struct trace_entry *entry = trace_get_entry(&result->trace, i);
        waits[i] = (struct op_wait){entry->kind, entry->wait_ns};
    }
    qsort(waits, entry_count, sizeof *waits, compare_waits);
    append_format(out, "\n%-18s %7s %13s %13s\n", "op", "count", "p50 wait ms", "p95 wait ms");
    for (size_t first = 0, count; first < entry_count; first += count) {
        for (count = 1;
             first + count < entry_count && waits[first + count].kind == waits[first].kind;)
            count++;
        char numbers[2][MS_SIZE];
        struct text p50 = format_ms(numbers[0], waits[first + (count * 50 + 99) / 100 - 1].ns);
        struct text p95 = format_ms(numbers[1], waits[first + (count * 95 + 99) / 100 - 1].ns);
        append_format(out, "%-18s %7zu %13.*s %13.*s\n", waits[first].kind->name.bytes, count,
                      (int)p50.length, p50.bytes, (int)p95.length, p95.bytes);
    }
    ls_free(out->loop, waits);
}

static void append_heading(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    append_format(out, "job %s", result->id);
    append_job_name(out, result->settings->name);
    append_format(out, ": %s", job_status_names[result->status]);
    append_ms(out, " after ", result_get_duration_ns(result, now_ns));
    if (result->settings->clock.mode == VIRTUAL_TIME) {
        append_ms(out, " (", result->loop_duration_ns);
        append_string(out, " on the virtual clock)");
    }
    uint64_t callback_count = result->trace.callback_count;
    append_format(out, ", %" PRIu64 " callback%s", callback_count, callback_count == 1 ? "" : "s");
    if (result->draw_count)
        append_format(out, ", seed %" PRId64, result->seed);
    if (result_has_time_breakdown(result))
        append_time_summary(out, result);
    if (result->status == JOB_FAILED) {
        char location[LOCATION_SIZE];
        *result_write_location(location, result, result->error.label) = '\0';
        append_format(out, "\nerror %s at %s: ", result->error.code, location);
        append_escaped(out, text_from_string(result->error.message), ESCAPE_PLAIN);
        append_stack(out, result->error_stack, COLUMN_SPACING);
    }
    append_string(out, "\n");
    append_unsupported(out, result->unsupported, "");
    append_string(out, "\n");
}

void write_result_text(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    append_heading(out, result, now_ns);
    append_timeline(out, result);
    if (trace_get_length(&result->trace))
        append_wait_summary(out, result);
}

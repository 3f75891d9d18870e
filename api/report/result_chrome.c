/* The Trace Event format, which Perfetto and chrome://tracing open. */
#include "api/report/result.h"
#include "api/support/json.h"

enum { LOOP_TRACK = 1, FIRST_POOL_TRACK = 2, TRACK_COUNT = FIRST_POOL_TRACK + 1024 };

/* Writes `ns` as microseconds with three decimal places, because most callbacks take less than one
 * microsecond. */
static void write_microseconds(struct buffer *out, const char *key, uint64_t ns)
{
    json_write_key(out, key);
    append_decimal(out, ns, 3);
}

static void begin_event(struct buffer *out, const char *event_type, const char *name,
                        const char *category, uint64_t track, uint64_t ns)
{
    json_begin_item(out);
    append_string(out, "{\"ph\":\"");
    append_string(out, event_type);
    append_string(out, "\",\"name\":\"");
    append_string(out, name);
    append_string(out, "\",\"cat\":\"");
    append_string(out, category);
    append_string(out, "\",\"pid\":1,\"tid\":");
    append_uint(out, track);
    write_microseconds(out, "ts", ns);
}

static void write_name_event(struct buffer *out, const char *event_name, uint64_t track,
                             const char *name)
{
    begin_event(out, "M", event_name, "__metadata", track, 0);
    append_string(out, ",\"args\":{");
    json_write_string(out, "name", name);
    append_string(out, "}}");
}

/* Writes a pair of flow events, which link a parent callback or pool work to the callback that
 * starts at `to_ns`. */
static void write_flow_events(struct buffer *out, uint64_t id, uint64_t from_track,
                              uint64_t from_ns, uint64_t to_track, uint64_t to_ns)
{
    begin_event(out, "s", "schedules", "flow", from_track, from_ns);
    json_write_uint(out, "id", id);
    append_string(out, "}");
    begin_event(out, "f", "schedules", "flow", to_track, to_ns);
    json_write_uint(out, "id", id);
    append_string(out, ",\"bp\":\"e\"}");
}

static void write_pool_work(struct buffer *out, const struct trace_entry *entry, uint64_t flow_id,
                            bool is_track_named[TRACK_COUNT])
{
    const struct io_detail *io = &entry->io;
    uint64_t track = FIRST_POOL_TRACK + (uint64_t)io->thread;
    if (track < TRACK_COUNT && !is_track_named[track]) {
        char name[32];
        *write_uint(write_string(name, "pool thread "), io->thread) = '\0';
        write_name_event(out, "thread_name", track, name);
        is_track_named[track] = true;
    }
    uint64_t start_ns = entry->start_ns - entry->delay_ns - io->pool_run_ns;
    begin_event(out, "X", entry->kind->name.bytes, "pool", track, start_ns);
    write_microseconds(out, "dur", io->pool_run_ns);
    append_string(out, "}");
    write_flow_events(out, flow_id, track, start_ns, LOOP_TRACK, entry->start_ns);
}

static void write_callback(struct buffer *out, const struct result *result,
                           const struct trace_entry *entry, struct text *lines)
{
    begin_event(out, "X", entry->kind->name.bytes, ls_phase_name(entry->phase), LOOP_TRACK,
                entry->start_ns);
    write_microseconds(out, "dur", entry->run_ns);
    append_string(out, ",\"args\":{");
    write_trace_entry(out, result, entry);
    struct text entry_lines = {lines->bytes, 0};
    for (unsigned i = 0; i < entry->line_count; i++)
        entry_lines.length += lines_take_line(lines).length;
    write_output_lines(out, entry_lines);
    append_string(out, "}}");
}

void write_result_chrome(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    bool is_track_named[TRACK_COUNT] = {false};
    append_string(out, "{\"traceEvents\":[");
    write_name_event(out, "process_name", LOOP_TRACK,
                     result->settings->name ? result->settings->name : result->id);
    write_name_event(out, "thread_name", LOOP_TRACK, "event loop");
    struct text lines = buffer_get_text(&result->output.lines);
    for (uint32_t index = 0; index < trace_get_length(&result->trace); index++) {
        const struct trace_entry *entry = trace_get_entry(&result->trace, index);
        write_callback(out, result, entry, &lines);
        if (entry->parent != NO_PARENT)
            write_flow_events(out, index, LOOP_TRACK,
                              trace_get_entry(&result->trace, entry->parent)->start_ns, LOOP_TRACK,
                              entry->start_ns);
        if (entry->kind->traits & KIND_POOLED)
            write_pool_work(out, entry, (uint64_t)MAX_TRACE_ENTRIES + index, is_track_named);
    }
    append_string(out, "],\"displayTimeUnit\":\"ns\",\"otherData\":");
    write_summary(out, result, result->status, now_ns);
    append_string(out, "}\n");
}

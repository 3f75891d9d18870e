#include "api/report/formats.h"

static void write_node(struct buffer *out, const struct result *result, uint64_t)
{
    result->program->language->export_node(out, result->program, result->settings, result->seed);
}

static void write_source(struct buffer *out, const struct result *result, uint64_t)
{
    append_text(out, result->program->text);
}

static void write_json(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    (result->exploration ? write_exploration_json : write_result_json)(out, result, now_ns);
}

static void write_text_report(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    (result->exploration ? write_exploration_text : write_result_text)(out, result, now_ns);
}

/* An exploration has no trace of its own. */
static void write_chrome(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    (result->exploration ? write_exploration_json : write_result_chrome)(out, result, now_ns);
}

static void write_brief(struct buffer *out, const struct result *result, uint64_t now_ns)
{
    (result->exploration ? write_exploration_json : write_result_brief)(out, result, now_ns);
}

const struct format brief_format = {"json", "application/json", write_brief, true};

static const struct format formats[] = {
    {"json", "application/json", write_json, true},
    {"text", "text/plain; charset=utf-8", write_text_report, true},
    {"chrome", "application/json", write_chrome, true},
    {"node", "text/javascript; charset=utf-8", write_node, false},
    {"source", NULL, write_source, false},
};

const struct format *find_format(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!name.bytes || text_equals_ignoring_case(name, formats[i].name))
            return &formats[i];
    }
    return NULL;
}

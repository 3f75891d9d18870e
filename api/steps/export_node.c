/* Exports a job as a Node.js script. Each op has a template, whose $placeholders are expanded here.
 * The helpers that a script may require are the files in node/. */
#include <inttypes.h>
#include <stdio.h>

#include "api/steps/plan.h"
#include "api/support/assets.h"
#include "api/support/escape.h"
#include "api/support/json.h"

enum { INDENT = 2, MAX_INDENT_DEPTH = 24, MAX_HELPERS = 16 };

struct script {
    struct buffer *out;
    size_t depth;
};

/* The form of the code that is generated for a deferred step. */
enum form { DIRECT, TRACKED, NEW_PROMISE, SERIES, PROMISED };

static void append_step(struct script *script, const struct step *step);

static bool can_fail(const struct step *step)
{
    return step->op->kind.traits & KIND_READS;
}

static bool may_throw(const struct step *step)
{
    for (; step; step = step->next) {
        const struct op *op = step->op;
        if (!op->promise && ((op->traits & OP_THROWS) || can_fail(step)))
            return true;
        if ((op->traits & OP_INLINE) && (may_throw(step->body) || may_throw(step->chain)))
            return true;
    }
    return false;
}

static enum form get_step_form(const struct step *step)
{
    bool is_single = step->times == (step->op->traits & OP_REPEATS ? INFINITE_TIMES : 1);
    if (!is_awaited(step))
        return !is_single ? SERIES : step->id ? TRACKED : DIRECT;
    return is_single && !step->id && !can_fail(step) && !(step->op->traits & OP_REPEATS) &&
                   !may_throw(step->body)
               ? NEW_PROMISE
               : PROMISED;
}

static void append_newline(struct script *script)
{
    append_string(script->out, "\n");
    append_spaces(script->out,
                  INDENT * (script->depth < MAX_INDENT_DEPTH ? script->depth : MAX_INDENT_DEPTH));
}

static void append_string_literal(struct script *script, struct text text)
{
    append_string(script->out, "\"");
    append_escaped(script->out, text, ESCAPE_QUOTED);
    append_string(script->out, "\"");
}

static void append_number_literal(struct script *script, double number)
{
    char formatted[JS_NUMBER_SIZE];
    format_js_number(formatted, number);
    append_string(script->out, formatted);
}

static void append_code_line(struct script *script, const char *code)
{
    append_newline(script);
    append_string(script->out, code);
}

static void expand_logs(struct script *script, const struct step *step)
{
    for (struct text rest = step->lines.quoted; rest.length;) {
        struct text line = lines_take_line(&rest);
        append_string(script->out, "console.log(");
        append_text(script->out, (struct text){line.bytes, line.length - 1});
        append_string(script->out, ");");
        if (rest.length)
            append_newline(script);
    }
}

static void append_statements(struct script *script, const struct step *owner)
{
    if (owner->lines.count) {
        append_newline(script);
        expand_logs(script, owner);
    }
    for (const struct step *step = owner->body; step; step = step->next) {
        append_newline(script);
        append_step(script, step);
        if (step->op->promise)
            append_string(script->out, ";");
    }
}

/* Appends the `do` and `return` of `step` in braces, between the statements `prologue` and
 * `epilogue`, which may be NULL. */
static void append_block(struct script *script, const struct step *step, const char *prologue,
                         const char *epilogue)
{
    append_string(script->out, "{");
    script->depth++;
    if (prologue)
        append_code_line(script, prologue);
    append_statements(script, step);
    if (step->result) {
        append_code_line(script, "return ");
        append_step(script, step->result);
        append_string(script->out, ";");
    }
    if (epilogue)
        append_code_line(script, epilogue);
    script->depth--;
    if (prologue || step->lines.count || step->body || step->result || epilogue)
        append_newline(script);
    append_string(script->out, "}");
}

static void expand_callback(struct script *script, const struct step *step)
{
    enum form form = get_step_form(step);
    if (form == SERIES || form == PROMISED) {
        append_string(script->out, "next");
    } else if (form == NEW_PROMISE && !step->lines.count && !step->body) {
        append_string(script->out, "resolve");
    } else {
        append_string(script->out, can_fail(step) ? "(error) => " : "() => ");
        append_block(script, step, can_fail(step) ? "if (error) throw error;" : NULL,
                     form == NEW_PROMISE ? "resolve();" : NULL);
    }
}

static void expand_block(struct script *script, const struct step *step)
{
    append_block(script, step, NULL, NULL);
}

static void expand_ms(struct script *script, const struct step *step)
{
    append_number_literal(script, step->ms);
}

static void expand_times(struct script *script, const struct step *step)
{
    if (step->times == INFINITE_TIMES)
        append_string(script->out, "Infinity");
    else
        append_uint(script->out, step->times);
}

static void expand_status(struct script *script, const struct step *step)
{
    append_uint(script->out, step->status);
}

static void expand_target(struct script *script, const struct step *step)
{
    append_string_literal(script, text_from_string(step->target));
}

static void expand_message(struct script *script, const struct step *step)
{
    append_string_literal(script, text_from_string(step->error->message));
}

static void expand_id(struct script *script, const struct step *step)
{
    append_string_literal(script, text_from_string(step->id));
}

static void expand_operand(struct script *script, const struct step *step)
{
    if (step->of)
        append_step(script, step->of);
    else
        append_string(script->out, "null");
}

static void expand_head(struct script *script, const struct step *step)
{
    if (step->has_input_list) {
        append_format(script->out, "Promise.%s([", mode_names[step->mode]);
        for (const struct step *input = step->of; input; input = input->next) {
            script->depth++;
            append_newline(script);
            append_step(script, input);
            append_string(script->out, ",");
            script->depth--;
        }
        if (step->of)
            append_newline(script);
        append_string(script->out, "])");
    } else if (step->of) {
        append_step(script, step->of);
    } else if (step->error) {
        append_string(script->out, "Promise.reject(new Error(");
        expand_message(script, step);
        append_string(script->out, "))");
    } else {
        append_string(script->out, "Promise.resolve()");
    }
}

static void expand_links(struct script *script, const struct step *step)
{
    bool is_multiline = step->chain && step->chain->next;
    script->depth += is_multiline;
    for (const struct step *link = step->chain; link; link = link->next) {
        if (is_multiline)
            append_newline(script);
        append_format(script->out, ".%s(() => ", link->op->kind.name.bytes);
        expand_block(script, link);
        append_string(script->out, ")");
    }
    script->depth -= is_multiline;
}

static void expand_weights(struct script *script, const struct step *step)
{
    for (const struct step *branch = step->chain; branch; branch = branch->next) {
        append_number_literal(script, branch->weight);
        append_string(script->out, branch->next ? ", " : "");
    }
}

static void expand_cases(struct script *script, const struct step *step)
{
    append_string(script->out, "{");
    script->depth++;
    for (const struct step *branch = step->chain; branch; branch = branch->next) {
        append_newline(script);
        append_format(script->out, "case %d: ", branch->index);
        append_block(script, branch, NULL, "break;");
    }
    script->depth--;
    append_code_line(script, "}");
}

static const struct {
    const char *name;
    void (*expand)(struct script *script, const struct step *step);
} placeholders[] = {
    {"$logs", expand_logs},     {"$callback", expand_callback}, {"$ms", expand_ms},
    {"$target", expand_target}, {"$message", expand_message},   {"$block", expand_block},
    {"$head", expand_head},     {"$links", expand_links},       {"$times", expand_times},
    {"$id", expand_id},         {"$of", expand_operand},        {"$weights", expand_weights},
    {"$cases", expand_cases},   {"$status", expand_status},
};

static void append_template(struct script *script, const char *template, const struct step *step)
{
    for (const char *placeholder; (placeholder = strchr(template, '$'));) {
        append_text(script->out, (struct text){template, (size_t)(placeholder - template)});
        size_t i = 0;
        while (strncmp(placeholder, placeholders[i].name, strlen(placeholders[i].name)) != 0)
            i++;
        placeholders[i].expand(script, step);
        template = placeholder + strlen(placeholders[i].name);
    }
    append_string(script->out, template);
}

static void append_series(struct script *script, const struct step *step, const char *helper)
{
    const struct op *op = step->op;
    append_format(script->out, "%s({ start: (next) => ", helper);
    append_template(script, op->script, step);
    if (step->times != 1)
        append_template(script, ", times: $times", step);
    if (op->traits & OP_REPEATS)
        append_string(script->out, ", repeats: true");
    if (step->id)
        append_template(script, ", id: $id", step);
    if (step->id || (op->traits & OP_REPEATS))
        append_format(script->out, ", cancel: %s", op->script_cancel);
    append_template(script, " }, () => $block)", step);
}

static void append_step(struct script *script, const struct step *step)
{
    enum form form = step->op->schedule ? get_step_form(step) : DIRECT;
    if (form == SERIES || form == PROMISED) {
        append_series(script, step, form == SERIES ? "series" : "promised");
        return;
    }
    if (form == TRACKED) {
        append_template(script, "track($id, ", step);
        append_format(script->out, "%s, ", step->op->script_cancel);
    } else if (form == NEW_PROMISE) {
        append_string(script->out, "new Promise((resolve) => ");
    }
    append_template(script, step->op->script, step);
    append_string(script->out, form == DIRECT ? "" : ")");
}

struct helpers {
    const char *names[MAX_HELPERS];
    size_t count;
};

static bool has_helper(const struct helpers *helpers, const char *name)
{
    for (size_t i = 0; i < helpers->count; i++) {
        if (strcmp(helpers->names[i], name) == 0)
            return true;
    }
    return false;
}

static void append_helper(struct buffer *out, struct helpers *helpers, const char *name)
{
    if (!name || has_helper(helpers, name) || helpers->count == MAX_HELPERS)
        return;
    helpers->names[helpers->count++] = name;
    char path[64];
    (void)snprintf(path, sizeof path, "node/%s.js", name);
    append_string(out, "\n");
    append_text(out, asset_get_content(text_from_string(path)));
}

static void append_helpers(struct buffer *out, const struct plan *plan, int64_t seed)
{
    struct helpers helpers = {};
    append_helper(out, &helpers, plan->program.defaults.starts_as_main ? NULL : "fs");
    for (uint32_t label = 0; label < plan->step_count; label++) {
        const struct step *step = plan->steps[label];
        enum form form = step->op->schedule ? get_step_form(step) : DIRECT;
        append_helper(out, &helpers, step->op->script_helper);
        append_helper(out, &helpers, step->id ? "clear" : NULL);
        append_helper(out, &helpers, form == SERIES || form == PROMISED ? "series" : NULL);
        append_helper(out, &helpers, form == PROMISED ? "promised" : NULL);
    }
    if (has_helper(&helpers, "choose"))
        append_format(out, "\nseed = %" PRId64 "n;\n", seed);
}

void export_node(struct buffer *out, const struct program *program, const struct settings *settings,
                 int64_t seed)
{
    const struct plan *plan = program_get_plan(program);
    struct script script = {.out = out};
    append_string(out, "// The loopscope job ");
    if (settings->name)
        append_string_literal(&script, text_from_string(settings->name));
    append_string(out, settings->name ? ", " : "");
    append_string(
        out, "as Node.js code.\n"
             "// Save it as job.cjs and run `node job.cjs`: piping it to node changes the order.\n"
             "// File paths are relative to the working directory.\n");
    append_helpers(out, plan, seed);
    append_string(
        out,
        "\n// Opening stdout takes a few milliseconds, which must not fall between two timers.\n"
        "process.stdout.write(\"\");\n");
    if (settings->starts_as_main) {
        append_statements(&script, plan->steps[MAIN_LABEL]);
    } else {
        append_string(out, "\n// Like a request handler, the job starts in the poll phase.\n");
        append_template(&script, "fs.stat(\".\", () => $block);", plan->steps[MAIN_LABEL]);
    }
    append_string(out, "\n");
}

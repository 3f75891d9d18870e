/* The unsupported calls of a job or of an exploration, in each format. */
#include "api/report/result.h"
#include "api/support/escape.h"
#include "api/support/json.h"

void write_unsupported(struct buffer *out, const struct unsupported_call *list)
{
    if (!list)
        return;
    append_string(out, ",\"unsupported\":[");
    for (const struct unsupported_call *call = list; call; call = call->next) {
        json_begin_item(out);
        append_string(out, "{");
        json_write_string(out, "name", call->name);
        json_write_string(out, "message", call->message);
        json_write_string(out, "step", call->location);
        append_string(out, "}");
    }
    append_string(out, "]");
}

void append_unsupported(struct buffer *out, const struct unsupported_call *list, const char *prefix)
{
    for (const struct unsupported_call *call = list; call; call = call->next) {
        append_format(out, "%sunsupported at %s: ", prefix, call->location);
        append_escaped(out, text_from_string(call->message), ESCAPE_PLAIN);
        append_string(out, "\n  if the job does not need it, pass --ignore-unsupported");
        append_shell_word(out, call->name);
        append_string(out, "\n");
    }
}

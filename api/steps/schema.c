/* Generates the JSON Schema of a job from the tables of ops and keys. */
#include "api/steps/compiler.h"
#include "api/steps/ops.h"
#include "api/steps/steps.h"
#include "api/support/json.h"

/* Appends the schema of `op`, without the properties in `excluded_keys`. */
static void append_object_schema(struct buffer *out, const struct op *op, uint32_t excluded_keys)
{
    append_string(out, "{\"type\":\"object\",\"additionalProperties\":false");
    json_write_string(out, "description", op->summary);
    append_string(out, ",\"required\":[");
    for (int key = 0; key < KEY_COUNT; key++) {
        if ((op->required | (op->keys & KEY(OP))) & 1U << key) {
            json_begin_item(out);
            append_json_string(out, key_names[key].bytes);
        }
    }
    append_string(out, "],\"properties\":{");
    for (int key = 0; key < KEY_COUNT; key++) {
        if (!(op->keys & ~excluded_keys & 1U << key))
            continue;
        json_write_key(out, key_names[key].bytes);
        if (key == KEY_OP)
            append_format(out, "{\"const\":\"%s\"}", op->kind.name.bytes);
        else if (key == KEY_OF && !(op->traits & OP_COMBINES))
            append_string(out, key_rules[KEY_RETURN].schema);
        else if (key == KEY_MS && !(op->kind.traits & KIND_TIMER))
            append_string(out, "{\"type\":\"number\",\"minimum\":0}");
        else
            append_string(out, key_rules[key].schema);
    }
    append_string(out, "}");
    if (op->traits & OP_COMBINES)
        append_string(
            out, ",\"dependentSchemas\":{\"reject\":{\"not\":{\"required\":[\"of\"]}},"
                 "\"mode\":{\"required\":[\"of\"],\"properties\":{\"of\":{\"type\":\"array\"}}}}");
    append_string(out, "}");
}

static void append_op_references(struct buffer *out, bool only_promises)
{
    for (const struct op *op = ops; op < ops + op_count; op++) {
        if (only_promises && !op->promise)
            continue;
        json_begin_item(out);
        append_format(out, "{\"$ref\":\"#/components/schemas/op.%s\"}", op->kind.name.bytes);
    }
}

void steps_write_schemas(struct buffer *out)
{
    append_string(out, "\"Job\":");
    append_object_schema(out, &main_op, 0);
    append_string(out, ",\"Step\":{\"oneOf\":[{\"type\":[\"string\",\"number\"]}");
    append_op_references(out, false);
    append_string(out, "]},\"Awaitable\":{\"oneOf\":[");
    append_op_references(out, true);
    append_string(out, "]},\"Link\":{\"oneOf\":[");
    for (const struct op *link = link_ops; link < link_ops + COUNT_OF(link_ops); link++) {
        json_begin_item(out);
        append_object_schema(out, link, ~(link->required | KEY(RETURN)));
    }
    append_string(out, "]},\"Branch\":");
    append_object_schema(out, &branch_op, 0);
    for (const struct op *op = ops; op < ops + op_count; op++) {
        append_format(out, ",\"op.%s\":", op->kind.name.bytes);
        append_object_schema(out, op, 0);
    }
}

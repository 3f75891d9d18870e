/* The bindings behind `process`: output, settings and exit. */
#include <stdlib.h>
#include <sys/utsname.h>

#include "api/job/runner.h"
#include "api/script/bindings/host.h"

enum { MAX_MESSAGE_BYTES = 4096 };

static void write_output(JSContext *context, struct text text, JSValueConst fd)
{
    struct execution *execution = get_current_script()->execution;
    execution_write(execution, text, unwrap_number(fd) == 2 ? 2 : 1);
    if (execution->result->output.records_stacks) {
        char frames[STACK_SIZE];
        write_call_stack(context, frames, sizeof frames);
        output_add_stack(&execution->result->output, execution->arena, frames);
    }
}

static JSValue print_string(JSContext *context, JSValueConst *arguments)
{
    struct text text = copy_utf8(context, arguments[0]);
    write_output(context, text, arguments[1]);
    free_text(context, text);
    return JS_UNDEFINED;
}

static JSValue print_bytes(JSContext *context, JSValueConst *arguments)
{
    struct execution *execution = get_current_script()->execution;
    struct text bytes = get_array_bytes(context, arguments[0]);
    if (execution->on_write) {
        write_output(context, bytes, arguments[1]);
        return JS_UNDEFINED;
    }
    output_hash_invalid_utf8(&execution->result->output, bytes);
    JSValue string = new_string_from_utf8(context, bytes);
    print_string(context, (JSValueConst[]){string, arguments[1]});
    JS_FreeValue(context, string);
    return JS_UNDEFINED;
}

static JSValue draw_random_number(JSContext *context, JSValueConst *)
{
    return JS_NewFloat64(context, execution_draw_random(get_current_script()->execution));
}

static JSValue new_string_array(JSContext *context, struct string_list strings)
{
    JSValue array = JS_NewArray(context);
    for (uint32_t i = 0; i < strings.count; i++)
        JS_DefinePropertyValueUint32(
            context, array, i, new_string_from_utf8(context, text_from_string(strings.items[i])),
            JS_PROP_C_W_E);
    return array;
}

static JSValue get_settings(JSContext *context, JSValueConst *)
{
    const struct script *script = get_current_script();
    const struct settings *settings = script->execution->result->settings;
    const struct policy *policy = script->execution->policy;
    static const char *const keys[] = {"filename",    "root", "workingDirectory",
                                       "isRelocated", "env",  "argv"};
    JSValue values[] = {
        new_string_from_utf8(context, text_from_string(script_get_program(script)->path)),
        new_string_from_utf8(context, text_from_string(policy_get_root_path(policy))),
        new_string_from_utf8(context, text_from_string(policy_get_working_directory(policy))),
        JS_NewBool(context, script_get_program(script)->is_relocated),
        new_string_array(context, settings->env),
        new_string_array(context, settings->arguments)};
    return JS_NewObjectFromStr(context, COUNT_OF(keys), (const char **)keys, values);
}

static JSValue get_machine(JSContext *context, JSValueConst *)
{
    struct utsname system = {};
    uname(&system);
    return JS_NewString(context, system.machine);
}

static JSValue is_printing(JSContext *context, JSValueConst *)
{
    return JS_NewBool(context, get_current_script()->execution->on_write != NULL);
}

static JSValue exit_script(JSContext *, JSValueConst *)
{
    execution_exit(get_current_script()->execution);
    engine_stop(ENGINE_STOPPED);
}

/* Copies `string` to `out`, truncated to `size` bytes including the NUL. */
static void copy_string(JSContext *context, JSValueConst string, char *out, size_t size)
{
    struct text text = copy_utf8(context, string);
    *write_text(out, (struct text){text.bytes,
                                   (size_t)text_get_truncated_length(text.bytes, size - 1)}) = '\0';
    free_text(context, text);
}

/* Parses the source location in the first line of `stack`, such as "read (main.js:3:9)". Returns
 * false if it has none. */
static bool parse_frame(const char *stack, struct source_location *location)
{
    const char *end = strchrnul(stack, '\n');
    const char *open = memrchr(stack, '(', (size_t)(end - stack));
    const char *file = open && end[-1] == ')' ? open + 1 : stack;
    const char *column = memrchr(file, ':', (size_t)(end - file));
    const char *line = column ? memrchr(file, ':', (size_t)(column - file)) : NULL;
    if (!line || line - file >= FILE_NAME_SIZE)
        return false;
    *location = (struct source_location){.line = (uint32_t)strtoul(line + 1, NULL, 10),
                                         .column = (uint32_t)strtoul(column + 1, NULL, 10)};
    write_text(location->file, (struct text){file, (size_t)(line - file)});
    sanitize_name(location->file);
    return true;
}

/* Returns the label of the first frame in `stack`, or of the caller if `stack` has none. */
static uint32_t get_frame_label(JSContext *context, const char *stack)
{
    struct source_location location;
    uint32_t label = get_caller_label(context);
    return parse_frame(stack, &location)
               ? add_location_label(&get_current_script()->resolver, &location, label)
               : label;
}

static JSValue record_unsupported(JSContext *context, JSValueConst *arguments)
{
    char texts[3][MAX_MESSAGE_BYTES];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        copy_string(context, arguments[i], texts[i], sizeof texts[i]);
    execution_record_unsupported(get_current_script()->execution, texts[0], texts[1],
                                 get_frame_label(context, texts[2]));
    return JS_UNDEFINED;
}

static JSValue fail_script(JSContext *context, JSValueConst *arguments)
{
    static const char *const codes[] = {"thrown", "unhandled_rejection", unsupported_error_code,
                                        "exit"};
    struct script *script = get_current_script();
    struct execution *execution = script->execution;
    char message[MAX_MESSAGE_BYTES];
    copy_string(context, arguments[1], message, sizeof message);
    size_t code = 0;
    while (code + 1 < COUNT_OF(codes) && strcmp(message, codes[code]) != 0)
        code++;
    copy_string(context, arguments[2], message, sizeof message);
    copy_string(context, arguments[3], script->error_stack, STACK_SIZE);
    uint32_t label = get_frame_label(context, script->error_stack);
    int32_t status = 0;
    JS_ToInt32(context, &status, arguments[0]);
    struct job_error *error = execution_alloc(execution, sizeof *error + strlen(message) + 1);
    if (error) {
        *error = (struct job_error){codes[code], (char *)(error + 1), label};
        stpcpy((char *)(error + 1), message);
        execution->result->exit_code = (uint8_t)status;
        execution_fail(execution, error);
    }
    engine_stop(ENGINE_STOPPED);
}

const struct host_function process_functions[] = {
    {"write", "sn", print_string},      {"isPrinting", "", is_printing},
    {"writeBytes", "un", print_bytes},  {"recordUnsupported", "sss", record_unsupported},
    {"random", "", draw_random_number}, {"settings", "", get_settings},
    {"getMachine", "", get_machine},    {"exit", "", exit_script},
    {"fail", "nsss", fail_script},      {},
};

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/steps/compiler.h"
#include "api/support/json.h"

static constexpr double MAX_SAFE_INTEGER = 9007199254740991.0;

bool set_error_pointer(struct compiler *compiler, const struct step *step, const char *key,
                       int index)
{
    struct request_error *error = compiler->error;
    /* An allocation failure is not attributed to any step. */
    if (error->status == 413 || error->status == 503)
        return false;
    char *out = step && step->parent ? write_json_pointer(error->pointer, step) : error->pointer;
    /* A longer key is omitted, because a truncated key would be a different pointer. */
    if (key && strlen(key) < MAX_QUOTED_BYTES) {
        *out++ = '/';
        for (; *key; key++)
            out = *key == '~'   ? write_string(out, "~0")
                  : *key == '/' ? write_string(out, "~1")
                                : write_text(out, (struct text){key, 1});
        if (index >= 0)
            out = write_uint(write_string(out, "/"), (uint64_t)index);
    }
    *out = '\0';
    error->has_pointer = true;
    return false;
}

static bool set_member_error_pointer(struct compiler *compiler, const struct member *member)
{
    return set_error_pointer(compiler, member->step, key_names[member->key].bytes, -1);
}

bool reject_member(struct compiler *compiler, const struct member *member, const char *format, ...)
{
    char message[sizeof compiler->error->detail / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reject_request(compiler->error, 422, "\"%s\" %s.", key_names[member->key].bytes, message);
    return set_member_error_pointer(compiler, member);
}

struct quoted_input describe_value(const struct member *member)
{
    const cJSON *value = member->value;
    char description[MAX_QUOTED_BYTES];
    if (cJSON_IsNumber(value) && isfinite(value->valuedouble))
        format_js_number(description, value->valuedouble);
    else if (cJSON_IsNumber(value))
        (void)snprintf(description, sizeof description, "%g", value->valuedouble);
    else if (cJSON_IsString(value))
        (void)snprintf(description, sizeof description, "\"%s\"", value->valuestring);
    else
        (void)snprintf(description, sizeof description, "%s",
                       cJSON_IsArray(value)    ? "a list"
                       : cJSON_IsObject(value) ? "an object"
                       : cJSON_IsTrue(value)   ? "true"
                       : cJSON_IsFalse(value)  ? "false"
                                               : "null");
    return quote_input(text_from_string(description));
}

void *compiler_alloc(struct compiler *compiler, size_t size)
{
    void *memory = ls_arena_alloc(&compiler->arena, size);
    if (!memory)
        reject_arena_failure(compiler->error, &compiler->arena);
    return memory;
}

bool check_no_nul(struct compiler *compiler, const char *string)
{
    return !strchr(string, NUL_PLACEHOLDER) ||
           reject_request(compiler->error, 422,
                          "Only a line to log may hold the NUL character, \\u0000.");
}

static const char *get_checked_string(struct compiler *compiler, const struct member *member)
{
    const char *string = member->value->valuestring;
    return check_no_nul(compiler, string) || set_member_error_pointer(compiler, member) ? string
                                                                                        : NULL;
}

/* Reads a finite number, given as a JSON number or as a numeric string. */
static bool read_number(struct compiler *compiler, const struct member *member, double *number)
{
    *number = member->value->type == cJSON_Number ? member->value->valuedouble : NAN;
    if (member->value->type == cJSON_String) {
        const char *string = get_checked_string(compiler, member);
        if (!string)
            return false;
        char *end;
        double parsed = strtod(string, &end);
        if (end != string && !strpbrk(string, "xX") && !text_trim(text_from_string(end)).length)
            *number = parsed;
    }
    return isfinite(*number) ||
           reject_member(compiler, member, "must be a finite number, such as 10 or 2.5, not %s",
                         describe_value(member).text);
}

static bool read_integer(struct compiler *compiler, const struct member *member, double min,
                         double max, double *number)
{
    if (!read_number(compiler, member, number))
        return false;
    if (*number >= min && *number <= max && *number == floor(*number))
        return true;
    if (isinf(max))
        return reject_member(compiler, member, "must be a whole number, %.0f or more, not %s", min,
                             describe_value(member).text);
    return reject_member(compiler, member, "must be a whole number from %.0f to %.0f, not %s", min,
                         max, describe_value(member).text);
}

const char *read_string(struct compiler *compiler, const struct member *member)
{
    char formatted[JS_NUMBER_SIZE];
    const char *string = NULL;
    if (member->value->type == cJSON_String) {
        string = get_checked_string(compiler, member);
    } else if (member->value->type == cJSON_Number && isfinite(member->value->valuedouble)) {
        format_js_number(formatted, member->value->valuedouble);
        string = formatted;
    } else {
        reject_member(compiler, member, "must be a string, not %s", describe_value(member).text);
    }
    size_t size = string ? strlen(string) + 1 : 0;
    char *copy = string ? compiler_alloc(compiler, size) : NULL;
    return copy ? memcpy(copy, string, size) : NULL;
}

/* Returns the index of the member's value in `choices`, ignoring letter case, or -1 on failure. */
static int read_choice(struct compiler *compiler, const struct member *member,
                       const char *const *choices, size_t count, const char *choices_text)
{
    const char *input = read_string(compiler, member);
    for (size_t i = 0; input && i < count; i++) {
        if (strcasecmp(input, choices[i]) == 0)
            return (int)i;
    }
    if (input)
        reject_member(compiler, member, "must be %s, not %s", choices_text,
                      describe_value(member).text);
    return -1;
}

static bool read_nonnegative_number(struct compiler *compiler, const struct member *member,
                                    double *number)
{
    return read_number(compiler, member, number) &&
           (*number >= 0 || reject_member(compiler, member, "must not be negative, but is %s",
                                          describe_value(member).text));
}

bool read_ms(struct compiler *compiler, const struct member *member)
{
    struct step *step = member->step;
    return step->op->kind.traits & KIND_TIMER
               ? read_number(compiler, member, &step->ms)
               : read_nonnegative_number(compiler, member, &step->ms);
}

bool read_weight(struct compiler *compiler, const struct member *member)
{
    return read_nonnegative_number(compiler, member, &member->step->weight);
}

bool read_times(struct compiler *compiler, const struct member *member)
{
    double times;
    if (!read_integer(compiler, member, 1, INFINITY, &times))
        return false;
    member->step->times = times <= MAX_SAFE_INTEGER ? (uint64_t)times : INFINITE_TIMES;
    return true;
}

bool read_status(struct compiler *compiler, const struct member *member)
{
    double status;
    if (!read_integer(compiler, member, 200, 599, &status))
        return false;
    member->step->status = (uint16_t)status;
    return true;
}

bool read_id(struct compiler *compiler, const struct member *member)
{
    member->step->id = read_string(compiler, member);
    return member->step->id != NULL;
}

static bool read_target(struct compiler *compiler, const struct member *member,
                        bool (*check)(const struct policy *, const char *, struct request_error *))
{
    const char *string = read_string(compiler, member);
    if (!string)
        return false;
    member->step->target = string;
    return check(compiler->will_run ? compiler->policy : NULL, string, compiler->error) ||
           set_member_error_pointer(compiler, member);
}

bool read_path(struct compiler *compiler, const struct member *member)
{
    return read_target(compiler, member, check_path);
}

bool read_url(struct compiler *compiler, const struct member *member)
{
    return read_target(compiler, member, check_url);
}

bool set_step_error(struct compiler *compiler, struct step *step, const char *message)
{
    struct job_error *error = compiler_alloc(compiler, sizeof *error);
    if (error)
        *error = (struct job_error){"thrown", message, step->label};
    step->error = error;
    return error != NULL;
}

bool read_message(struct compiler *compiler, const struct member *member)
{
    const char *message = read_string(compiler, member);
    return message && set_step_error(compiler, member->step, message);
}

bool read_mode(struct compiler *compiler, const struct member *member)
{
    int mode = read_choice(compiler, member, mode_names, COUNT_OF(mode_names),
                           "all, race, any or allSettled");
    member->step->mode = (uint8_t)mode;
    return mode >= 0;
}

bool read_name(struct compiler *compiler, const struct member *member)
{
    const char *name = compiler->plan->program.defaults.name = read_string(compiler, member);
    return name &&
           (strlen(name) <= MAX_NAME_BYTES ||
            reject_member(compiler, member, "is too long: the limit is %d bytes", MAX_NAME_BYTES));
}

bool read_start(struct compiler *compiler, const struct member *member)
{
    static const char *const starts[] = {"request", "script"};
    int start = read_choice(compiler, member, starts, COUNT_OF(starts), "request or script");
    compiler->plan->program.defaults.starts_as_main = start == 1;
    return start >= 0;
}

bool read_deadline(struct compiler *compiler, const struct member *member)
{
    double ms;
    if (!read_number(compiler, member, &ms))
        return false;
    if (ms < 1 || ms > compiler->policy->max_deadline_ms)
        return reject_member(compiler, member, "must be from 1 to %u (--max-deadline-ms), not %s",
                             compiler->policy->max_deadline_ms, describe_value(member).text);
    compiler->plan->program.defaults.deadline_ms = (uint32_t)ms;
    return true;
}

bool read_seed(struct compiler *compiler, const struct member *member)
{
    double seed;
    if (!read_integer(compiler, member, -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER, &seed))
        return false;
    compiler->plan->program.defaults.seed = (int64_t)seed;
    compiler->plan->program.defaults.has_seed = true;
    return true;
}

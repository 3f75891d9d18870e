#include "api/explore/reasons.h"

#include <inttypes.h>

/* One sentence, and the labels of the source locations that it mentions. */
struct sentence {
    struct buffer *out;
    const struct simulation_run *run;
    const struct result *result;
    uint32_t labels[2];
    size_t label_count;
};

static void append_ordinal(struct buffer *out, uint32_t number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    bool uses_th = number % 10 > 3 || number % 100 / 10 == 1;
    append_format(out, "%" PRIu32 "%s ", number, suffixes[uses_th ? 0 : number % 10]);
}

static void append_location(struct sentence *sentence, const char *name, uint32_t label)
{
    char location[LOCATION_SIZE];
    *result_write_location(location, sentence->result, label) = '\0';
    append_format(sentence->out, "%s at %s", name, location);
    if (!sentence->label_count || sentence->labels[0] != label)
        sentence->labels[sentence->label_count++] = label;
}

/* Subjects with the same source location are numbered in the order in which they started. */
static void append_subject(struct sentence *sentence, const struct buffer *subjects,
                           uint32_t number)
{
    const struct subject *items = ARRAY_ITEMS(*subjects, struct subject);
    uint32_t count = ARRAY_COUNT(*subjects, struct subject);
    uint32_t same_label_count = 0;
    uint32_t ordinal = 0;
    sentence->out->failed |= !number || number > count;
    for (uint32_t i = 0; !sentence->out->failed && i < count; i++) {
        same_label_count += items[i].label == items[number - 1].label;
        ordinal = i + 1 == number ? same_label_count : ordinal;
    }
    append_string(sentence->out, "the ");
    if (same_label_count > 1)
        append_ordinal(sentence->out, ordinal);
    if (same_label_count)
        append_location(sentence, items[number - 1].name, items[number - 1].label);
}

static void append_work(struct sentence *sentence, uint32_t number)
{
    append_subject(sentence, &sentence->run->work_subjects, number);
}

static void append_injected_delay(struct sentence *sentence, const struct deviation *deviation,
                                  const struct deviation_detail *detail)
{
    struct buffer *out = sentence->out;
    append_format(out, "%" PRIu32 " ms pass%s before ", deviation->value,
                  deviation->value == 1 ? "es" : "");
    if (deviation->kind == LS_BEFORE_TIMER_START && detail->is_interval) {
        append_location(sentence, "the interval", detail->label);
        append_format(out, " begins a period in tick %" PRIu32, detail->tick);
    } else if (deviation->kind == LS_BEFORE_TIMER_START) {
        append_subject(sentence, &sentence->run->timer_subjects, detail->subject);
        append_string(out, " is set");
    } else if (deviation->kind == LS_BEFORE_TIMERS_PHASE) {
        append_location(sentence, "the loop looks at the timer", detail->label);
        append_format(out, " in tick %" PRIu32, detail->tick);
    } else if (deviation->kind == LS_BEFORE_POLL) {
        append_format(out, "the poll phase of tick %" PRIu32 " takes its results", detail->tick);
    } else if (deviation->kind == LS_BEFORE_WORK_START) {
        append_work(sentence, detail->subject);
        append_string(out, " begins");
    } else {
        append_location(sentence, "the code", detail->label);
        append_string(out, " reads the clock");
    }
}

/* Returns how often, up to `last`, a timer at the same source location has expired before this
 * result. An interval can do so repeatedly. */
static uint32_t count_timer_deferrals(const struct simulation_run *run,
                                      const struct deviation_detail *last)
{
    uint32_t count = 0;
    for (const struct deviation_detail *detail = ARRAY_ITEMS(run->details, struct deviation_detail);
         detail <= last; detail++)
        count += !detail->subject && detail->poll_state == LS_POLL_BLOCKING &&
                 detail->default_subject == last->default_subject && detail->label == last->label;
    return count;
}

static void append_other_result(struct sentence *sentence, const struct deviation *deviation,
                                const struct deviation_detail *detail)
{
    struct buffer *out = sentence->out;
    append_work(sentence, detail->default_subject ? detail->default_subject : detail->subject);
    if (detail->subject == detail->default_subject) {
        append_string(out, deviation->value % 2 ? " ends while the loop is busy"
                                                : " ends only once the loop waits");
    } else if (detail->subject && detail->default_subject) {
        append_string(out, " ends after ");
        append_work(sentence, detail->subject);
    } else if (detail->poll_state == LS_POLL_BLOCKING) {
        append_location(sentence,
                        detail->subject ? " ends before the timer" : " ends after the timer",
                        detail->label);
        append_string(out, " is due");
        uint32_t deferral_count =
            detail->subject ? 0 : count_timer_deferrals(sentence->run, detail);
        if (deferral_count > 1)
            append_format(out, " %" PRIu32 " times", deferral_count);
    } else {
        append_format(out, " ends %s the poll phase of tick %" PRIu32,
                      detail->subject ? "in time for" : "too late for", detail->tick);
    }
    append_string(out, detail->defers_all_work ? ", as does all other work under way" : "");
}

static void append_later_result(struct sentence *sentence, const struct deviation_detail *detail)
{
    append_work(sentence, detail->subject);
    append_format(sentence->out, " ends %" PRIu32 " ms later than it could", detail->ms);
    if (detail->ties_with_timer) {
        append_location(sentence, ", just as the timer", detail->label);
        append_string(sentence->out, " is due");
    }
}

static void append_source_lines(const struct sentence *sentence)
{
    const struct language *language = sentence->result->program->language;
    for (size_t i = 0; language->get_excerpt && i < sentence->label_count; i++) {
        char location[LOCATION_SIZE];
        *result_write_location(location, sentence->result, sentence->labels[i]) = '\0';
        append_format(sentence->out, "\t%s\t%s%c", location,
                      language->get_excerpt(&sentence->result->locations, sentence->labels[i]).line,
                      '\0');
    }
}

/* Consecutive deviations that defer one result behind others, which keep their default order, form
 * one reason. Only the last of them is reported. */
static bool is_reported_later(const struct simulation_run *run, uint32_t index)
{
    const struct deviation *items = ARRAY_ITEMS(run->deviations, struct deviation);
    const struct deviation_detail *current =
        &ARRAY_ITEMS(run->details, struct deviation_detail)[index];
    uint32_t next = index + 1;
    while (next < ARRAY_COUNT(run->deviations, struct deviation) &&
           items[next].kind != OTHER_RESULT)
        next++;
    if (items[index].kind != OTHER_RESULT || next == ARRAY_COUNT(run->deviations, struct deviation))
        return false;
    const struct deviation_detail *later = current + (next - index);
    return current->default_subject && later->default_subject == current->default_subject &&
           later->subject != later->default_subject &&
           (current->subject ? later->subject > current->subject : !later->subject);
}

void write_reasons(struct buffer *out, const struct simulation_run *run,
                   const struct result *result)
{
    out->failed |= run->deviations.failed || run->details.failed;
    if (result->draw_count && result->seed != result->settings->seed)
        append_format(out, "random numbers are drawn from the seed %" PRId64 "%c", result->seed,
                      '\0');
    for (uint32_t i = 0; !out->failed && i < ARRAY_COUNT(run->deviations, struct deviation); i++) {
        const struct deviation *deviation = &ARRAY_ITEMS(run->deviations, struct deviation)[i];
        const struct deviation_detail *detail =
            &ARRAY_ITEMS(run->details, struct deviation_detail)[i];
        struct sentence sentence = {out, run, .result = result};
        if (deviation->kind == WIDER_BOUND || is_reported_later(run, i))
            continue;
        if (deviation->kind == OTHER_RESULT) {
            append_other_result(&sentence, deviation, detail);
        } else if (deviation->kind == LATER_RESULT) {
            append_later_result(&sentence, detail);
        } else if (deviation->kind == OTHER_BRANCH) {
            append_location(&sentence, "the choose", detail->label);
            append_string(out, " takes its ");
            append_ordinal(out, deviation->value + 1);
            append_string(out, "branch");
        } else if (deviation->kind == LATE_READING) {
            append_location(&sentence, "the code", detail->label);
            append_string(out, " reads the clock just before the timers' clock ticks");
        } else if (deviation->kind == LS_IN_BLOCKING_CALL) {
            append_location(&sentence, "the blocking call", detail->label);
            append_format(out, " ends %" PRIu32 " ms later than it could", deviation->value);
        } else {
            append_injected_delay(&sentence, deviation, detail);
        }
        append_text(out, (struct text){"", 1});
        append_source_lines(&sentence);
    }
}

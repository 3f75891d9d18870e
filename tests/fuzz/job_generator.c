#include "tests/fuzz/job_generator.h"

/* In a template, ' stands for a double quote, and each `symbol` in `rules` is a nonterminal. */
static const char *const promises[] = {
    "{'op':'nextTick','times':#,'do':[*]}",
    "{'op':'queueMicrotask','times':#,'do':[*]}",
    "{'op':'setImmediate','id':?,'times':#,'do':[*]}",
    "{'op':'setTimeout','id':?,'ms':%,'times':#,'do':[*]}",
    "{'op':'setInterval','id':?,'ms':%,'times':#,'do':[*]}",
    "{'op':'close','times':#,'do':[*]}",
    "{'op':'work','ms':%,'times':#,'do':[*]}",
    "{'op':'readFile','path':'4k.txt','times':#,'do':[*]}",
    "{'op':'readFile','path':'missing'}",
    "{'op':'promise','chain':[~]}",
    "{'op':'promise','reject':!,'chain':[~]}",
    "{'op':'promise','of':@,'chain':[~]}",
    "{'op':'promise','of':[@,@],'mode':'&','chain':[~]}",
    "{'op':'promise','of':[],'mode':'&','chain':[~]}",
    "{'op':'async','do':[*,{'op':'await','of':@},*]}",
    "{'op':'async','do':[{'op':'repeat','times':#,'do':[{'op':'await'},*]}],'return':@}",
};
static const char *const steps[] = {
    "!",
    "@",
    "@,*",
    "*,*",
    "{'op':'clear','id':?},*",
    "{'op':'repeat','times':#,'do':[*]}",
    "{'op':'choose','from':[{'do':[*]},{'weight':%,'do':[*]}]}",
    "{'op':'busy','ms':%},*",
    "{'op':'throw','message':!}",
    "{'op':'respond'},*",
    "{'op':'readFileSync','path':'4k.txt'}",
};
static const char *const chain_handlers[] = {
    "{'then':[*]}",
    "{'catch':[*]}",
    "{'finally':[*]}",
    "{'then':[*],'return':@}",
    "{'catch':[*],'return':@}",
    "{'finally':[*],'return':@}",
    "~,~",
};
static const char *const texts[] = {"'a'", "1.5e300", "'\\u001b\\n\\'\\\\\\u2028\\ud83d\\ude00'"};
static const char *const repeat_counts[] = {"1", "1", "2", "3", "40", "1e18"};
static const char *const delays[] = {"0", "0.01", "1", "3", "20", "1e12"};
static const char *const ids[] = {"'a'", "'b'"};
static const char *const modes[] = {"all", "race", "any", "allSettled"};
static const char *const start_modes[] = {"request", "script"};

static const struct {
    char symbol;
    const char *const *templates;
    size_t count;
} rules[] = {
    {'@', promises, COUNT_OF(promises)},
    {'*', steps, COUNT_OF(steps)},
    {'~', chain_handlers, COUNT_OF(chain_handlers)},
    {'!', texts, COUNT_OF(texts)},
    {'#', repeat_counts, COUNT_OF(repeat_counts)},
    {'%', delays, COUNT_OF(delays)},
    {'?', ids, COUNT_OF(ids)},
    {'&', modes, COUNT_OF(modes)},
    {'^', start_modes, COUNT_OF(start_modes)},
};

/* Consumes one byte of `choices`, and returns an index below `count`. Returns 0 if `choices` is
 * empty, which selects each rule's first template, so that the expansion terminates. */
static size_t choose_index(struct text *choices, size_t count)
{
    if (!choices->length)
        return 0;
    choices->length--;
    return (unsigned char)*choices->bytes++ % count;
}

static void expand_template(struct buffer *out, const char *template, struct text *choices)
{
    for (const char *cursor = template; *cursor; cursor++) {
        size_t i = 0;
        while (i < COUNT_OF(rules) && rules[i].symbol != *cursor)
            i++;
        if (i < COUNT_OF(rules))
            expand_template(out, rules[i].templates[choose_index(choices, rules[i].count)],
                            choices);
        else
            append_text(out, (struct text){*cursor == '\'' ? "\"" : cursor, 1});
    }
}

void generate_job(struct buffer *out, struct text choices)
{
    expand_template(out,
                    "{'name':!,'seed':1,'start':'^','steps':[{'op':'setTimeout','id':'a'},"
                    "{'op':'setImmediate','id':'b'},*,*]}",
                    &choices);
}

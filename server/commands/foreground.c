#include "server/commands/foreground.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <unistr.h>

#include "api/explore/simulate.h"
#include "api/job/exploration_result.h"
#include "api/job/lifecycle.h"
#include "api/support/escape.h"

enum { PROGRESS_INTERVAL_MS = 200 };

/* This is global because a signal handler takes no context argument. */
static struct job *_Atomic current_job;
static uint64_t last_progress_ns;

static void on_interrupt(int)
{
    current_job->registration.is_cancelled = true;
}

static void print_progress(const struct exploration_result *exploration)
{
    if (uv_hrtime() - last_progress_ns < PROGRESS_INTERVAL_MS * LS_NS_PER_MS)
        return;
    last_progress_ns = uv_hrtime();
    (void)fprintf(stderr, "\r%" PRIu64 " runs, %zu outcomes, %zu failing\033[K",
                  exploration->run_count, exploration->outcome_count,
                  count_outcomes(exploration).failed);
}

static void append_option(struct buffer *out, const char *option, const char *value)
{
    append_format(out, " --%s", option);
    append_shell_word(out, value);
}

/* Frees `text`, and returns a copy in the arena of `job`, or NULL on allocation failure. */
static const char *move_to_arena(struct job *job, struct buffer *text)
{
    const char *copy = text->failed
                           ? NULL
                           : arena_copy_text(&job->arena, text->length ? buffer_get_text(text)
                                                                       : text_from_string(""));
    buffer_free(text);
    return copy;
}

/* The replay command repeats the options that define the job and its permissions. */
static void set_replay_command(struct job *job, const char *path, const struct options *options)
{
    char *name = arena_copy_text(&job->arena, text_from_string(path));
    if (name && u8_check((const uint8_t *)name, strlen(name)))
        mask_unprintable(name);
    job->result.exploration->file = name;
    struct buffer text = {.loop = job_get_loop(job)};
    append_string(&text, "loopscope run");
    append_shell_word(&text, path);
    if (options->root)
        append_option(&text, "root", options->root);
    for (size_t i = 0; i < options->host_count; i++)
        append_option(&text, "allow-host", options->hosts[i]);
    for (size_t i = 0; i < options->env_count; i++)
        append_option(&text, "env", options->env[i]);
    for (size_t i = 0; i < options->ignored_count; i++)
        append_option(&text, "ignore-unsupported", options->ignored[i]);
    for (const struct setting *setting = options->settings;
         setting < options->settings + options->setting_count; setting++) {
        if (text_list_contains(text_from_string("start, type"), setting->option))
            append_option(&text, setting->option, setting->value);
    }
    append_string(&text, " --schedule ");
    job->result.exploration->command = move_to_arena(job, &text);
    text = (struct buffer){.loop = job_get_loop(job)};
    for (size_t i = 0; i < options->arguments.count; i++) {
        append_string(&text, i ? "" : " --");
        append_shell_word(&text, options->arguments.items[i]);
    }
    job->result.exploration->command_end = move_to_arena(job, &text);
}

void simulate_in_foreground(struct job *job, const char *path, const struct options *options)
{
    bool is_exploring = job->result.settings->clock.mode == EXPLORING;
    bool shows_progress = is_exploring && isatty(STDERR_FILENO);
    current_job = job;
    if (is_exploring)
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND},
                  NULL);
    last_progress_ns = uv_hrtime();
    simulate_job(job, last_progress_ns + job->result.settings->deadline_ms * LS_NS_PER_MS,
                 shows_progress ? print_progress : NULL);
    if (is_exploring)
        (void)signal(SIGINT, SIG_DFL);
    if (shows_progress)
        (void)fputs("\r\033[K", stderr);
    if (job->result.exploration)
        set_replay_command(job, path, options);
    ls_read_clock(job_get_loop(job));
    job_publish(job);
}

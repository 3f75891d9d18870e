#include <signal.h>
#include <unistd.h>

#include "tests/core/fixture.h"

static ls_watch *watch;
static int last_source;

static void on_event(void *name, int source, unsigned events)
{
    log_event("%s%s%s%s:%s", (char *)name, events & LS_READABLE ? "-readable" : "",
              events & LS_WRITABLE ? "-writable" : "", events & LS_BROKEN ? "-broken" : "",
              ls_phase_name(ls_loop_phase(fixture.loop)));
    last_source = source;
}

static void on_last_event(void *name, int source, unsigned events)
{
    on_event(name, source, events);
    ls_watch_close(watch);
}

static void expect_tick(const char *expected_log)
{
    ls_loop_tick(fixture.loop, false);
    expect_log(expected_log);
}

TEST(a_watch_reports_the_selected_events_and_is_level_triggered)
{
    int pipe_fds[2];
    assert_int_equal(pipe(pipe_fds), 0);
    watch = ls_watch_fd(fixture.loop, pipe_fds[0], on_event, "pipe");
    assert_int_equal(write(pipe_fds[1], "a", 1), 1);
    expect_tick("");
    ls_watch_set_events(watch, LS_READABLE);
    expect_tick("pipe-readable:poll");
    expect_tick("pipe-readable:poll");
    assert_int_equal(last_source, pipe_fds[0]);
    ls_watch_set_events(watch, 0);
    expect_tick("");
    ls_watch_set_events(watch, LS_READABLE);
    ls_watch_close(watch);
    expect_run("");
    assert_int_equal(close(pipe_fds[0]) | close(pipe_fds[1]), 0);
}

TEST(a_broken_descriptor_is_reported_once)
{
    int pipe_fds[2];
    assert_int_equal(pipe(pipe_fds), 0);
    watch = ls_watch_fd(fixture.loop, pipe_fds[1], on_event, "pipe");
    ls_watch_set_events(watch, LS_WRITABLE);
    expect_tick("pipe-writable:poll");
    close(pipe_fds[0]);
    expect_tick("pipe-broken:poll");
    expect_tick("");
    ls_watch_close(watch);
    close(pipe_fds[1]);
}

static void raise_signal(ls_task *)
{
    assert_int_equal(raise(SIGUSR1), 0);
}

TEST(a_signal_arrives_in_the_poll_phase_and_its_watch_keeps_the_loop_running)
{
    watch = ls_watch_signal(fixture.loop, SIGUSR1, on_last_event, "signal");
    ls_set_alarm(new_action_task("raise", raise_signal), 5);
    expect_run("raise signal:poll");
    assert_int_equal(last_source, SIGUSR1);
}

TEST(an_invalid_source_returns_null_and_leaks_nothing)
{
    assert_null(ls_watch_fd(fixture.loop, -1, on_event, NULL));
    assert_null(ls_watch_signal(fixture.loop, SIGKILL, on_event, NULL));
    expect_run("");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_watch_reports_the_selected_events_and_is_level_triggered),
        FIXTURE_TEST(a_broken_descriptor_is_reported_once),
        FIXTURE_TEST(a_signal_arrives_in_the_poll_phase_and_its_watch_keeps_the_loop_running),
        FIXTURE_TEST(an_invalid_source_returns_null_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

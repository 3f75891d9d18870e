#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/core/fixture.h"

#define STREAM_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

enum { LARGE_BYTES = 4 * 1024 * 1024 };

static ls_stream *stream;
static int peer;
static void (*after_data)(void);
static char large_buffer[LARGE_BYTES];

static const char *get_phase_name(void)
{
    return ls_phase_name(ls_loop_phase(fixture.loop));
}

static void on_data(void *, char *bytes, size_t length)
{
    log_event("%.*s:%s", (int)length, bytes, get_phase_name());
    if (after_data)
        after_data();
}

static void on_end(void *, int error)
{
    log_event("%s:%s",
              !error             ? "ended"
              : error == -ENOMEM ? "no-memory"
                                 : "broken",
              get_phase_name());
}

static void on_flushed(void *)
{
    log_event("flushed:%s", get_phase_name());
}

static void on_close(void *)
{
    log_event("closed");
    stream = NULL;
}

static const ls_stream_handlers handlers = {on_data, on_end, on_flushed, on_close};

static void open_stream(ls_loop *loop)
{
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    peer = pair[0];
    stream = ls_stream_open(loop, pair[1], &handlers, NULL);
    assert_non_null(stream);
}

static int open_pair(void **state)
{
    (void)signal(SIGPIPE, SIG_IGN);
    fixture_setup(state);
    after_data = NULL;
    open_stream(fixture.loop);
    return 0;
}

static int close_pair(void **state)
{
    if (stream) {
        ls_stream_close(stream);
        expect_run("closed");
    }
    close(peer);
    return fixture_teardown(state);
}

static void expect_ticks(const char *expected_log)
{
    for (int i = 0; i < 3; i++)
        ls_loop_tick(fixture.loop, false);
    expect_log(expected_log);
}

static void send_from_peer(void)
{
    assert_int_equal(write(peer, "hi", 2), 2);
}

TEST(data_and_eof_arrive_in_the_poll_phase)
{
    send_from_peer();
    expect_ticks("hi:poll");
    shutdown(peer, SHUT_WR);
    expect_ticks("ended:poll");
}

static void post_and_tick(void)
{
    ls_set_immediate(new_log_task("immediate#"));
    ls_post(new_log_task("posted#"));
    ls_next_tick(new_log_task("tick"));
}

TEST(a_task_posted_by_a_stream_follows_its_drain)
{
    after_data = post_and_tick;
    ls_post(new_log_task("earlier#"));
    send_from_peer();
    expect_ticks("hi:poll tick posted#1 earlier#1 immediate#1");
}

TEST(a_paused_stream_reads_nothing)
{
    ls_stream_set_reading(stream, false);
    send_from_peer();
    expect_ticks("");
    ls_stream_set_reading(stream, true);
    expect_ticks("hi:poll");
}

TEST(a_small_write_is_sent_immediately_without_a_callback)
{
    char received[8] = "";
    ls_stream_write_pair(stream, "ab", 2, "cd", 2);
    ls_stream_end(stream);
    assert_int_equal(ls_stream_backlog(stream), 0);
    assert_true(ls_stream_get_unreceived_bytes(stream) > 0);
    assert_int_equal(read(peer, received, sizeof received), 4);
    assert_string_equal(received, "abcd");
    assert_int_equal(ls_stream_get_unreceived_bytes(stream), 0);
    assert_int_equal(read(peer, received, sizeof received), 0);
    expect_ticks("");
}

/* `split` determines whether the kernel's buffer fills during the first or the second part of the
 * write. */
static void expect_large_write(size_t split)
{
    static char received[LARGE_BYTES];
    uint64_t seed = split;
    EACH(byte, large_buffer)
        *byte = (char)generate_random_below(&seed, 128);
    ls_stream_write_pair(stream, large_buffer, split, large_buffer + split,
                         LARGE_BYTES - split - 10);
    ls_stream_write(stream, large_buffer + LARGE_BYTES - 10, 10);
    assert_in_range(ls_stream_backlog(stream), 11, LARGE_BYTES - 1);
    expect_ticks("");
    for (size_t total = 0; total < LARGE_BYTES; ls_loop_tick(fixture.loop, false)) {
        ssize_t length = read(peer, received + total, LARGE_BYTES - total);
        total += length > 0 ? (size_t)length : 0;
    }
    assert_memory_equal(received, large_buffer, LARGE_BYTES);
    expect_ticks("flushed:pending");
}

TEST(a_large_write_keeps_its_order_and_reports_once_in_the_pending_phase)
{
    expect_large_write(100);
    expect_large_write(LARGE_BYTES / 2);
}

TEST(a_write_that_fails_immediately_reports_in_the_pending_phase)
{
    shutdown(peer, SHUT_RD);
    ls_stream_write(stream, "a", 1);
    ls_stream_write(stream, "b", 1);
    expect_log("");
    expect_ticks("broken:pending");
}

TEST(a_backlog_that_exceeds_the_budget_fails_the_stream)
{
    fixture.budget.limit = LARGE_BYTES / 4;
    ls_stream_write(stream, large_buffer, LARGE_BYTES);
    expect_ticks("no-memory:pending");
}

static void close_stream(void)
{
    ls_set_immediate(new_log_task("immediate"));
    ls_stream_close(stream);
    ls_stream_close(stream);
    ls_stream_write(stream, "a", 1);
}

TEST(a_close_discards_the_backlog_and_runs_after_the_immediates)
{
    after_data = close_stream;
    ls_stream_write(stream, large_buffer, LARGE_BYTES);
    send_from_peer();
    shutdown(peer, SHUT_WR);
    expect_run("hi:poll immediate closed");
    assert_int_equal(read_metrics()->phases[LS_PHASE_CLOSE].callbacks, 1);
}

TEST(on_close_runs_for_a_stream_closed_just_before_its_loop_is_freed)
{
    ls_stream *saved_stream = stream;
    int saved_peer = peer;
    ls_loop *loop = ls_loop_new(NULL);
    open_stream(loop);
    ls_stream_close(stream);
    ls_loop_free(loop);
    close(peer);
    stream = saved_stream;
    peer = saved_peer;
    expect_log("closed");
}

TEST(on_close_runs_after_the_loops_own_scope_has_stopped)
{
    ls_scope_stop(fixture.scope, LS_STOP_FAILED, NULL);
    ls_stream_close(stream);
    expect_ticks("closed");
}

TEST(a_stream_that_fails_to_open_closes_its_descriptor_and_calls_no_handler)
{
    assert_null(ls_stream_open(fixture.loop, -1, &handlers, NULL));
    int fd = dup(peer);
    fixture.budget.limit = 0;
    assert_null(ls_stream_open(fixture.loop, fd, &handlers, NULL));
    assert_int_equal(fcntl(fd, F_GETFD), -1);
    expect_ticks("");
}

static void stop_loop(ls_task *task)
{
    ls_scope_stop(task->scope, LS_STOP_FAILED, NULL);
}

TEST(on_close_runs_if_the_loops_own_scope_stops_while_the_close_is_queued)
{
    ls_stream_close(stream);
    ls_set_immediate(new_action_task("stop", stop_loop));
    assert_false(ls_loop_run(fixture.loop));
    expect_log("stop closed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STREAM_TEST(data_and_eof_arrive_in_the_poll_phase),
        STREAM_TEST(a_task_posted_by_a_stream_follows_its_drain),
        STREAM_TEST(a_paused_stream_reads_nothing),
        STREAM_TEST(a_small_write_is_sent_immediately_without_a_callback),
        STREAM_TEST(a_large_write_keeps_its_order_and_reports_once_in_the_pending_phase),
        STREAM_TEST(a_write_that_fails_immediately_reports_in_the_pending_phase),
        STREAM_TEST(a_backlog_that_exceeds_the_budget_fails_the_stream),
        STREAM_TEST(a_close_discards_the_backlog_and_runs_after_the_immediates),
        STREAM_TEST(on_close_runs_for_a_stream_closed_just_before_its_loop_is_freed),
        STREAM_TEST(on_close_runs_after_the_loops_own_scope_has_stopped),
        STREAM_TEST(a_stream_that_fails_to_open_closes_its_descriptor_and_calls_no_handler),
        STREAM_TEST(on_close_runs_if_the_loops_own_scope_stops_while_the_close_is_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

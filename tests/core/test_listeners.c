#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/core/fixture.h"

#define LISTENER_TEST(test) cmocka_unit_test_setup_teardown(test, open_listener, close_listener)

static struct sockaddr_in address;
static int listen_fd;
static ls_listener *listener;
static int remaining_accepts;

static void on_accept(void *data, int fd)
{
    log_event("%s:%s", (char *)data, ls_phase_name(ls_loop_phase(fixture.loop)));
    close(fd);
    if (--remaining_accepts == 0)
        ls_listener_close(listener);
}

static int open_listener(void **state)
{
    fixture_setup(state);
    address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    listen_fd = ls_listen_socket((struct sockaddr *)&address);
    assert_in_range(ls_socket_port(listen_fd), 1, UINT16_MAX);
    address.sin_port = htons((uint16_t)ls_socket_port(listen_fd));
    listener = ls_listener_open(fixture.loop, listen_fd, on_accept, "accepted");
    assert_non_null(listener);
    return 0;
}

static int close_listener(void **state)
{
    assert_int_equal(close(listen_fd), 0);
    return fixture_teardown(state);
}

static void connect_client(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    assert_int_equal(poll(&(struct pollfd){.fd = listen_fd, .events = POLLIN}, 1, -1), 1);
    close(fd);
}

TEST(a_listener_accepts_until_it_is_closed_even_by_its_own_callback)
{
    remaining_accepts = 2;
    for (int i = 0; i < 3; i++)
        connect_client();
    expect_run("accepted:poll accepted:poll");
}

TEST(a_port_in_use_is_reported)
{
    assert_int_equal(ls_listen_socket((struct sockaddr *)&address), -EADDRINUSE);
    assert_int_equal(ls_socket_port(-1), -EBADF);
    ls_listener_close(listener);
    expect_run("");
}

TEST(without_descriptors_a_connection_waits_and_the_loop_does_not_spin)
{
    remaining_accepts = 1;
    connect_client();
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)listen_fd + 1, limit.rlim_max});
    for (int i = 0; i < 5; i++)
        ls_loop_tick(fixture.loop, false);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_int_equal(read_metrics()->phases[LS_PHASE_POLL].callbacks, 1);
    expect_log("");
    expect_run("accepted:poll");
}

TEST(a_listener_that_fails_to_open_leaks_nothing)
{
    assert_null(ls_listener_open(fixture.loop, -1, on_accept, NULL));
    fixture.budget.limit = 0;
    assert_null(ls_listener_open(fixture.loop, listen_fd, on_accept, NULL));
    ls_listener_close(listener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LISTENER_TEST(a_listener_accepts_until_it_is_closed_even_by_its_own_callback),
        LISTENER_TEST(a_port_in_use_is_reported),
        LISTENER_TEST(without_descriptors_a_connection_waits_and_the_loop_does_not_spin),
        LISTENER_TEST(a_listener_that_fails_to_open_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

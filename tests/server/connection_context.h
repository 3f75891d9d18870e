/* Provides each cmocka test with a new fixture and one connected client. */
#pragma once

#include "tests/core/unit.h"
#include "tests/server/client.h"

#define CONNECTION_TEST(test) \
    cmocka_unit_test_setup_teardown(test, set_up_connection, tear_down_connection)

#define GET(path) "GET " path " HTTP/1.1\r\nHost: localhost\r\n"
#define POST "POST /jobs HTTP/1.1\r\nHost: localhost\r\n"

extern struct connection_context {
    struct fixture fixture;
    struct client client;
} context;

int set_up_connection(void **state);
int tear_down_connection(void **state);

/* Runs exactly one tick, if `bytes` fits in the socket buffer. */
void send_string(const char *bytes);

/* Posts `job`, in which each ' stands for ". */
void post_job(const char *job);

/* Runs the server until it is idle, and returns the next response, which must have `status`. A
 * `status` of 0 asserts that there is no response. */
struct client_response expect_response(int status);

void expect_open(void);
void expect_ended(void);

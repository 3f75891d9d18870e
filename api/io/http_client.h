/* libcurl's multi-socket API, driven by a loop. */
#pragma once

#include <curl/curl.h>
#include <loopscope.h>

/* The approximate memory that libcurl and OpenSSL allocate for one open connection, without and
 * with TLS. */
enum { CONNECTION_BYTES = 12 * 1024, TLS_BYTES = 64 * 1024 };

struct http_client;

/* The client's state for one request. */
struct transfer {
    /* The owner sets these three. `on_done` is called once, and never inside transfer_start. */
    CURL *easy;
    void (*on_done)(struct transfer *transfer, CURLcode code);
    bool is_tls;

    struct http_client *client;
    ls_link link;
    ls_link sockets, connecting;
    /* libcurl processes the transfer in this task, so that the time is attributed to its owner. */
    ls_task step_task;
    /* The arguments of the next step. `socket` is CURL_SOCKET_TIMEOUT for the first step. */
    int socket, events;
    uint64_t step_start_ns; /* The start time of the last step. */
    uint64_t loop_wait_ns;  /* The total time for which it was ready but waited for the loop. */
    bool has_started, is_resolving, is_aborted, allocation_failed;
};

/* Returns a client that is freed with `loop`, or NULL on allocation failure. */
struct http_client *http_client_new(ls_loop *loop, unsigned max_connections);

/* Starts `transfer`. Its time is attributed to the scope and the label of `owner`. */
void transfer_start(struct transfer *transfer, struct http_client *client, const ls_task *owner);

/* The blocking alternative to transfer_start. Calls `on_done` before it returns, and aborts the
 * transfer when `scope` must stop. */
void transfer_perform(struct transfer *transfer, const ls_scope *scope);

/* Adds to `loop_wait_ns` the time for which `transfer` has been ready since its last step. */
void transfer_add_loop_wait(struct transfer *transfer);

/* Never blocks. `on_done` is still called, in a later tick. */
void transfer_abort(struct transfer *transfer);

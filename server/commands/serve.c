/* Runs the server: each worker on its own thread, and the admin loop on the main thread. */
#include "server/commands/serve.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/route/router.h"
#include "api/service/monitor.h"
#include "server/address.h"
#include "server/descriptors.h"
#include "server/drain.h"
#include "server/heap_trimmer.h"
#include "server/job_directory.h"
#include "server/print_error.h"
#include "server/token.h"

struct worker_thread {
    uv_thread_t id;
    ls_loop *loop;
    struct heap_trimmer *trimmer;
    ls_task release_task; /* unreferences the loop, so that it can exit */
};

struct server {
    struct options *options;
    struct address address;
    struct descriptor_limits fd_limits;
    char token[TOKEN_SIZE];
    ls_root root;
    int socket, admin_socket;
    struct drain drain;
    struct monitor *monitor;
    struct heap_trimmer *trimmer;
    struct worker_thread *threads;
    size_t started_count;
};

/* Validates the options and opens the root and the sockets, before any thread starts. Prints an
 * error and returns false on failure. */
static bool acquire_resources(struct server *server)
{
    const struct options *options = server->options;
    if (!read_token(options->token_file, server->token) ||
        !address_resolve(&server->address, options->host))
        return false;
    if (!address_is_loopback(&server->address) && !*server->token && !options->no_auth)
        return print_error(
            "--host %s is open to the network: give --token-file or LOOPSCOPE_TOKEN, "
            "or else --no-auth",
            options->host);
    if ((options->root && !open_root(&server->root, options->root)) ||
        !partition_descriptors(options, &server->fd_limits))
        return false;
    server->socket = address_listen(server->address, options->port, "--port");
    if (server->socket >= 0)
        server->admin_socket = address_listen(server->address, options->admin_port, "--admin-port");
    return server->socket >= 0 && server->admin_socket >= 0;
}

static struct service *create_service(struct server *server)
{
    struct options *options = server->options;
    struct policy policy = options_get_policy(options, options->root ? &server->root : NULL);
    policy.max_upstream_connections = server->fd_limits.upstream;
    struct service *service = service_new(&(struct service_options){
        .policy = policy,
        .worker_count = options->workers,
        .pool_size = options->pool_size,
        .max_memory_bytes = (size_t)options->max_memory_mb * 1024 * 1024,
        .slow_log_length = options->slow_log,
        .token = *server->token ? server->token : NULL,
        .is_loopback = address_is_loopback(&server->address),
        .admin_port = ls_socket_port(server->admin_socket),
    });
    if (service)
        api_register_route_names(service);
    return service;
}

static void run_worker(void *data)
{
    const struct worker_thread *worker = data;
    pthread_setname_np(pthread_self(), "worker");
    heap_trimmer_assign_arena(worker->trimmer);
    ls_loop_run(worker->loop);
}

static void release_worker(ls_task *task)
{
    ls_loop_unref(ls_scope_loop(task->scope));
}

static void on_drained(struct drain *drain)
{
    struct server *server = LS_OWNER(drain, struct server, drain);
    drain_unwatch_signals(drain);
    for (size_t i = 0; i < server->started_count; i++)
        ls_send(&server->threads[i].release_task);
}

static bool print_start_error(int error)
{
    return print_error("cannot start: %s", strerror(error));
}

static bool create_components(struct server *server)
{
    struct drain *drain = &server->drain;
    struct service *service = drain->service = create_service(server);
    if (!service)
        return print_start_error(errno);
    if (server->options->jobs &&
        !load_job_directory(service, server->options->jobs, server->options->root))
        return false;
    drain->delay_ms = server->options->drain_delay_ms;
    drain->grace_ms = server->options->grace_ms;
    drain->on_drained = on_drained;
    drain->main = port_open(server->socket, service->workers, server->options->workers,
                            server->fd_limits.main);
    drain->admin = port_open(server->admin_socket, service->admin, 1, server->fd_limits.admin);
    server->monitor = monitor_start(service);
    server->trimmer = heap_trimmer_start(service);
    server->threads = calloc(server->options->workers, sizeof *server->threads);
    return (drain->main && drain->admin && server->monitor && server->trimmer && server->threads &&
            drain_watch_signals(drain)) ||
           print_start_error(ENOMEM);
}

static void start_workers(struct server *server)
{
    for (; server->started_count < server->options->workers; server->started_count++) {
        struct worker_thread *worker = &server->threads[server->started_count];
        worker->loop = server->drain.service->workers[server->started_count].loop;
        worker->trimmer = server->trimmer;
        ls_task_init(&worker->release_task, ls_loop_scope(worker->loop), release_worker);
        ls_loop_ref(worker->loop);
        int error = uv_thread_create(&worker->id, run_worker, worker);
        if (error) {
            print_error("cannot start a worker's thread: %s", strerror(-error));
            _Exit(EXIT_FAILURE); /* Earlier threads are running, so nothing can be freed. */
        }
    }
}

static void run_loops(struct server *server)
{
    start_workers(server);
    (void)printf("listening on http://%s:%d\nadmin on http://%s:%d\n", server->address.url_host,
                 ls_socket_port(server->socket), server->address.url_host,
                 ls_socket_port(server->admin_socket));
    (void)fflush(stdout);
    ls_loop_run(server->drain.service->admin->loop);
    for (size_t i = 0; i < server->started_count; i++)
        uv_thread_join(&server->threads[i].id);
}

static void free_components(struct server *server)
{
    struct drain *drain = &server->drain;
    drain_unwatch_signals(drain);
    free(server->threads);
    if (server->monitor)
        monitor_stop(server->monitor);
    if (drain->main)
        port_free(drain->main);
    if (drain->admin)
        port_free(drain->admin);
    if (drain->service)
        service_free(drain->service);
    heap_trimmer_free(server->trimmer);
    if (server->root.fd >= 0)
        ls_root_close(&server->root);
}

bool run_server(struct options *options)
{
    struct server server = {.options = options, .root.fd = -1};
    bool is_ready = acquire_resources(&server) && create_components(&server);
    if (is_ready)
        run_loops(&server);
    free_components(&server);
    return is_ready;
}

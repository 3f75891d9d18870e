#include "api/route/router.h"

#include <assert.h>

#include "api/route/access.h"
#include "api/route/handlers.h"
#include "api/route/query.h"
#include "api/route/settings.h"

struct action {
    route_handler *handle;
    const char *query_keys; /* the allowed keys, comma-separated; NULL to ignore the query */
};

struct route {
    const char *path; /* a {parameter} matches any text up to the suffix that follows it */
    struct action get, post, put, delete;
    bool is_public; /* if true, no token is required */
};

#define JOB_KEYS "format, trace, wait, stacks, " SETTING_KEYS ", ignore_unsupported, env.KEY"

static const struct route routes[] = {
    {"/jobs", .get = {list_jobs, "sort, status, name, search, min_ms, limit, cursor, format"},
     .post = {submit_job, JOB_KEYS}},
    {RUN_PATH "{name}", .get = {run_saved_job, JOB_KEYS}, .post = {run_saved_job, JOB_KEYS}},
    {JOB_PATH "{id}" CANCEL_PATH, .post = {cancel_job, ""}},
    {JOB_PATH "{id}", .get = {get_job, "format"}, .delete = {delete_job, ""}},
    {"/saved", .get = {list_saved_jobs, ""}},
    {SAVED_PATH "{name}", .get = {get_saved_job, ""}, .put = {put_saved_job, "type"},
     .delete = {delete_saved_job, ""}},
    {"/metrics", .get = {get_metrics, "format"}},
    {"/events", .get.handle = get_events},
    {"/healthz", .get.handle = get_health, .is_public = true},
    {"/readyz", .get.handle = get_readiness, .is_public = true},
    {"/info", .get.handle = get_info},
    {"/openapi.json", .get.handle = get_openapi},
    {"/", .get.handle = get_page, .is_public = true},
    {"/web/{file}", .get.handle = get_page_file, .is_public = true},
    {.path = "other"}, /* the metrics label of requests that match no other route */
};

static const struct route *const fallback_route = &routes[COUNT_OF(routes) - 1];

static_assert(COUNT_OF(routes) <= MAX_ROUTES,
              "each worker counts responses for at most MAX_ROUTES routes");

static bool matches_pattern(const char *pattern, struct text path)
{
    size_t i = 0;
    while (i < path.length && pattern[i] && pattern[i] != '{' && pattern[i] == path.bytes[i])
        i++;
    if (pattern[i] != '{')
        return !pattern[i] && i == path.length;
    struct text suffix = text_from_string(strchr(pattern, '}') + 1);
    return path.length - i >= suffix.length &&
           memcmp(path.bytes + path.length - suffix.length, suffix.bytes, suffix.length) == 0;
}

static const struct action *get_action(const struct route *route, const struct request *request)
{
    static const struct action no_action;
    const struct action *const actions[] = {
        [METHOD_GET] = &route->get, [METHOD_HEAD] = &route->get,      [METHOD_POST] = &route->post,
        [METHOD_PUT] = &route->put, [METHOD_DELETE] = &route->delete, [METHOD_OTHER] = &no_action};
    return actions[request->method];
}

static const struct route *begin_exchange(struct exchange *exchange, const struct request *request)
{
    const struct route *route = routes;
    while (route != fallback_route && !matches_pattern(route->path, request->path))
        route++;
    exchange->on_abandon = NULL;
    exchange->arrived_ns = ls_now(exchange->worker->loop) - request->wait_ns;
    exchange->route_index = (uint8_t)(route - routes);
    route_handler *handle = get_action(route, request)->handle;
    exchange->has_unaccepted_job = handle == submit_job || handle == run_saved_job;
    return route;
}

static void reject_method(struct exchange *exchange, const struct route *route)
{
    char allow_header[64];
    char *end = write_string(allow_header, route->get.handle ? "Allow: GET, HEAD" : "Allow: ");
    end = write_string(end, !route->post.handle ? "" : route->get.handle ? ", POST" : "POST");
    end = write_string(end, route->put.handle ? ", PUT" : "");
    *write_string(write_string(end, route->delete.handle ? ", DELETE" : ""), "\r\n") = '\0';
    exchange_reject(exchange, 405,
                    "This path does not support the request's method: see the Allow header.",
                    allow_header);
}

void api_register_route_names(struct service *service)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        service->metrics->route_names[i] = routes[i].path;
}

void api_handle_request(struct exchange *exchange, const struct request *request)
{
    const struct route *route = begin_exchange(exchange, request);
    if (!access_authorize(exchange, request, route->is_public))
        return;
    const struct action *action = get_action(route, request);
    if (route == fallback_route)
        exchange_reject_formatted(exchange, 404,
                                  "There is no route for the path \"%s\". Jobs go to POST /jobs, "
                                  "and /openapi.json lists the other routes.",
                                  quote_input(request->path).text);
    else if (!action->handle)
        reject_method(exchange, route);
    else if (!action->query_keys || query_validate_keys(exchange, request, action->query_keys))
        action->handle(exchange, request);
}

void api_reject_request(struct exchange *exchange, const struct request *request, int status,
                        const char *detail)
{
    begin_exchange(exchange, request);
    exchange_reject(exchange, status, detail, NULL);
}

/* The permissions and limits that the operator sets for jobs. */
#pragma once

#include "api/job/request_error.h"

enum { HOST_PORT_SIZE = 272, DEFAULT_DEADLINE_MS = 30000 };

struct policy {
    const ls_root *root; /* NULL if there is none */
    /* The real paths of the root and of the working directory, if scripts see real paths. Both are
     * NULL if scripts see the root as "/", which is then also their working directory. */
    const char *root_path, *working_directory;
    char (*hosts)[HOST_PORT_SIZE];
    size_t host_count;
    uint32_t slow_ms, max_block_ms, max_deadline_ms;
    unsigned max_upstream_connections; /* for each loop */
    const char *ca_file;               /* NULL for the system's CA certificates */
    bool allows_scripts;
    bool defaults_to_max_deadline; /* a job without a deadline gets `max_deadline_ms` */
};

static inline const char *policy_get_root_path(const struct policy *policy)
{
    return policy->root_path ? policy->root_path : "/";
}

static inline const char *policy_get_working_directory(const struct policy *policy)
{
    return policy->working_directory ? policy->working_directory : "/";
}

static inline uint64_t policy_get_slow_ns(const struct policy *policy)
{
    return policy->slow_ms * LS_NS_PER_MS;
}

static inline uint32_t policy_get_default_deadline_ms(const struct policy *policy)
{
    bool is_capped =
        policy->defaults_to_max_deadline || policy->max_deadline_ms < DEFAULT_DEADLINE_MS;
    return is_capped ? policy->max_deadline_ms : DEFAULT_DEADLINE_MS;
}

/* Writes `host_port` to `normalized` in the form that check_url compares. Returns false if it is
 * not a valid HOST:PORT. */
bool normalize_host(const char *host_port, char normalized[HOST_PORT_SIZE]);

/* Writes the HOST:PORT of `url`, as --allow-host takes it. Returns false if `url` is invalid. */
bool get_url_host(const char *url, char host_port[HOST_PORT_SIZE]);

/* These return whether `policy` allows `path` or `url`, and otherwise fill in `error`. For a job
 * that will not run, `policy` is NULL, and they check only the syntax. */
bool check_path(const struct policy *policy, const char *path, struct request_error *error);
bool check_url(const struct policy *policy, const char *url, struct request_error *error);

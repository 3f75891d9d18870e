/* The address that the server listens on. */
#pragma once

#include <netinet/in.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    char url_host[INET6_ADDRSTRLEN + 2]; /* numeric, and bracketed if IPv6 */
};

/* Resolves `host` into `address`. Prints an error and returns false on failure. */
bool address_resolve(struct address *address, const char *host);

/* Returns a socket that listens on `port`. On failure, prints an error that names the command-line
 * `option`, and returns -1. */
int address_listen(struct address address, unsigned port, const char *option);

bool address_is_loopback(const struct address *address);

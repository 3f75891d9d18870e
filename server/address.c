#include "server/address.h"

#include <arpa/inet.h>
#include <loopscope.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "server/print_error.h"

bool address_resolve(struct address *address, const char *host)
{
    char name[NI_MAXHOST];
    bool has_brackets = host[0] == '[' && host[strlen(host) - 1] == ']';
    (void)snprintf(name, sizeof name, "%.*s", (int)strlen(host) - 2 * has_brackets,
                   host + has_brackets);
    struct addrinfo *results;
    int error = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &results);
    if (error)
        return print_error("cannot find --host %s: %s", host, gai_strerror(error));
    const struct addrinfo *selected = results; /* Prefer IPv4, which more clients try. */
    while (selected->ai_family != AF_INET && selected->ai_next)
        selected = selected->ai_next;
    memcpy(&address->any, selected->ai_addr, selected->ai_addrlen);
    freeaddrinfo(results);

    char numeric_host[INET6_ADDRSTRLEN];
    bool is_v4 = address->any.sa_family == AF_INET;
    inet_ntop(address->any.sa_family,
              is_v4 ? (void *)&address->v4.sin_addr : (void *)&address->v6.sin6_addr, numeric_host,
              sizeof numeric_host);
    (void)snprintf(address->url_host, sizeof address->url_host, is_v4 ? "%s" : "[%s]",
                   numeric_host);
    return true;
}

int address_listen(struct address address, unsigned port, const char *option)
{
    address.v4.sin_port = htons((uint16_t)port); /* sin6_port has the same offset. */
    int socket = ls_listen_socket(&address.any);
    if (socket >= 0)
        return socket;
    print_error("cannot listen on %s:%u (%s): %s", address.url_host, port, option,
                strerror(-socket));
    return -1;
}

bool address_is_loopback(const struct address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

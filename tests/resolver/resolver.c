/* Interposes the C library's getaddrinfo. A lookup of a `name` that contains ".test" is logged to
 * stderr, and blocks for one byte on stdin: 'y' resolves to 127.0.0.1, and any other byte returns
 * EAI_NONAME. */
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **result)
{
    if (name && strstr(name, ".test")) {
        char control_byte;
        dprintf(STDERR_FILENO, "looking up %s\n", name);
        if (read(STDIN_FILENO, &control_byte, 1) != 1 || control_byte != 'y')
            return EAI_NONAME;
        name = "127.0.0.1";
    }
    typeof(getaddrinfo) *real_getaddrinfo;
    *(void **)&real_getaddrinfo = dlsym(RTLD_NEXT, "getaddrinfo");
    return real_getaddrinfo(name, service, hints, result);
}

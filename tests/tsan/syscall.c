/* libuv closes descriptors with syscall(), which ThreadSanitizer does not intercept. It would treat
 * a reused descriptor number as the same descriptor, and report a race with its previous user. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 6 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
[[gnu::visibility("default")]] long syscall(long number, ...)
{
    long args[MAX_ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        args[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_close)
        return close((int)args[0]);
    typeof(syscall) *real_syscall;
    *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
    return real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

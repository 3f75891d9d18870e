#include "api/support/unix_time.h"

#include <loopscope.h>
#include <stdlib.h>
#include <time.h>
#include <uv.h>

/* The cached offset changes only when the system clock is set, so that every report of a job shows
 * the same start time. */
uint64_t get_unix_offset_ns(void)
{
    static _Atomic uint64_t cached_offset_ns;
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    uint64_t offset_ns = (uint64_t)now.tv_sec * LS_NS_PER_S + (uint64_t)now.tv_nsec - uv_hrtime();
    if (llabs((int64_t)(offset_ns - cached_offset_ns)) > (int64_t)LS_NS_PER_S / 2)
        cached_offset_ns = offset_ns;
    return cached_offset_ns;
}

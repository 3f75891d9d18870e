#include "server/heap_trimmer.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LOAD_CHECK_MS = 500,
    MIN_RSS_CHECK_MS = 10,
    IDLE_RSS_CHECK_MS = 250,
    MIB = 1024 * 1024,
    MIN_TRIM_BYTES = 4 * MIB,
    MAX_IDLE_VARIATION = 256 * 1024,
    MAX_MMAP_THRESHOLD = 16 * MIB,
    BURST_TRIM_THRESHOLD = 128 * MIB,
    LARGE_BLOCK_BYTES = 128 * 1024,
};

struct trim_message {
    ls_task task;
    struct heap_trimmer *trimmer;
};

struct heap_trimmer {
    ls_task load_alarm, rss_alarm;
    struct service *service;
    uv_barrier_t arenas_assigned;
    int statm_fd;
    size_t rss_limit;
    size_t min_rss;      /* since the last trim */
    size_t previous_rss; /* at the last check of RSS */
    bool is_idle;
    size_t previous_used; /* at the last check of the load */
    size_t max_used;      /* since check_load last trimmed */
    atomic_uint pending_message_count;
    struct trim_message messages[]; /* one for each worker */
};

/* Returns the process's RSS in bytes, or 0 if /proc is unavailable. */
static size_t read_rss(const struct heap_trimmer *trimmer)
{
    char page_counts[128] = "";
    (void)!pread(trimmer->statm_fd, page_counts, sizeof page_counts - 1, 0);
    return strtoul(page_counts + strcspn(page_counts, " "), NULL, 10) * (size_t)getpagesize();
}

/* Records `rss`, and returns whether it has grown enough since the last trim to justify another. */
static bool has_rss_grown(struct heap_trimmer *trimmer, size_t rss)
{
    trimmer->min_rss = MIN(trimmer->min_rss, rss);
    return rss > trimmer->min_rss + MIN_TRIM_BYTES;
}

/* malloc_trim shrinks the top of the main arena only. glibc shrinks another arena's top when a
 * large block of that arena is freed, so this must run on a thread of each arena. */
static void trim_thread_arena(ls_task *task)
{
    void *volatile block = malloc(LARGE_BLOCK_BYTES);
    free(block);
    LS_OWNER(task, struct trim_message, task)->trimmer->pending_message_count--;
}

static void trim_all_arenas(struct heap_trimmer *trimmer)
{
    struct service *service = trimmer->service;
    mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK_BYTES);
    (void)malloc_trim(0);
    trimmer->min_rss = read_rss(trimmer);
    if (trimmer->pending_message_count)
        return;
    trimmer->pending_message_count = service->options.worker_count + 1;
    for (size_t i = 0; i <= service->options.worker_count; i++) {
        struct trim_message *message = &trimmer->messages[i];
        message->trimmer = trimmer;
        ls_task_init(&message->task, ls_loop_scope(service->workers[i].loop), trim_thread_arena);
        ls_send(&message->task);
    }
}

static void check_load(ls_task *alarm)
{
    struct heap_trimmer *trimmer = LS_OWNER(alarm, struct heap_trimmer, load_alarm);
    ls_set_alarm(alarm, LOAD_CHECK_MS); /* Its timer list still exists, so this cannot fail. */
    if (trimmer->pending_message_count)
        return;
    mallopt(M_TRIM_THRESHOLD, BURST_TRIM_THRESHOLD);
    size_t peak = ls_budget_reset_peak(&trimmer->service->budget);
    size_t used = ls_budget_get_used(&trimmer->service->budget);
    if (trimmer->max_used < peak)
        trimmer->max_used = peak;
    /* Trim only if the latest peak is lower, since a steady load would fault the memory in
     * again. */
    bool has_load_dropped =
        peak < used + MIN_TRIM_BYTES && trimmer->max_used > peak + MIN_TRIM_BYTES;
    /* A load too small for that condition can still leave free memory in every arena. */
    trimmer->is_idle = peak < MIN(used, trimmer->previous_used) + MAX_IDLE_VARIATION;
    trimmer->previous_used = used;
    if (has_load_dropped || (trimmer->is_idle && has_rss_grown(trimmer, read_rss(trimmer)))) {
        trimmer->max_used = peak;
        trim_all_arenas(trimmer);
    }
}

/* The interval is proportional to the budget, and so is the growth of RSS between two checks. An
 * idle server checks less often. */
static int schedule_rss_check(struct heap_trimmer *trimmer, bool has_rss_changed)
{
    size_t interval_ms = trimmer->service->options.max_memory_bytes / MIB / 8;
    size_t min_interval_ms =
        has_rss_changed || !trimmer->is_idle ? MIN_RSS_CHECK_MS : IDLE_RSS_CHECK_MS;
    return ls_set_alarm(&trimmer->rss_alarm, (double)MAX(interval_ms, min_interval_ms));
}

/* Free memory in one arena is unavailable to the others, so together they can exceed the budget
 * several times over. */
static void check_rss(ls_task *alarm)
{
    struct heap_trimmer *trimmer = LS_OWNER(alarm, struct heap_trimmer, rss_alarm);
    size_t rss = read_rss(trimmer);
    /* A new interval needs a new timer list, and the admin loop may exceed the budget for it. */
    schedule_rss_check(trimmer, rss != trimmer->previous_rss);
    trimmer->previous_rss = rss;
    if (has_rss_grown(trimmer, rss) && rss > trimmer->rss_limit)
        trim_all_arenas(trimmer);
}

struct heap_trimmer *heap_trimmer_start(struct service *service)
{
    size_t loop_count = service->options.worker_count + 1;
    /* Pool and simulator threads share the loops' arenas, so trim_thread_arena reaches them all. */
    mallopt(M_ARENA_MAX, (int)loop_count);
    /* A block that is large relative to the budget is mapped separately, and unmapped by free. */
    size_t mmap_threshold = MAX(service->options.max_memory_bytes / 16, MIB);
    mallopt(M_MMAP_THRESHOLD, (int)MIN(mmap_threshold, MAX_MMAP_THRESHOLD));
    mallopt(M_TRIM_THRESHOLD, BURST_TRIM_THRESHOLD);
    struct heap_trimmer *trimmer =
        calloc(1, sizeof *trimmer + loop_count * sizeof(struct trim_message));
    if (!trimmer || uv_barrier_init(&trimmer->arenas_assigned, service->options.worker_count)) {
        free(trimmer);
        return NULL;
    }
    trimmer->service = service;
    trimmer->statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    trimmer->min_rss = read_rss(trimmer);
    trimmer->rss_limit = trimmer->min_rss + service->options.max_memory_bytes;
    ls_task_init(&trimmer->load_alarm, ls_loop_scope(service->admin->loop), check_load);
    ls_task_init(&trimmer->rss_alarm, ls_loop_scope(service->admin->loop), check_rss);
    if (ls_set_alarm(&trimmer->load_alarm, LOAD_CHECK_MS) == 0 &&
        schedule_rss_check(trimmer, true) == 0)
        return trimmer;
    ls_cancel(&trimmer->load_alarm);
    heap_trimmer_free(trimmer);
    return NULL;
}

/* glibc creates an arena at a thread's first allocation, until M_ARENA_MAX is reached. */
void heap_trimmer_assign_arena(struct heap_trimmer *trimmer)
{
    void *volatile block = malloc(1);
    free(block);
    uv_barrier_wait(&trimmer->arenas_assigned);
}

void heap_trimmer_free(struct heap_trimmer *trimmer)
{
    if (!trimmer)
        return;
    if (trimmer->statm_fd >= 0)
        close(trimmer->statm_fd);
    uv_barrier_destroy(&trimmer->arenas_assigned);
    free(trimmer);
}

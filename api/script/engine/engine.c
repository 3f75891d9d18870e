#include "api/script/engine/engine.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    BUILDER_BYTES = 4 * 1024 * 1024,
    FIRST_GC_BYTES = 256 * 1024,       /* a short script never collects garbage */
    MAX_STACK_BYTES = 9 * 1024 * 1024, /* about as many calls as Node.js allows */
    STACK_MARGIN_BYTES = 512 * 1024,   /* for the server, the host functions and the signal */
    MAX_UNRESPONSIVE_TICKS = 2,
};

static thread_local struct engine *current_engine;
static thread_local size_t stack_bytes; /* 0 until prepare_thread has succeeded */

struct engine *get_current_engine(void)
{
    return current_engine;
}

[[noreturn]] void engine_stop(enum engine_status status)
{
    enter_critical_section();
    current_engine->status = status;
    if (current_engine->callbacks && current_engine->callbacks->on_stop)
        current_engine->callbacks->on_stop(current_engine);
    siglongjmp(current_engine->jump_buffer, 1);
}

static bool poll_should_stop(void)
{
    unsigned ticks = (unsigned)current_engine->ticks;
    current_engine->ticks = 0;
    return current_engine->callbacks &&
           current_engine->callbacks->should_stop(current_engine, ticks);
}

void engine_poll_interrupt(void)
{
    bool was_critical = enter_critical_section();
    if (poll_should_stop())
        engine_stop(ENGINE_STOPPED);
    leave_critical_section(was_critical);
}

static int on_interrupt(JSContext *, void *)
{
    engine_poll_interrupt();
    return 0;
}

/* A tick normally only requests an interrupt, but some built-in functions run for seconds without
 * polling for one. After MAX_UNRESPONSIVE_TICKS without a poll, no frame can be partly pushed, so
 * this handler can safely read the call stack. */
static void on_tick(int, siginfo_t *, void *signal_context)
{
    if (!current_engine || !current_engine->callbacks)
        return;
    current_engine->ticks++;
    bool is_responsive =
        request_interrupt(current_engine->roots->context) || engine_thread.in_critical_section;
    engine_thread.unresponsive_ticks = is_responsive ? 0 : engine_thread.unresponsive_ticks + 1;
    int saved_errno = errno;
    if (engine_thread.unresponsive_ticks >= MAX_UNRESPONSIVE_TICKS && poll_should_stop()) {
        enter_critical_section();
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)signal_context)->uc_sigmask, NULL);
        engine_stop(ENGINE_STOPPED);
    }
    errno = saved_errno;
}

/* The timer counts the thread's CPU time, so it costs nothing while the loop sleeps, and never
 * needs rearming. The kernel checks it once per scheduler tick, which is 1 to 10 ms. */
static bool start_cpu_timer(void)
{
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN};
    struct itimerspec interval = {{.tv_nsec = LS_NS_PER_MS}, {.tv_nsec = LS_NS_PER_MS}};
    timer_t timer;
    event._sigev_un._tid = gettid();
    return !sigaction(SIGRTMIN, &action, NULL) &&
           !timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) &&
           !timer_settime(timer, 0, &interval, NULL);
}

static bool prepare_thread(void)
{
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return false;
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    if (size <= STACK_MARGIN_BYTES || !start_cpu_timer())
        return false;
    stack_bytes =
        size - STACK_MARGIN_BYTES < MAX_STACK_BYTES ? size - STACK_MARGIN_BYTES : MAX_STACK_BYTES;
    return true;
}

static void *resize_memory(void *, void *memory, size_t size)
{
    if (current_engine->ticks)
        engine_poll_interrupt();
    bool was_critical = enter_critical_section();
    memory = heap_resize(&current_engine->heap, memory, size);
    if (!memory)
        engine_stop(ENGINE_OUT_OF_MEMORY);
    leave_critical_section(was_critical);
    return memory;
}

static void *allocate_memory(void *data, size_t size)
{
    return resize_memory(data, NULL, size);
}

static void *allocate_zeroed(void *data, size_t count, size_t size)
{
    return memset(allocate_memory(data, count * size), 0, count * size);
}

static void free_memory(void *, void *memory)
{
    bool was_critical = enter_critical_section();
    heap_free(&current_engine->heap, memory);
    leave_critical_section(was_critical);
}

/* Returns the heap size at which to collect next, given the sizes before and after a collection. A
 * collection traverses the whole heap, so one that frees little delays the next. The next must
 * still precede the memory limit, since an allocation failure terminates the script. */
static size_t get_gc_threshold(size_t size_before, size_t size_after)
{
    const struct heap *heap = &current_engine->heap;
    size_t growth = size_before - size_after < size_before / 8 ? 3 * size_after : size_after / 2;
    while (heap->account && growth > size_after / 16 &&
           !ls_memory_can_allocate(heap->loop, heap->account->allocated_bytes, 2 * growth))
        growth /= 2;
    return size_after + growth;
}

enum engine_status engine_run(struct engine *engine, engine_function *function, void *data)
{
    if (!engine->status && !stack_bytes && !prepare_thread())
        engine->status = ENGINE_OUT_OF_MEMORY;
    if (engine->status)
        return engine->status;
    if (engine->roots) {
        JSRuntime *runtime = JS_GetRuntime(engine->roots->context);
        JS_UpdateStackTop(runtime);
        JS_SetMaxStackSize(runtime, stack_bytes);
    }
    engine_thread.snapshot_base = (uintptr_t)engine->heap.base;
    engine_thread.on_job = engine->callbacks ? engine->callbacks->on_job : NULL;
    engine_thread.read_date = engine->callbacks ? engine->callbacks->read_date : NULL;
    engine_thread.on_taint_use = engine->callbacks ? engine->callbacks->on_taint_use : NULL;
    engine_thread.get_gc_threshold = get_gc_threshold;
    engine_thread.is_building_snapshot = engine->heap.top != NULL;
    enter_critical_section();
    current_engine = engine;
    if (!sigsetjmp(engine->jump_buffer, 0)) {
        leave_critical_section(false);
        function(engine->roots ? engine->roots->context : NULL, data);
        enter_critical_section();
    }
    current_engine = NULL;
    return engine->status;
}

struct setup_call {
    engine_function *set_up;
    void *data;
};

static void build_context(JSContext *, void *data)
{
    static const JSMallocFunctions functions = {allocate_zeroed, allocate_memory, free_memory,
                                                resize_memory, heap_get_block_size};
    static int (*const intrinsics[])(JSContext *) = {
        JS_AddIntrinsicBaseObjects, JS_AddIntrinsicDate,        JS_AddIntrinsicEval,
        JS_AddIntrinsicRegExp,      JS_AddIntrinsicJSON,        JS_AddIntrinsicProxy,
        JS_AddIntrinsicMapSet,      JS_AddIntrinsicTypedArrays, JS_AddIntrinsicPromise,
        JS_AddIntrinsicWeakRef,     JS_AddIntrinsicAToB};
    struct roots *roots = current_engine->roots = allocate_zeroed(NULL, 1, sizeof *roots);
    JSRuntime *runtime = JS_NewRuntime2(&functions, NULL);
    roots->context = JS_NewContextRaw(runtime);
    reset_context_seeds(roots->context);
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        intrinsics[i](roots->context);
    retain_common_shapes(roots->context);
    JS_SetInterruptHandler(runtime, on_interrupt, NULL);
    const struct setup_call *call = data;
    call->set_up(roots->context, call->data);
    JS_RunGC(runtime);
    const struct heap *heap = &current_engine->heap;
    JS_SetGCThreshold(runtime,
                      (size_t)(heap->top - heap->base) + heap->charged_bytes + FIRST_GC_BYTES);
}

struct heap_snapshot *engine_build_snapshot(engine_function *set_up, void *data)
{
    enum { SHIFT_BYTES = 8, REGION_BYTES = 2 * (BUILDER_BYTES + SHIFT_BYTES) };
    struct engine builders[2] = {};
    /* The builders use a tenth of this. calloc would touch all of it, and keep it resident. */
    char *region =
        mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED)
        return NULL;
    bool is_built = true;
    for (size_t i = 0; is_built && i < COUNT_OF(builders); i++) {
        heap_init_builder(&builders[i].heap, region + i * (BUILDER_BYTES + SHIFT_BYTES),
                          BUILDER_BYTES);
        is_built = engine_run(&builders[i], build_context, &(struct setup_call){set_up, data}) ==
                   ENGINE_ALIVE;
        heap_finish_builder(&builders[i].heap);
    }
    struct heap_snapshot *snapshot =
        is_built ? heap_snapshot_new(&builders[0].heap, &builders[1].heap) : NULL;
    munmap(region, REGION_BYTES);
    return snapshot;
}

struct engine *engine_new(const struct heap_snapshot *snapshot, ls_loop *loop, ls_account *account)
{
    struct engine *engine = ls_alloc(loop, sizeof *engine);
    if (!engine)
        return NULL;
    *engine = (struct engine){};
    if (!heap_open(&engine->heap, snapshot, loop, account)) {
        engine_free(engine);
        return NULL;
    }
    engine->roots = snapshot ? heap_get_first_block(&engine->heap) : NULL;
    return engine;
}

struct engine *engine_build(engine_function *set_up, ls_loop *loop, ls_account *account)
{
    struct engine *engine = engine_new(NULL, loop, account);
    if (engine)
        engine_run(engine, build_context, &(struct setup_call){set_up, NULL});
    return engine;
}

void engine_free(struct engine *engine)
{
    heap_close(&engine->heap);
    ls_free(engine->heap.loop, engine);
}

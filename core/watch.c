#include <errno.h>

#include "core/poller.h"

struct ls_watch {
    union {
        uv_handle_t handle;
        uv_poll_t poll;
        uv_signal_t signal;
    } uv;
    ls_task task;
    ls_watch_callback callback;
    void *data;
    int source;
    unsigned events;
};

static void run_callback(ls_task *task)
{
    ls_watch *watch = LS_OWNER(task, ls_watch, task);
    watch->callback(watch->data, watch->source, watch->events);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    ls_watch *watch = LS_OWNER(poll, ls_watch, uv);
    watch->events = (status < 0 ? LS_BROKEN : 0U) | (events & UV_READABLE ? LS_READABLE : 0U) |
                    (events & UV_WRITABLE ? LS_WRITABLE : 0U);
    ls_poller_dispatch_event(poll->loop->data, &watch->task);
}

static void on_signal(uv_signal_t *signal, int)
{
    ls_poller_dispatch_event(signal->loop->data, &LS_OWNER(signal, ls_watch, uv)->task);
}

static void on_closed(uv_handle_t *handle)
{
    ls_loop *loop = handle->loop->data;
    loop->refs--;
    ls_free(loop, LS_OWNER(handle, ls_watch, uv));
}

static ls_watch *create_watch(ls_loop *loop, bool is_signal, int source, ls_watch_callback callback,
                              void *data)
{
    ls_watch *watch = ls_alloc(loop, sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (ls_watch){.callback = callback, .data = data, .source = source};
    ls_task_init(&watch->task, &loop->scope, run_callback);
    int error = is_signal ? uv_signal_init(&loop->poller.uv, &watch->uv.signal)
                          : uv_poll_init(&loop->poller.uv, &watch->uv.poll, source);
    if (error) {
        ls_free(loop, watch);
        errno = -error;
        return NULL;
    }
    loop->refs++;
    return watch;
}

ls_watch *ls_watch_fd(ls_loop *loop, int fd, ls_watch_callback callback, void *data)
{
    return create_watch(loop, false, fd, callback, data);
}

ls_watch *ls_watch_signal(ls_loop *loop, int signal, ls_watch_callback callback, void *data)
{
    ls_watch *watch = create_watch(loop, true, signal, callback, data);
    int error = watch ? uv_signal_start(&watch->uv.signal, on_signal, signal) : 0;
    if (error) {
        ls_watch_close(watch);
        errno = -error;
        return NULL;
    }
    return watch;
}

void ls_watch_set_events(ls_watch *watch, unsigned events)
{
    uv_poll_start(&watch->uv.poll,
                  (events & LS_READABLE ? UV_READABLE : 0) |
                      (events & LS_WRITABLE ? UV_WRITABLE : 0),
                  on_poll);
}

void ls_watch_close(ls_watch *watch)
{
    uv_close(&watch->uv.handle, on_closed);
}

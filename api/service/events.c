#include "api/service/events.h"

/* Events beyond this limit are dropped for a blocked loop, as they are for a slow client. */
enum { MAX_PENDING_EVENTS = 4096 };

struct event_message {
    ls_task task;
    struct worker *worker;
    size_t length;
    char bytes[];
};

bool events_have_subscribers(const struct service *service)
{
    for (const struct worker *worker = service->workers; worker <= service->admin; worker++) {
        if (worker->subscriber_count)
            return true;
    }
    return false;
}

struct buffer *event_begin(struct worker *worker, const char *type)
{
    append_string(&worker->out, "event: ");
    append_string(&worker->out, type);
    append_string(&worker->out, "\ndata: ");
    return &worker->out;
}

static void broadcast_event(struct worker *worker, struct text event)
{
    for (ls_link *link = worker->subscribers.next; link != &worker->subscribers;
         link = link->next) {
        struct subscriber *subscriber = LS_OWNER(link, struct subscriber, link);
        subscriber->send(subscriber, event);
    }
}

static void on_message(ls_task *task)
{
    struct event_message *message = LS_OWNER(task, struct event_message, task);
    broadcast_event(message->worker, (struct text){message->bytes, message->length});
    message->worker->pending_event_count--;
    ls_free(message->worker->loop, message);
}

static void forward_event(struct worker *sender, struct worker *receiver, struct text event)
{
    struct event_message *message = receiver->pending_event_count < MAX_PENDING_EVENTS
                                        ? ls_alloc(sender->loop, sizeof *message + event.length)
                                        : NULL;
    if (!message)
        return;
    ls_task_init(&message->task, ls_loop_scope(receiver->loop), on_message);
    message->worker = receiver;
    message->length = event.length;
    write_text(message->bytes, event);
    receiver->pending_event_count++;
    ls_send(&message->task);
}

void event_publish(struct worker *worker)
{
    struct service *service = worker->service;
    append_string(&worker->out, "\n\n");
    struct text event = worker->out.failed ? (struct text){} : buffer_get_text(&worker->out);
    for (struct worker *receiver = service->workers; receiver <= service->admin && event.bytes;
         receiver++) {
        if (receiver == worker)
            broadcast_event(worker, event);
        else if (receiver->subscriber_count)
            forward_event(worker, receiver, event);
    }
    buffer_reset(&worker->out);
}

void events_subscribe(struct worker *worker, struct subscriber *subscriber)
{
    ls_list_append(&worker->subscribers, &subscriber->link);
    worker->subscriber_count++;
}

void events_unsubscribe(struct worker *worker, struct subscriber *subscriber)
{
    ls_list_remove(&subscriber->link);
    worker->subscriber_count--;
}

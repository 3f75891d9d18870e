/* Publishes server-sent events from any worker to the subscribers of every worker. */
#pragma once

#include "api/service/service.h"

struct subscriber {
    ls_link link;
    void (*send)(struct subscriber *subscriber, struct text event);
};

/* Call these two functions on the loop of `worker`. */
void events_subscribe(struct worker *worker, struct subscriber *subscriber);
void events_unsubscribe(struct worker *worker, struct subscriber *subscriber);

/* Returns true if any worker has a subscriber. If none has, callers should skip writing the
 * event. */
bool events_have_subscribers(const struct service *service);

/* event_begin writes the header of an event of `type` to `worker->out`, and returns that buffer.
 * Append the event's JSON on one line, and then call event_publish. */
struct buffer *event_begin(struct worker *worker, const char *type);
void event_publish(struct worker *worker);

#include "server/sweep.h"

#include "api/job/memory.h"
#include "server/requests.h"
#include "server/responses.h"

enum { SWEEPS_PER_SECOND = 1000 / SWEEP_INTERVAL_MS };

static struct connection *find_expired_connection(struct connection_group *group,
                                                  enum wait_state wait_state,
                                                  uint32_t timeout_sweeps)
{
    struct connection *oldest =
        ls_list_is_empty(&group->waiting[wait_state])
            ? NULL
            : LS_OWNER(group->waiting[wait_state].next, struct connection, link);
    return oldest && group->sweep_count - oldest->wait_start_sweep > timeout_sweeps ? oldest : NULL;
}

static void enforce_send_timeout(struct connection_group *group)
{
    /* Unread responses must not retain memory that other clients' jobs need. */
    uint32_t timeout_seconds = memory_get_send_timeout_seconds(&group->worker->service->budget);
    ls_link *list = &group->waiting[WAIT_SEND];
    for (ls_link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        struct connection *connection = LS_OWNER(link, struct connection, link);
        size_t unreceived_bytes = ls_stream_get_unreceived_bytes(connection->stream);
        if (unreceived_bytes < connection->unreceived_bytes)
            connection->wait_start_sweep = group->sweep_count;
        connection->unreceived_bytes = unreceived_bytes;
        if (group->sweep_count - connection->wait_start_sweep > timeout_seconds * SWEEPS_PER_SECOND)
            connection_close(connection);
    }
}

/* A connection that is not reading would otherwise never detect that its client disconnected. */
static void probe_unread_connections(struct connection_group *group)
{
    ls_link *list = &group->waiting[WAIT_RESPONSE];
    for (ls_link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        struct connection *connection = LS_OWNER(link, struct connection, link);
        if (connection->input_state != READING &&
            ls_stream_get_peer_state(connection->stream) != LS_PEER_SENDING)
            connection_probe(connection);
    }
}

/* An over-limit connection gets its 503 even if it sends no request. */
static void reject_idle_over_limit(struct connection_group *group)
{
    for (ls_link *link = group->over_limit.next, *next; link != &group->over_limit; link = next) {
        next = link->next;
        struct connection *connection = LS_OWNER(link, struct connection, over_limit_link);
        if (connection->wait_state == WAIT_REQUEST &&
            group->sweep_count - connection->wait_start_sweep > 1)
            connection_reject_over_limit(connection);
    }
}

void connection_group_sweep(struct connection_group *group)
{
    struct connection *expired;
    group->sweep_count++;
    while ((expired = find_expired_connection(group, WAIT_REQUEST, 60 * SWEEPS_PER_SECOND)))
        connection_close(expired);
    while ((expired = find_expired_connection(group, WAIT_REQUEST_END, 10 * SWEEPS_PER_SECOND)))
        connection_reject_request(expired, 408, "The request took over 10 seconds to arrive.");
    while ((expired = find_expired_connection(group, WAIT_PEER_CLOSE,
                                              group->is_closing ? 1 : 5 * SWEEPS_PER_SECOND)))
        connection_close(expired);
    enforce_send_timeout(group);
    probe_unread_connections(group);
    reject_idle_over_limit(group);
}

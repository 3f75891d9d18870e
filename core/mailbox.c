#include "core/mailbox.h"

bool ls_mailbox_mark_pending(ls_mailbox *mailbox)
{
    bool sleeps = mailbox->is_loop_sleeping;
    mailbox->is_loop_sleeping = false;
    atomic_store_explicit(&mailbox->has_pending, true, memory_order_relaxed);
    return sleeps;
}

bool ls_mailbox_prepare_sleep(ls_mailbox *mailbox)
{
    uv_mutex_lock(&mailbox->lock);
    bool sleeps = mailbox->is_loop_sleeping = !mailbox->has_pending;
    uv_mutex_unlock(&mailbox->lock);
    return sleeps;
}

void ls_mailbox_deliver_result(ls_loop *loop, const ls_work *work)
{
    work->task->queue_id = LS_QUEUE_IO;
    work->task->ready_ns = work->finished_ns;
    ls_list_append(&loop->io, &work->task->link);
    loop->pool.outstanding--;
}

void ls_mailbox_collect_pending(ls_loop *loop, bool slept)
{
    ls_mailbox *mailbox = &loop->mailbox;
    if (!slept && !mailbox->has_pending)
        return;
    ls_link results;
    ls_list_init(&results);
    uv_mutex_lock(&mailbox->lock);
    ls_list_splice(&loop->posted, &mailbox->messages);
    ls_list_splice(&results, &mailbox->results);
    atomic_store_explicit(&mailbox->has_pending, false, memory_order_relaxed);
    mailbox->is_loop_sleeping = false;
    uv_mutex_unlock(&mailbox->lock);

    for (ls_link *link = results.next; link != &results; link = link->next)
        ls_mailbox_deliver_result(loop, LS_OWNER(link, ls_work, link));
}

void ls_send(ls_task *task)
{
    ls_mailbox *mailbox = &task->scope->loop->mailbox;
    task->queue_id = LS_QUEUE_ID_SENT;
    uv_mutex_lock(&mailbox->lock);
    ls_list_append(&mailbox->messages, &task->link);
    /* Signal with the lock held, because the loop may be freed once it has received the message. */
    if (ls_mailbox_mark_pending(mailbox))
        uv_async_send(&mailbox->wakeup_async);
    uv_mutex_unlock(&mailbox->lock);
}

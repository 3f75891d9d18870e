/* The mailbox passes tasks and finished work from other threads to the loop. */
#pragma once

#include "core/state.h"

/* Call this with the lock held, after adding a message or a result. Returns true if the caller must
 * signal `wakeup_async`. */
bool ls_mailbox_mark_pending(ls_mailbox *mailbox);

/* Makes the next sender signal `wakeup_async`. Returns false if the mailbox is not empty. */
bool ls_mailbox_prepare_sleep(ls_mailbox *mailbox);

/* Appends the task of the finished `work` to the loop's `io` queue. */
void ls_mailbox_deliver_result(ls_loop *loop, const ls_work *work);

/* Moves messages to the loop's `posted` queue, and finished work to its `io` queue. */
void ls_mailbox_collect_pending(ls_loop *loop, bool slept);

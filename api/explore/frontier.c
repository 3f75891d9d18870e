#include "api/explore/frontier.h"

static size_t get_entry_size(const struct branch *branch)
{
    return sizeof(struct frontier_entry) + branch->schedule.count * sizeof(struct deviation);
}

bool frontier_append(struct simulation_run *run, ls_link *list, const struct branch *branch)
{
    ls_loop *loop = run->runner.loop;
    ls_account *account = &run->owner->account;
    size_t size = get_entry_size(branch);
    /* Half of the job's memory quota stays free for its outcomes. */
    struct frontier_entry *entry = ls_memory_can_allocate(loop, 2 * account->allocated_bytes, size)
                                       ? ls_alloc(loop, size)
                                       : NULL;
    if (!entry)
        return false;
    account->allocated_bytes += size;
    *entry = (struct frontier_entry){.branch = *branch};
    entry->branch.schedule.deviations = entry->deviations;
    for (uint32_t i = 0; i < branch->schedule.count; i++)
        entry->deviations[i] = branch->schedule.deviations[i];
    ls_list_append(list, &entry->link);
    return true;
}

struct frontier_entry *frontier_remove(ls_link *link)
{
    ls_list_remove(link);
    return LS_OWNER(link, struct frontier_entry, link);
}

void frontier_free_entry(struct simulation_run *run, struct frontier_entry *entry)
{
    run->owner->account.allocated_bytes -= get_entry_size(&entry->branch);
    ls_free(run->runner.loop, entry);
}

void frontier_clear(struct simulation_run *run, ls_link *list)
{
    while (!ls_list_is_empty(list))
        frontier_free_entry(run, frontier_remove(list->next));
}

/* These are intrusive circular lists, so insertion does not allocate and cannot fail. */
#pragma once

#include <loopscope/types.h>

/* Returns the struct of `type` whose `member` is at `pointer`. */
/* clang-format off */
#define LS_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer) - offsetof(type, member)))
/* clang-format on */

/* A link serves as either a list's head or a node. */
typedef struct ls_link {
    struct ls_link *next, *prev;
} ls_link;

static inline void ls_list_init(ls_link *list)
{
    list->next = list->prev = list;
}

static inline bool ls_list_is_empty(const ls_link *list)
{
    return list->next == list;
}

static inline void ls_list_append(ls_link *list, ls_link *node)
{
    ls_link *last = list->prev;
    node->next = list;
    node->prev = last;
    last->next = node;
    list->prev = node;
}

static inline void ls_list_prepend(ls_link *list, ls_link *node)
{
    ls_list_append(list->next, node);
}

/* Leaves `node` as an empty list, so removing it twice is safe. */
static inline void ls_list_remove(ls_link *node)
{
    node->prev->next = node->next;
    node->next->prev = node->prev;
    ls_list_init(node);
}

/* Moves every node of `from` to the end of `list`. */
static inline void ls_list_splice(ls_link *list, ls_link *from)
{
    if (ls_list_is_empty(from))
        return;
    from->next->prev = list->prev;
    list->prev->next = from->next;
    from->prev->next = list;
    list->prev = from->prev;
    ls_list_init(from);
}

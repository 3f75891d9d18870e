#include "api/io/memo.h"

struct memo_entry {
    ls_map_node hash;
    struct memo_key key;
    struct text metadata, content;
};

bool memo_open(struct memo *memo, ls_loop *loop, ls_account *account)
{
    *memo = (struct memo){.arena = {.loop = loop, .account = account}};
    return ls_map_init(&memo->entries);
}

void memo_close(struct memo *memo)
{
    ls_map_free(&memo->entries);
    ls_arena_free(&memo->arena);
}

static uint64_t hash_key(const struct memo_key *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(key->parts); i++)
        hash = text_hash(key->parts[i], hash);
    return hash;
}

struct text memo_find(const struct memo *memo, const struct memo_key *key, void *metadata)
{
    const ls_map_node *node = ls_map_find(&memo->entries, hash_key(key));
    const struct memo_entry *entry = node ? LS_OWNER(node, struct memo_entry, hash) : NULL;
    for (size_t i = 0; entry && i < COUNT_OF(key->parts); i++) {
        if (!text_equals(entry->key.parts[i], key->parts[i]))
            entry = NULL;
    }
    if (!entry)
        return (struct text){};
    write_text(metadata, entry->metadata);
    return entry->content;
}

static struct text copy_text(struct memo *memo, struct text text)
{
    return (struct text){arena_copy_text(&memo->arena, text.length ? text : text_from_string("")),
                         text.length};
}

void memo_add(struct memo *memo, const struct memo_key *key, struct text metadata,
              struct text content)
{
    memo->arena.allocation_failed = false;
    struct memo_entry *entry = ls_arena_alloc(&memo->arena, sizeof *entry);
    if (!entry)
        return;
    *entry = (struct memo_entry){
        .hash.key = hash_key(key), .metadata = copy_text(memo, metadata), copy_text(memo, content)};
    for (size_t i = 0; i < COUNT_OF(key->parts); i++)
        entry->key.parts[i] = copy_text(memo, key->parts[i]);
    if (!memo->arena.allocation_failed)
        ls_map_insert(&memo->entries, &entry->hash);
}

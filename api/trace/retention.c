#include "api/trace/retention.h"

/* The numbers of other records that supersede a record. */
struct rank {
    size_t newer_count;
    size_t longer_count, newer_longer_count; /* in its group; an equal duration counts as longer */
};

static struct rank compute_rank(const struct retention *retention, size_t index)
{
    const struct retention_key *key = &retention->keys[index];
    struct rank rank = {};
    for (size_t i = 0; i < RETENTION_CAPACITY; i++) {
        const struct retention_key *other = &retention->keys[i];
        bool is_newer =
            other->sequence == key->sequence ? i > index : other->sequence > key->sequence;
        bool is_longer =
            i != index && other->group == key->group && other->duration_ns >= key->duration_ns;
        rank.newer_count += is_newer;
        rank.longer_count += is_longer;
        rank.newer_longer_count += is_newer && is_longer;
    }
    return rank;
}

bool retention_is_retained(const struct retention *retention, size_t index, uint64_t now_ns)
{
    const struct retention_key *key = &retention->keys[index];
    if (!key->sequence)
        return false;
    struct rank rank = compute_rank(retention, index);
    bool is_in_window = key->end_ns + RETENTION_WINDOW_SECONDS * LS_NS_PER_S > now_ns;
    return rank.newer_count < RETAINED_LATEST ||
           (is_in_window && rank.newer_longer_count < RETAINED_LONGEST);
}

static size_t select_eviction_index(const struct retention *retention, uint64_t now_ns)
{
    size_t selected_index = 0;
    size_t max_longer_count = 0;
    for (size_t i = 0; i < RETENTION_CAPACITY; i++) {
        if (!retention_is_retained(retention, i, now_ns))
            return i;
        struct rank rank = compute_rank(retention, i);
        if (rank.newer_count >= RETAINED_LATEST && rank.longer_count >= max_longer_count) {
            max_longer_count = rank.longer_count;
            selected_index = i;
        }
    }
    return selected_index;
}

size_t retention_insert_key(struct retention *retention, struct retention_key key)
{
    size_t index = select_eviction_index(retention, key.end_ns);
    retention->keys[index] = key;
    return index;
}

size_t retention_list_indices(const struct retention *retention, uint64_t now_ns,
                              size_t indices[RETENTION_CAPACITY])
{
    size_t count = 0;
    for (size_t i = 0; i < RETENTION_CAPACITY; i++) {
        if (!retention_is_retained(retention, i, now_ns))
            continue;
        size_t position = count++;
        uint64_t sequence = retention->keys[i].sequence;
        for (; position && retention->keys[indices[position - 1]].sequence <= sequence; position--)
            indices[position] = indices[position - 1];
        indices[position] = i;
    }
    return count;
}

/* The retention policy of a loop's bounded logs: the latest records, and the longest recent ones.
 * A log stores its records in an array that is parallel to `keys`, and does its own locking. */
#pragma once

#include <loopscope.h>

enum {
    RETENTION_CAPACITY = 64,
    RETAINED_LATEST = 16, /* regardless of age and duration */
    RETAINED_LONGEST = 3, /* of each group, in every interval from within the window until now */
    RETENTION_WINDOW_SECONDS = 60,
};

struct retention_key {
    uint64_t sequence; /* higher is newer; 0 marks an unused index */
    uint64_t end_ns, duration_ns;
    unsigned group; /* durations are compared only within a group */
};

struct retention {
    struct retention_key keys[RETENTION_CAPACITY];
};

/* Returns whether the record at `index` is one of the RETAINED_LATEST, or ended within the window
 * before `now_ns` and has fewer than RETAINED_LONGEST newer records in its group that are at least
 * as long. */
bool retention_is_retained(const struct retention *retention, size_t index, uint64_t now_ns);

/* Stores `key` and returns its index. Overwrites a record that is no longer retained, or else the
 * shortest record of the largest group, but never one of the RETAINED_LATEST. */
size_t retention_insert_key(struct retention *retention, struct retention_key key);

/* Fills `indices` with those of the retained records, newest first, and returns their count. */
size_t retention_list_indices(const struct retention *retention, uint64_t now_ns,
                              size_t indices[RETENTION_CAPACITY]);

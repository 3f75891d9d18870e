/* This is an intrusive hash table with integer keys. */
#pragma once

#include <loopscope/types.h>

typedef struct ls_map_node {
    struct ls_map_node *next;
    uint64_t key;
} ls_map_node;

typedef struct {
    ls_map_node **buckets;
    unsigned bits;
    size_t count;
} ls_map;

bool ls_map_init(ls_map *map);
void ls_map_free(ls_map *map);
ls_map_node *ls_map_find(const ls_map *map, uint64_t key);

/* Insertion cannot fail: if the table cannot grow, its chains get longer. */
void ls_map_insert(ls_map *map, ls_map_node *node);
void ls_map_remove(ls_map *map, ls_map_node *node);

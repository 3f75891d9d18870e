#include "core/map.h"

#include <stdlib.h>

enum { MIN_BITS = 9 };

static ls_map_node **get_bucket(const ls_map *map, uint64_t key)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return &map->buckets[(key * golden_ratio) >> (64 - map->bits)];
}

static void link_node(ls_map *map, ls_map_node *node)
{
    ls_map_node **head = get_bucket(map, node->key);
    node->next = *head;
    *head = node;
}

static bool resize_table(ls_map *map, unsigned bits)
{
    ls_map resized = {calloc((size_t)1 << bits, sizeof(ls_map_node *)), bits, map->count};
    if (!resized.buckets)
        return false;
    for (size_t i = 0; map->buckets && i < (size_t)1 << map->bits; i++) {
        for (ls_map_node *node = map->buckets[i], *next; node; node = next) {
            next = node->next;
            link_node(&resized, node);
        }
    }
    free(map->buckets);
    *map = resized;
    return true;
}

bool ls_map_init(ls_map *map)
{
    *map = (ls_map){};
    return resize_table(map, MIN_BITS);
}

void ls_map_free(ls_map *map)
{
    free(map->buckets);
}

ls_map_node *ls_map_find(const ls_map *map, uint64_t key)
{
    ls_map_node *node = *get_bucket(map, key);
    while (node && node->key != key)
        node = node->next;
    return node;
}

void ls_map_insert(ls_map *map, ls_map_node *node)
{
    if (++map->count > (size_t)1 << map->bits)
        resize_table(map, map->bits + 1);
    link_node(map, node);
}

void ls_map_remove(ls_map *map, ls_map_node *node)
{
    ls_map_node **slot = get_bucket(map, node->key);
    while (*slot != node)
        slot = &(*slot)->next;
    *slot = node->next;
    if (--map->count == 0 && map->bits > MIN_BITS)
        resize_table(map, MIN_BITS);
}

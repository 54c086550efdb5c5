#include "common/id_map.h"

#include <stdlib.h>

static bool grow(struct id_map *map)
{
    struct id_map larger = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].used)
            *id_map_probe(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool id_map_put(struct id_map *map, uint64_t key, uint32_t value)
{
    if (map->count * 2 >= map->capacity && !grow(map))
        return false;
    struct id_slot *slot = id_map_probe(map, key);
    map->count += !slot->used;
    *slot = (struct id_slot){key, value, true};
    return true;
}

uint32_t id_map_take(struct id_map *map, uint64_t key)
{
    if (!map->count)
        return ID_NONE;
    struct id_slot *slot = id_map_probe(map, key);
    if (!slot->used)
        return ID_NONE;
    const uint32_t value = slot->value;

    /* Later entries of the probe run move back into the hole, so look-ups need no tombstones. */
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        const size_t home = hash_mix(map->slots[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].used = false;
    map->count--;
    return value;
}

void id_map_free(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}

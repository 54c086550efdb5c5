/* A hash map from any 64-bit key to a 32-bit index. All zeros is an empty map. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ID_NONE UINT32_MAX
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

struct id_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

/* To visit every entry, walk slots[0..capacity) and skip those not `used`. */
struct id_map {
    struct id_slot *slots;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

static inline uint64_t hash_mix(uint64_t value)
{
    value *= HASH_FACTOR;
    return value ^ (value >> 32);
}

static inline uint64_t id_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* The key's slot, or the free one where it belongs. The map must have a capacity. */
static inline struct id_slot *id_map_probe(const struct id_map *map, uint64_t key)
{
    const size_t mask = map->capacity - 1;
    size_t at = hash_mix(key) & mask;
    while (__builtin_expect(map->slots[at].key != key, false) && map->slots[at].used)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* ID_NONE when the key is absent. */
static inline uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
    if (!map->count)
        return ID_NONE;
    const struct id_slot *slot = id_map_probe(map, key);
    return slot->used ? slot->value : ID_NONE;
}

/* For id_map_put. */
bool id_map_grow(struct id_map *map);

/* Adds or replaces. False when memory ran out. */
static inline bool id_map_put(struct id_map *map, uint64_t key, uint32_t value)
{
    if (map->count * 2 >= map->capacity && !id_map_grow(map))
        return false;
    struct id_slot *slot = id_map_probe(map, key);
    map->count += !slot->used;
    *slot = (struct id_slot){key, value, true};
    return true;
}

/* Removes the key and returns its value, or ID_NONE. */
static inline uint32_t id_map_take(struct id_map *map, uint64_t key)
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

/* Keeps its room. */
void id_map_clear(struct id_map *map);
/* Leaves an empty map, ready for use. */
void id_map_free(struct id_map *map);

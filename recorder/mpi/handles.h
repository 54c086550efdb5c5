/* Finds what the recorder knows about a communicator, window or file. A thread's look-ups take no lock until
 * some handle is made or freed. */
#pragma once

#include "common/id_map.h"

#include <stdatomic.h>

/* MPI's handles are pointers in some libraries, and integers in others. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

enum handle_kind { HANDLE_COMM, HANDLE_WINDOW, HANDLE_FILE, HANDLE_KIND_COUNT };
enum { HANDLE_CACHE_SIZE = 64 };

struct handle_cache {
    struct cached_handle {
        uint64_t key, generation;
        void *object;
    } entries[HANDLE_KIND_COUNT][HANDLE_CACHE_SIZE];
};

extern _Atomic uint64_t handle_generation;

/* Returns what the handle stood for before, or NULL; `object` itself when memory ran out. */
void *handles_put(enum handle_kind kind, uint64_t key, void *object);
void *handles_take(enum handle_kind kind, uint64_t key);
void handles_look_up(enum handle_kind kind, uint64_t key, struct cached_handle *entry);

/* NULL for an unknown handle. */
static inline void *handles_get(struct handle_cache *cache, enum handle_kind kind, uint64_t key)
{
    struct cached_handle *entry = &cache->entries[kind][hash_mix(key) % HANDLE_CACHE_SIZE];
    if (entry->key != key ||
        entry->generation != atomic_load_explicit(&handle_generation, memory_order_acquire))
        handles_look_up(kind, key, entry);
    return entry->object;
}

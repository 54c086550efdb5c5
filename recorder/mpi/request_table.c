#include "recorder/mpi/request_table.h"

enum { SPARE_HANDLES = 1024 };

/* A map can be probed only once it has had an entry. */
static bool start_handles(struct id_map *handles)
{
    return id_map_put(handles, 0, ID_NONE);
}

bool request_table_start(struct request_table *table)
{
    table->first_free = ID_NONE;
    return start_handles(&table->oldest);
}

static bool drop_unused_handles(struct request_table *table)
{
    struct id_map kept = {0}, *old = &table->oldest;
    bool done = start_handles(&kept);
    for (const struct id_slot *handle = old->slots; done && handle < old->slots + old->capacity; handle++)
        if (handle->used && handle->value != ID_NONE)
            done = id_map_put(&kept, handle->key, handle->value);
    id_map_free(done ? old : &kept);
    if (done)
        *old = kept;
    return done;
}

struct id_slot *request_table_make_room(struct request_table *table, uint64_t key)
{
    if (table->first_free == ID_NONE) {
        if (!VECTOR_PUSH(&table->slots, (struct request_slot){.next = ID_NONE}))
            return NULL;
        table->first_free = (uint32_t)table->slots.count - 1;
    }
    if (table->oldest.count > 2 * table->slots.count + SPARE_HANDLES && !drop_unused_handles(table))
        return NULL;
    if (!id_map_probe(&table->oldest, key)->used && !id_map_put(&table->oldest, key, ID_NONE))
        return NULL;
    return id_map_probe(&table->oldest, key);
}

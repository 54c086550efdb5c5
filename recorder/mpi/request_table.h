/* One thread's open requests, by their handles. */
#pragma once

#include "common/id_map.h"
#include "common/vector.h"
#include "recorder/base/interpose.h"

enum request_kind {
    REQUEST_SEND,
    REQUEST_RECEIVE,
    REQUEST_COLLECTIVE,
    REQUEST_NEIGHBORS, /* a persistent neighbourhood collective */
    REQUEST_ONE_SIDED,
    REQUEST_IO,
};

struct request {
    uint64_t id;
    uint8_t kind;
    uint8_t operation; /* of a collective */
    bool persistent, active;
    bool recorded; /* its start has a record */
    bool cancel_asked;
    bool shares_handle; /* with the other half of an MPI_Isendrecv */
    bool partitioned;   /* such a send is active only once all its partitions are ready */
    uint32_t scope;     /* the definition of its communicator, window or I/O handle */
    uint32_t peer;      /* ID_NONE for a wildcard; the biased root of a collective, or its sources */
    uint32_t tag;       /* ID_NONE for a wildcard; the region that started a collective */
    union {
        uint32_t destinations; /* of REQUEST_NEIGHBORS */
        uint32_t partitions;
    };
    union {
        uint64_t sent;
        uint8_t *arrived; /* of a partitioned receive, which owns it: a bit for each that a poll has found */
    };
    union {
        uint64_t received;
        int64_t unready; /* partitions of a send */
    };
};

/* A copy of the whole would load across the stores that made it, which stalls the processor. */
ALWAYS_INLINE void copy_new_request(struct request *to, const struct request *from)
{
    _Static_assert(sizeof *to == 48, "each member is copied below");
    to->id = from->id;
    to->kind = from->kind;
    to->operation = from->operation;
    to->persistent = from->persistent;
    to->active = from->active;
    to->recorded = from->recorded;
    to->cancel_asked = from->cancel_asked;
    to->shares_handle = from->shares_handle;
    to->partitioned = from->partitioned;
    to->scope = from->scope;
    to->peer = from->peer;
    to->tag = from->tag;
    to->destinations = from->destinations;
    to->sent = from->sent;
    to->received = from->received;
}

/* Libraries give one handle to all operations that completed at once, so the slots of a handle form a ring.
 */
struct request_slot {
    struct request request;
    const void *address; /* where the program had the handle put; NULL in a free slot */
    uint32_t previous, next;
};

struct request_table {
    VECTOR(struct request_slot) slots;
    /* The slot, by handle. Libraries reuse their handles, so one without a request stays, with ID_NONE. */
    struct id_map oldest;
    uint32_t first_free;
};

/* These two are false and NULL when memory ran out. */
bool request_table_start(struct request_table *table);
/* Makes a free slot, and gives the handle's entry in `oldest`. */
struct id_slot *request_table_make_room(struct request_table *table, uint64_t key);

/* Takes the free slot, which there must be, and returns its index. */
ALWAYS_INLINE uint32_t request_table_link(struct request_table *table, struct id_slot *handle,
                                          const void *address)
{
    const uint32_t index = table->first_free, oldest = handle->value;
    struct request_slot *slots = table->slots.at, *slot = &slots[index];
    table->first_free = slot->next;
    slot->address = address;
    if (oldest == ID_NONE) {
        handle->value = slot->previous = slot->next = index;
    } else {
        slot->previous = slots[oldest].previous;
        slot->next = oldest;
        slots[slot->previous].next = slots[oldest].previous = index;
    }
    return index;
}

ALWAYS_INLINE void request_table_unlink(struct request_table *table, struct id_slot *handle, uint32_t index)
{
    struct request_slot *slots = table->slots.at, *slot = &slots[index];
    if (slot->next == index) {
        handle->value = ID_NONE;
    } else {
        slots[slot->previous].next = slot->next;
        slots[slot->next].previous = slot->previous;
        if (handle->value == index)
            handle->value = slot->next;
    }
    slot->address = NULL;
    slot->next = table->first_free;
    table->first_free = index;
}

/* The handle's slot with this address, if it is among its first few; else its oldest, or ID_NONE. */
ALWAYS_INLINE uint32_t request_table_find(const struct request_table *table, const struct id_slot *handle,
                                          const void *address)
{
    enum { MAX_RING_SEARCH = 16 };
    const struct request_slot *slots = table->slots.at;
    if (UNLIKELY(!handle->used || handle->value == ID_NONE))
        return ID_NONE;
    uint32_t index = handle->value;
    for (int steps = 0; UNLIKELY(slots[index].address != address); steps++)
        if ((index = slots[index].next) == handle->value || steps == MAX_RING_SEARCH)
            return handle->value;
    return index;
}

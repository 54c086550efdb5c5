/* Open requests, and messages that a matching probe has claimed. Each lies in the table of the thread that
 * made it, and any thread can find it. */
#pragma once

#include "common/journal/layout.h"
#include "recorder/thread.h"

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

/* Libraries give one handle to all operations that completed at once, so the slots of a handle form a ring.
 */
struct request_slot {
    struct request request;
    uint64_t key;
    const void *address; /* where the program had the handle put; NULL in a free slot */
    uint32_t previous, next;
};

struct request_table {
    VECTOR(struct request_slot) slots;
    struct id_map oldest; /* slot, by handle */
    uint32_t first_free;
};

/* A request whose table is locked, until requests_unlock or requests_remove. */
struct found_request {
    struct request *request; /* NULL when there is none; nothing is locked then */
    struct thread *owner;
};

void requests_add(struct thread *thread, uint64_t key, const void *address, const struct request *request);
struct found_request requests_find(struct thread *thread, uint64_t key, const void *address);
/* Publishes changes to the request. */
void requests_unlock(struct found_request found);
void requests_remove(struct found_request found);
/* Notes for a hang diagnosis that the thread's current call waits for the request. */
void requests_mark_awaited(struct thread *thread, uint64_t key, const void *address);

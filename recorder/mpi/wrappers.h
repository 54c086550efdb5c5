/* The shorthands that functions.table uses. */
#pragma once

#include "recorder/local_storage.h"
#include "recorder/mpi/counted.h"
#include "recorder/mpi/counted_call.h"
#include "recorder/mpi/declarations.h"
#include "recorder/mpi/entries.h"
#include "recorder/mpi/hooks.h"
#include "recorder/mpi/polls.h"
#include "recorder/mpi/sessions.h"

#define IN_PLACE(buffer) ((buffer) == MPI_IN_PLACE)
#define COLLECTIVE(operation, ...) (&(const struct collective){OTF2_COLLECTIVE_OP_##operation, __VA_ARGS__})

#define PUT(bytes) ((struct transfer){.kind = EVENT_RMA_PUT, .sent = (bytes)})
#define GET(bytes) ((struct transfer){.kind = EVENT_RMA_GET, .received = (bytes)})
#define ATOMIC(type, sent, received) \
    ((struct transfer){EVENT_RMA_ATOMIC, OTF2_RMA_ATOMIC_TYPE_##type, (sent), (received)})
#define FETCH(op, sent, received) \
    ((op) == MPI_REPLACE ? ATOMIC(SWAP, sent, received) : ATOMIC(FETCH_AND_ACCUMULATE, sent, received))
/* MPI_NO_OP ignores the operand, whose datatype may then be anything. */
#define OPERAND(op, count, type) ((op) == MPI_NO_OP ? 0 : bytes_of(count, type))

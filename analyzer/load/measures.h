/* What a trace holds besides calls and their matching: counters, the communication matrix, and the marks of a
 * profile. Each process has the totals and gains of its own ranks, and the rest of all. */
#pragma once

#include "analyzer/support/table.h"
#include "common/min_max.h"
#include "common/totals.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_MATRIX_SIDE = 128 };

/* What a counter gained during a run of segments. */
struct counter_gain {
    uint32_t first, last; /* segments */
    uint32_t counter, rank;
    uint64_t amount;
};

/* A profile's time in one activity of a thread. */
struct activity_total {
    uint32_t location, activity;
    uint64_t ticks;
    uint64_t counters[MAX_RECORDED_COUNTERS];
};

/* Smaller transfers take no time beyond their latency. */
enum { LARGE_TRANSFER_BYTES = 1024 };

/* Large transfers that a call starts or completes. */
struct large_transfer {
    uint32_t call;
    uint32_t kibibytes : 31;
    uint32_t is_message_in : 1;
};

struct matrix_cell {
    uint64_t messages, bytes;
};

struct measures {
    bool is_profile;      /* threads have totals in place of calls. The same in every process */
    uint64_t trace_bytes; /* of a profile: what a trace would take */
    TABLE(struct activity_total) totals; /* by ascending location */
    TABLE(struct counter_gain) gains;
    TABLE(struct large_transfer) transfers; /* by call */
    id_table round_trips;      /* ascending: calls that complete a one-sided operation on another rank */
    TABLE(uint64_t) throttled; /* 1 or 0, by the string of a function's name */

    uint32_t ranks_per_row, side;
    TABLE(uint8_t) row_of_rank;
    TABLE(struct matrix_cell) matrix; /* by sender's row, then receiver's */
};

void measures_start(struct measures *measures, uint32_t ranks, size_t strings);
void measures_free(struct measures *measures);

/* `from` and `to` are world ranks. */
static inline void measures_add_transfer(struct measures *measures, uint32_t from, uint32_t to,
                                         uint64_t messages, uint64_t bytes)
{
    struct matrix_cell *cell =
        &measures->matrix.at[measures->row_of_rank.at[from] * measures->side + measures->row_of_rank.at[to]];
    cell->messages += messages;
    cell->bytes += bytes;
}

static inline void measures_add_bytes(struct measures *measures, uint32_t call, uint64_t bytes,
                                      bool is_message_in)
{
    if (!call || bytes < LARGE_TRANSFER_BYTES)
        return;
    uint64_t kibibytes = min_u64(bytes >> 10, INT32_MAX);
    const struct large_transfer last =
        measures->transfers.count ? *TABLE_LAST(&measures->transfers) : (struct large_transfer){0};
    if (last.call == call && last.is_message_in == is_message_in && last.kibibytes + kibibytes <= INT32_MAX) {
        kibibytes += last.kibibytes;
        measures->transfers.count--;
    }
    TABLE_PUSH(&measures->transfers, (struct large_transfer){call, (uint32_t)kibibytes, is_message_in});
}

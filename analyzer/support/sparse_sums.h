/* Sparse sums of time, by row and column. Sums are integers, so they do not depend on the order of adding. */
#pragma once

#include "analyzer/support/table.h"
#include "common/id_map.h"

/* Clock ticks in fixed point, since causes share ticks out. */
__extension__ typedef unsigned __int128 amount;
enum { AMOUNT_FRACTION_BITS = 24 };

static inline amount whole_ticks(uint64_t ticks)
{
    return (amount)ticks << AMOUNT_FRACTION_BITS;
}

static inline amount fractional_ticks(double ticks)
{
    const double scaled = ticks * (1 << AMOUNT_FRACTION_BITS) + 0.5;
    if (scaled < 0x1p63)
        return scaled >= 1 ? (amount)(int64_t)scaled : 0;
    return scaled < 0x1p120 ? (amount)scaled : 0;
}

static inline double ticks_in(amount sum)
{
    return (double)sum / (1 << AMOUNT_FRACTION_BITS);
}

enum { COLUMN_BITS = 24 };

struct cell {
    uint64_t key; /* the row above the column */
    uint64_t count;
    amount sum;
};

static inline uint64_t cell_row(const struct cell *cell)
{
    return cell->key >> COLUMN_BITS;
}

static inline uint32_t cell_column(const struct cell *cell)
{
    return cell->key & ((1U << COLUMN_BITS) - 1);
}

/* All zeros is an empty table. */
struct sparse_sums {
    TABLE(struct cell) cells;
    struct id_map index;
};

static inline void sums_add(struct sparse_sums *sums, uint64_t row, uint32_t column, amount sum,
                            uint64_t count)
{
    const uint64_t key = row << COLUMN_BITS | column;
    uint32_t at = id_map_get(&sums->index, key);
    if (at == ID_NONE) {
        at = (uint32_t)sums->cells.count;
        require_memory(id_map_put(&sums->index, key, at));
        TABLE_PUSH(&sums->cells, (struct cell){.key = key});
    }
    sums->cells.at[at].sum += sum;
    sums->cells.at[at].count += count;
}

/* Collective. The root ends with everyone's sums, sorted by row and column; nothing can be added
 * afterwards. */
void sums_gather(struct sparse_sums *sums);
void sums_free(struct sparse_sums *sums);

/* One row of gathered sums. */
struct sums_row {
    uint64_t row, count;
    amount sum;
    const struct cell *cells, *end;
};

/* Steps to the next row, from an all-zero one. False after the last. */
bool sums_next_row(const struct sparse_sums *sums, struct sums_row *row);
/* All zeros where the row has no such cell. */
struct cell row_cell(const struct sums_row *row, uint32_t column);
/* An absent row has no cells. */
struct sums_row sums_find_row(const struct sparse_sums *sums, uint64_t row);

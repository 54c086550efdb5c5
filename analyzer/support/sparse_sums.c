#include "analyzer/support/sparse_sums.h"

#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

static void add_cell(void *sums, const void *record, void *answer)
{
    (void)answer;
    const struct cell *cell = record;
    sums_add(sums, cell_row(cell), cell_column(cell), cell->sum, cell->count);
}

void sums_gather(struct sparse_sums *sums)
{
    struct exchange exchange = {.record_size = sizeof(struct cell), .receive = add_cell, .context = sums};
    exchange_open(&exchange);
    for (size_t i = 0; !is_root_process() && i < sums->cells.count; i++)
        exchange_send(&exchange, 0, &sums->cells.at[i], sizeof(struct cell));
    exchange_close(&exchange);
    id_map_free(&sums->index);
    if (is_root_process())
        SORT(sums->cells.at, sums->cells.count, leading_u64, NULL);
    else
        TABLE_FREE(&sums->cells);
}

void sums_free(struct sparse_sums *sums)
{
    TABLE_FREE(&sums->cells);
    id_map_free(&sums->index);
}

static struct sums_row row_from(const struct sparse_sums *sums, size_t first, uint64_t id)
{
    struct sums_row row = {.row = id};
    if (first == sums->cells.count)
        return row;
    row.cells = row.end = &sums->cells.at[first];
    for (; row.end < sums->cells.at + sums->cells.count && cell_row(row.end) == id; row.end++) {
        row.sum += row.end->sum;
        row.count += row.end->count;
    }
    return row;
}

bool sums_next_row(const struct sparse_sums *sums, struct sums_row *row)
{
    const size_t first = row->end ? (size_t)(row->end - sums->cells.at) : 0;
    if (first == sums->cells.count)
        return false;
    *row = row_from(sums, first, cell_row(&sums->cells.at[first]));
    return true;
}

struct sums_row sums_find_row(const struct sparse_sums *sums, uint64_t row)
{
    const size_t first =
        COUNT_BELOW(sums->cells.at, sums->cells.count, row << COLUMN_BITS, leading_u64, NULL);
    return row_from(sums, first, row);
}

struct cell row_cell(const struct sums_row *row, uint32_t column)
{
    const uint64_t key = row->row << COLUMN_BITS | column;
    const size_t count = row->cells ? (size_t)(row->end - row->cells) : 0;
    const size_t place = COUNT_BELOW(row->cells, count, key, leading_u64, NULL);
    return place < count && row->cells[place].key == key ? row->cells[place] : (struct cell){0};
}

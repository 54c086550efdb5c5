#include "analyzer/support/sparse_sums.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "analyzer/support/tree.h"

/* Both are sorted, and so is the outcome. */
static void merge_cells(struct sparse_sums *sums, const struct cell *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TABLE_PUSH(&sums->cells, others[i]);
    struct cell *cells = sums->cells.at;
    SORT(cells, sums->cells.count, leading_u64, NULL);
    size_t kept = 0;
    TABLE_EACH (cell, &sums->cells) {
        if (kept && cells[kept - 1].key == cell->key) {
            cells[kept - 1].sum += cell->sum;
            cells[kept - 1].count += cell->count;
        } else {
            cells[kept++] = *cell;
        }
    }
    sums->cells.count = kept;
}

void sums_gather(struct sparse_sums *sums)
{
    id_map_free(&sums->index);
    SORT(sums->cells.at, sums->cells.count, leading_u64, NULL);
    byte_table others = {0};
    for (uint32_t child = 0; receive_from_child(&child, &others); others.count = 0)
        merge_cells(sums, (const struct cell *)others.at, others.count / sizeof(struct cell));
    TABLE_FREE(&others);
    send_to_parent(sums->cells.at, sums->cells.count * sizeof(struct cell));
    if (!is_root_process())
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

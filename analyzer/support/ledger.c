#include "analyzer/support/ledger.h"

#include "analyzer/support/courier.h"
#include "analyzer/support/sort.h"

static void add_cell(void *ledger, const void *record, void *answer)
{
    (void)answer;
    const struct cell *cell = record;
    ledger_add(ledger, cell_row(cell), cell_column(cell), cell->sum, cell->count);
}

void ledger_gather(struct ledger *ledger)
{
    struct courier courier = {.record_size = sizeof(struct cell), .receive = add_cell, .context = ledger};
    courier_open(&courier);
    for (size_t i = 0; !team_leads() && i < ledger->cells.count; i++)
        courier_send(&courier, 0, &ledger->cells.at[i], sizeof(struct cell));
    courier_close(&courier);
    id_map_free(&ledger->index);
    if (team_leads())
        SORT(ledger->cells.at, ledger->cells.count, leading_u64, NULL);
    else
        TABLE_FREE(&ledger->cells);
}

void ledger_free(struct ledger *ledger)
{
    TABLE_FREE(&ledger->cells);
    id_map_free(&ledger->index);
}

static struct ledger_row row_from(const struct ledger *ledger, size_t first, uint64_t id)
{
    struct ledger_row row = {.row = id};
    if (first == ledger->cells.count)
        return row;
    row.cells = row.end = &ledger->cells.at[first];
    for (; row.end < ledger->cells.at + ledger->cells.count && cell_row(row.end) == id; row.end++) {
        row.sum += row.end->sum;
        row.count += row.end->count;
    }
    return row;
}

bool ledger_next_row(const struct ledger *ledger, struct ledger_row *row)
{
    const size_t first = row->end ? (size_t)(row->end - ledger->cells.at) : 0;
    if (first == ledger->cells.count)
        return false;
    *row = row_from(ledger, first, cell_row(&ledger->cells.at[first]));
    return true;
}

struct ledger_row ledger_find_row(const struct ledger *ledger, uint64_t row)
{
    const size_t first =
        COUNT_BELOW(ledger->cells.at, ledger->cells.count, row << COLUMN_BITS, leading_u64, NULL);
    return row_from(ledger, first, row);
}

/* `windows`. */
#include "analyzer/result/values.h"

/* The figures of one place, by function or by target. */
struct figures {
    struct sums_row rows[FIGURES];
};

static struct figures figures_of(const struct sparse_sums *sums, uint32_t place)
{
    struct figures figures;
    for (enum window_figure figure = 0; figure < FIGURES; figure++)
        figures.rows[figure] = sums_find_row(sums, figure_row(place, figure));
    return figures;
}

/* Of one column, or of all for ID_NONE. */
static struct saved_window_use use_value(const struct result *result, const struct figures *figures,
                                         uint32_t column)
{
    struct cell cells[FIGURES];
    for (enum window_figure figure = 0; figure < FIGURES; figure++) {
        const struct sums_row *row = &figures->rows[figure];
        cells[figure] = column == ID_NONE ? (struct cell){0, row->count, row->sum} : row_cell(row, column);
    }
    struct saved_window_use use = {.operations = (double)cells[FIGURE_ISSUED].count};
    SET(&use, calls, (double)cells[FIGURE_CALLS].count);
    SET(&use, bytes, ticks_in(cells[FIGURE_ISSUED].sum));
    SET(&use, seconds, seconds_value(result, ticks_in(cells[FIGURE_CALLS].sum + cells[FIGURE_WAITS].sum)));
    SET(&use, waiting_seconds, seconds_value(result, ticks_in(cells[FIGURE_WAITS].sum)));
    if (column != ID_NONE && cells[FIGURE_COMPLETED].count)
        SET(&use, completed, (double)cells[FIGURE_COMPLETED].count);
    return use;
}

static void add_target(struct result *result, struct saved_rma_window *window, const struct figures *figures,
                       uint32_t rank)
{
    struct saved_window_use use = use_value(result, figures, rank);
    SET(&use, rank, rank);
    APPEND(result->pool, &window->targets, use);
}

/* A rank that was never accessed can still have been waited for. */
static void add_targets(struct result *result, struct saved_rma_window *window, uint32_t place)
{
    const struct figures figures = figures_of(&result->windows->by_target, place);
    const struct sums_row *calls = &figures.rows[FIGURE_CALLS], *waits = &figures.rows[FIGURE_WAITS];
    window->has_targets = true;
    for (const struct cell *cell = calls->cells; cell != calls->end; cell++)
        add_target(result, window, &figures, cell_column(cell));
    for (const struct cell *cell = waits->cells; cell != waits->end; cell++)
        if (!row_cell(calls, cell_column(cell)).count)
            add_target(result, window, &figures, cell_column(cell));
    SORT_FALLING(target, &window->targets, target->seconds);
}

static struct saved_rma_window window_value(struct result *result, uint32_t index,
                                            const struct figures *figures)
{
    const struct window_place *place = &result->windows->places.at[index];
    struct saved_rma_window window = {.site = site_value(result, place->activity),
                                      .all = use_value(result, figures, ID_NONE)};
    if (place->name != NO_TEXT)
        SET(&window, name, name_value(result, place->name));
    SET(&window, windows, (double)place->windows);
    const struct sums_row counts = sums_find_row(&result->windows->counts, index);
    SET(&window, flushes, (double)row_cell(&counts, COUNT_OF_FLUSHES).count);
    SET(&window, epochs, (double)row_cell(&counts, COUNT_OF_EPOCHS).count);
    window.has_by_size = true;
    for (uint32_t column = FIRST_SIZE; counts.count && column <= cell_column(counts.end - 1); column++)
        APPEND(result->pool, &window.by_size, (double)row_cell(&counts, column).count);
    const struct sums_row *calls = &figures->rows[FIGURE_CALLS];
    for (const struct cell *cell = calls->cells; cell != calls->end; cell++) {
        struct saved_window_use use = use_value(result, figures, cell_column(cell));
        SET(&use, function, activity_name(result, cell_column(cell)));
        APPEND(result->pool, PUT(&window, functions), use);
    }
    SORT_FALLING(use, &window.functions, use->seconds);
    add_targets(result, &window, index);
    return window;
}

void add_windows(struct result *result)
{
    for (uint32_t place = 0; place < result->windows->places.count; place++) {
        const struct figures figures = figures_of(&result->windows->by_function, place);
        if (figures.rows[FIGURE_CALLS].count)
            APPEND(result->pool, PUT(result->saved, windows), window_value(result, place, &figures));
    }
    SORT_FALLING(window, &result->saved->windows, window->all.seconds);
}

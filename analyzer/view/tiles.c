#include "analyzer/view/tiles.h"

#include "analyzer/chains/gather.h"
#include "analyzer/result/pictures.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <assert.h>

enum {
    SEGMENTS_PER_TILE = 32,
    FEWEST_TILES = 1 << 14,
    FEWEST_COLUMNS = 512,
    COLUMNS_PER_SEGMENT = 4, /* of a thread, at most: finer ones would cost more to paint than they save */
    FEWEST_ROWS = 64,        /* of a level of groups */
    LEVEL_FACTOR = 4,
    SAMPLE_VOTES = 64
};

static uint64_t end_of_stretch(const void *stretch, const void *context)
{
    (void)context;
    return ((const struct path_stretch *)stretch)->to;
}

const struct path_stretch *path_from(const path_table *path, uint32_t location, tick time,
                                     const struct path_stretch **end)
{
    *end = path->at + COUNT_UP_TO(path->at, path->count, location, leading_u32, NULL);
    const struct path_stretch *first =
        path->at + COUNT_BELOW(path->at, path->count, location, leading_u32, NULL);
    return first + COUNT_UP_TO(first, (size_t)(*end - first), time, end_of_stretch, NULL);
}

static void add_tile(struct tile *sum, const struct tile *tile)
{
    sum->computing += tile->computing;
    sum->calls += tile->calls;
    sum->waiting += tile->waiting;
    sum->critical += tile->critical;
    cast_vote(&sum->subject, tile->subject.value, tile->subject.lead);
    cast_vote(&sum->pattern, tile->pattern.value, tile->pattern.lead);
}

/* Moves along one row of a grid. */
struct brush {
    const struct grid *grid;
    struct tile *tile;
    tick edge; /* where the tile ends */
};

static struct brush brush_for(const struct grid *grid, uint32_t location)
{
    struct tile *row = grid->tiles.at + (size_t)(location / grid->threads - grid->first_row) * grid->columns;
    return (struct brush){grid, row, grid->begin + grid->width};
}

/* Gives the tile at `*from`, and moves that on by the ticks that lie in it, or in each of `count` whole tiles
 * from it on. Times must rise. */
static inline struct tile *next_tiles(struct brush *brush, tick *from, tick to, float *ticks, size_t *count)
{
    const tick width = brush->grid->width;
    assert(width);
    if (*from >= brush->edge) {
        const tick steps = *from - brush->edge < width ? 1 : (*from - brush->edge) / width + 1;
        brush->tile += steps;
        brush->edge += steps * width;
    }
    const tick length = earlier(to, brush->edge) - *from;
    *count = length == width ? (to - *from) / width : 1;
    *ticks = (float)(int64_t)length;
    *from += *count * length;
    return brush->tile;
}

static inline void paint_piece(struct tile *tiles, size_t count, float ticks, const struct piece *piece,
                               uint32_t subject)
{
    const float votes = piece->reason == NOT_SAMPLED ? ticks : SAMPLE_VOTES * ticks;
    const uint32_t pattern = piece->kind == PIECE_STUCK ? STUCK_PATTERN + piece->activity : piece->pattern;
    if (piece->kind == PIECE_COMPUTING)
        for (struct tile *tile = tiles; tile < tiles + count; tile++) {
            tile->computing += ticks;
            cast_vote(&tile->subject, subject, votes);
        }
    else if (piece->kind == PIECE_CALL)
        for (struct tile *tile = tiles; tile < tiles + count; tile++)
            tile->calls += ticks;
    else
        for (struct tile *tile = tiles; tile < tiles + count; tile++) {
            tile->waiting += ticks;
            cast_vote(&tile->pattern, pattern, ticks);
        }
}

static void paint_thread(const struct tile_index *index, const struct grid *grid, uint32_t location)
{
    const tick end = grid->begin + grid->width * grid->columns;
    struct brush brush = brush_for(grid, location);
    struct piece_reader reader = read_pieces(index->graph, location, grid->begin, end);
    float ticks;
    size_t count;
    for (struct piece piece; next_piece(&reader, &piece);)
        while (piece.begin < piece.end && piece.kind != PIECE_OTHER) {
            struct tile *tiles = next_tiles(&brush, &piece.begin, piece.end, &ticks, &count);
            paint_piece(tiles, count, ticks, &piece, subject_of(index->graph->trace, &piece));
        }
    brush = brush_for(grid, location);
    const struct path_stretch *last;
    tick from = grid->begin;
    for (const struct path_stretch *stretch = path_from(index->path, location, from, &last);
         stretch != last && stretch->from < end; stretch++)
        for (from = later(from, stretch->from); from < earlier(stretch->to, end);) {
            struct tile *tiles = next_tiles(&brush, &from, earlier(stretch->to, end), &ticks, &count);
            for (size_t i = 0; i < count; i++)
                tiles[i].critical += ticks;
        }
}

static void paint(const struct tile_index *index, const struct grid *grid)
{
    const struct trace *trace = index->graph->trace;
    const uint64_t end =
        min_u64((uint64_t)(grid->first_row + grid->rows) * grid->threads, trace->end_location);
    for (uint32_t location =
             (uint32_t)max_u64((uint64_t)grid->first_row * grid->threads, trace->first_location);
         location < end; location++)
        paint_thread(index, grid, location);
}

/* With empty tiles for those of its rows that have owned threads. */
static struct grid own_part(const struct trace *trace, struct grid grid)
{
    const uint64_t end =
        trace->end_location > trace->first_location
            ? min_u64((trace->end_location - 1) / grid.threads + 1, grid.first_row + grid.rows)
            : 0;
    grid.first_row = (uint32_t)max_u64(grid.first_row, trace->first_location / grid.threads);
    grid.rows = (uint32_t)(end - min_u64(end, grid.first_row));
    TABLE_ZEROS(&grid.tiles, (size_t)grid.rows * grid.columns);
    return grid;
}

void tile_index_make(struct tile_index *index, const struct graph *graph, const path_table *path, tick begin,
                     tick end)
{
    const struct trace *trace = graph->trace;
    const uint32_t locations = (uint32_t)trace->definitions.locations.count;
    const uint64_t segments = all_reduce_one(REDUCE_SUM, trace->times.count + trace->samples.all.count);
    const uint64_t tiles = max_u64(segments / SEGMENTS_PER_TILE, FEWEST_TILES);
    const uint64_t finest = max_u64(COLUMNS_PER_SEGMENT * segments / locations, FEWEST_COLUMNS);
    *index = (struct tile_index){.graph = graph, .path = path};
    for (uint32_t threads = 1; threads == 1 || locations / threads >= FEWEST_ROWS; threads *= LEVEL_FACTOR) {
        const uint32_t rows = (locations + threads - 1) / threads,
                       columns = (uint32_t)min_u64(tiles / rows, finest);
        if (columns < FEWEST_COLUMNS)
            continue;
        TABLE_PUSH(&index->levels, own_part(trace, (struct grid){threads, 0, rows, columns, begin,
                                                                 .width = (end - begin) / columns + 1}));
        paint(index, TABLE_LAST(&index->levels));
        if (columns == finest)
            break;
    }
}

void tile_index_free(struct tile_index *index)
{
    TABLE_EACH (level, &index->levels)
        TABLE_FREE(&level->tiles);
    TABLE_FREE(&index->levels);
}

static void add_level(const struct grid *level, const struct grid *grid)
{
    const size_t across = grid->width / level->width, down = grid->threads / level->threads;
    const size_t first = (grid->begin - level->begin) / level->width;
    const size_t end = min_u64(first + across * grid->columns, level->columns);
    const size_t end_row = min_u64((grid->first_row + grid->rows) * down, level->first_row + level->rows);
    for (size_t row = max_u64(grid->first_row * down, level->first_row); row < end_row; row++) {
        const struct tile *tiles = level->tiles.at + (row - level->first_row) * level->columns;
        struct tile *sum = grid->tiles.at + (row / down - grid->first_row) * grid->columns;
        for (size_t column = first; column < end; sum++)
            for (const size_t stop = min_u64(column + across, end); column < stop; column++)
                add_tile(sum, &tiles[column]);
    }
}

struct placed_tile {
    uint32_t place;
    struct tile tile;
};

static void gather_tiles(const struct grid *own, struct grid *grid)
{
    TABLE(struct placed_tile) all = {0};
    for (uint32_t i = 0; i < own->tiles.count; i++)
        TABLE_PUSH(&all, (struct placed_tile){(own->first_row - grid->first_row) * grid->columns + i,
                                              own->tiles.at[i]});
    TABLE_GATHER(&all);
    TABLE_ZEROS(&grid->tiles, is_root_process() ? (size_t)grid->rows * grid->columns : 0);
    TABLE_EACH (placed, &all)
        add_tile(&grid->tiles.at[placed->place], &placed->tile);
    TABLE_FREE(&all);
}

void fill_grid(const struct tile_index *index, struct grid *grid)
{
    const struct grid *level = NULL;
    TABLE_EACH (finer, &index->levels)
        if (finer->threads <= grid->threads && finer->width <= grid->width && finer->begin <= grid->begin)
            level = finer;
    if (level) {
        const tick end = grid->begin + grid->width * grid->columns;
        grid->begin -= (grid->begin - level->begin) % level->width;
        grid->width += (level->width - grid->width % level->width) % level->width;
        grid->columns = (uint32_t)((end - grid->begin + grid->width - 1) / grid->width);
    }
    struct grid own = own_part(index->graph->trace, *grid);
    if (level)
        add_level(level, &own);
    else
        paint(index, &own);
    gather_tiles(&own, grid);
    TABLE_FREE(&own.tiles);
}

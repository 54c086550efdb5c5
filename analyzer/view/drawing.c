/* One screen of the timeline. A thread with few pieces in sight gets them all, and any other row gets cells.
 */
#include "analyzer/chains/gather.h"
#include "analyzer/result/pictures.h"
#include "analyzer/support/sort.h"
#include "analyzer/view/viewer.h"
#include "common/min_max.h"

#include <math.h>

enum {
    MOST_SLICES = 16000,
    MOST_MESSAGES = 600,
    MOST_PAINTED = 200 << 15, /* threads times columns */
    FEWEST_COLUMNS = 100,
    MOST_COLUMNS_OF_GROUPS = 400,
    MESSAGES_IN_FLIGHT = 4, /* per thread, that arrive after the picture's end */
    FULL_SHARE = 255,
    LABEL_BITS = 20
};

static struct grid grid_for(const struct question *question)
{
    struct grid grid = {.threads = 1, .begin = question->from};
    while ((question->end - 1) / grid.threads - question->first / grid.threads >= question->rows)
        grid.threads *= 2;
    grid.first_row = question->first / grid.threads;
    grid.rows = (question->end - 1) / grid.threads + 1 - grid.first_row;
    const uint64_t wanted =
        grid.threads > 1 ? min_u64(question->columns, MOST_COLUMNS_OF_GROUPS) : question->columns;
    const uint64_t columns =
        min_u64(wanted, max_u64(MOST_PAINTED / (question->end - question->first), FEWEST_COLUMNS));
    const tick span = question->to - question->from;
    grid.width = (span + columns - 1) / columns;
    grid.columns = (uint32_t)((span + grid.width - 1) / grid.width);
    return grid;
}

static uint32_t wait_label(struct picture_maker *maker, uint32_t pattern)
{
    if (pattern < STUCK_PATTERN)
        return label_for(maker, NO_SUBJECT, &(struct piece){.kind = PIECE_WAIT, .pattern = (uint8_t)pattern});
    const struct piece stuck = {
        .activity = pattern - STUCK_PATTERN, .kind = PIECE_STUCK, .reason = NOT_SAMPLED};
    return label_for(maker, subject_of(maker->result->trace, &stuck), &stuck);
}

static void add_cells(struct picture_maker *maker, const struct grid *grid, size_t row, uint32_t threads)
{
    struct pool *pool = maker->result->pool;
    struct saved_numbers *cells = PUT(TABLE_LAST(&maker->picture->tracks), cells);
    RESERVE(pool, cells, 2 * (size_t)grid->columns);
    const double whole = (double)grid->width * threads;
    for (const struct tile *tile = grid->tiles.at + row * grid->columns;
         cells->count < 2 * (size_t)grid->columns; tile++) {
        /* The critical path is on one thread at a time. */
        const double parts[] = {tile->computing / whole, tile->calls / whole, tile->waiting / whole,
                                tile->critical / (double)grid->width};
        double shares = 0;
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            shares = shares * (FULL_SHARE + 1) + fmax(round(FULL_SHARE * fmin(parts[i], 1)), parts[i] > 0);
        const uint32_t subject = tile->subject.lead > 0 ? tile->subject.value : NO_SUBJECT;
        const uint64_t computing = label_for(maker, subject, &(struct piece){.kind = PIECE_COMPUTING});
        cells->at[cells->count++] = shares;
        cells->at[cells->count++] =
            (double)(computing << LABEL_BITS |
                     (tile->waiting > 0 ? wait_label(maker, tile->pattern.value) : 0));
    }
}

typedef TABLE(struct track_request) track_table;

/* Collective. */
static void choose_detailed(const struct viewer *viewer, const struct question *question, track_table *tracks)
{
    const uint32_t count = question->end - question->first;
    TABLE(uint64_t) pieces = {0};
    TABLE_ZEROS(&pieces, count);
    for (uint32_t location = question->first; location < question->end; location++)
        if (is_owned(&viewer->run.trace, location)) {
            const struct piece_reader reader =
                read_pieces(&viewer->run.graph, location, question->from, question->to);
            pieces.at[location - question->first] = pieces_left(&reader);
        }
    all_reduce(REDUCE_SUM, pieces.at, count);
    for (uint32_t i = 0; i < count; i++)
        if (pieces.at[i] <= min_u64(question->columns, MOST_SLICES / count))
            TABLE_PUSH(tracks,
                       (struct track_request){question->first + i, UINT32_MAX, question->from, question->to});
    TABLE_FREE(&pieces);
}

/* Collective. */
static void gather_path(const struct viewer *viewer, const track_table *tracks, path_table *path)
{
    TABLE_RESERVE(path, 1);
    TABLE_EACH (track, tracks) {
        const struct path_stretch *end;
        for (const struct path_stretch *stretch =
                 path_from(&viewer->diagnosis.path, track->location, track->from, &end);
             stretch != end && stretch->from < track->to; stretch++)
            TABLE_PUSH(path, (struct path_stretch){track->location, later(stretch->from, track->from),
                                                   earlier(stretch->to, track->to)});
    }
    TABLE_GATHER(path);
}

/* Collective. Too many would hide everything else, and are only counted. */
static void add_messages(const struct viewer *viewer, struct picture_maker *maker,
                         const struct question *question)
{
    const flow_table *all = &viewer->flows;
    flow_table flows = {0};
    uint64_t count = 0;
    for (uint32_t location = question->first; location < question->end; location++) {
        const size_t below = COUNT_BELOW(all->at, all->count, location, leading_u32, NULL);
        const struct flow *own = all->at + below;
        const size_t owned = COUNT_UP_TO(all->at, all->count, location, leading_u32, NULL) - below;
        const size_t first = COUNT_BELOW(own, owned, question->from, time_of_receipt, NULL),
                     end = COUNT_UP_TO(own, owned, question->to, time_of_receipt, NULL);
        count += end - first;
        for (size_t i = first; count <= MOST_MESSAGES && i < min_u64(end + MESSAGES_IN_FLIGHT, owned); i++)
            if (own[i].sender >= question->first && own[i].sender < question->end &&
                own[i].sent <= question->to)
                TABLE_PUSH(&flows, own[i]);
    }
    count = all_reduce_one(REDUCE_SUM, count);
    if (count > MOST_MESSAGES) {
        SET(maker->picture, hidden_messages, (double)count);
        flows.count = 0;
    }
    TABLE_GATHER(&flows);
    TABLE_EACH (flow, &flows)
        APPEND(maker->result->pool, PUT(maker->picture, messages),
               (struct saved_message){.sender = flow->sender - question->first,
                                      .receiver = flow->receiver - question->first,
                                      .sent = offset_value(maker, flow->sent),
                                      .received = offset_value(maker, flow->received)});
    TABLE_FREE(&flows);
}

static void add_critical(struct picture_maker *maker, const path_table *path, uint32_t location)
{
    struct saved_numbers *critical = PUT(TABLE_LAST(&maker->picture->tracks), critical);
    const struct path_stretch *end;
    for (const struct path_stretch *stretch = path_from(path, location, 0, &end); stretch != end; stretch++) {
        APPEND(maker->result->pool, critical, offset_value(maker, stretch->from));
        APPEND(maker->result->pool, critical, offset_value(maker, stretch->to));
    }
}

struct saved_picture draw_picture(const struct viewer *viewer, struct result *parts,
                                  const struct question *question)
{
    struct grid grid = grid_for(question);
    track_table detailed = {0};
    if (grid.threads == 1)
        choose_detailed(viewer, question, &detailed);
    if (detailed.count < grid.rows)
        fill_grid(&viewer->index, &grid);
    piece_table slices = {0};
    path_table path = {0};
    TABLE_RESERVE(&slices, 1);
    gather_slices(parts->graph, detailed.at, detailed.count, &slices);
    gather_path(viewer, &detailed, &path);

    struct saved_picture picture;
    struct picture_maker maker =
        start_picture(parts, &picture, grid.begin, grid.begin + grid.width * grid.columns);
    maker.with_paths = true;
    if (grid.threads == 1)
        add_messages(viewer, &maker, question);
    const struct piece *next = slices.at;
    for (uint32_t row = 0, track = 0; is_root_process() && row < grid.rows; row++) {
        const uint32_t first = (grid.first_row + row) * grid.threads,
                       end =
                           (uint32_t)min_u64(first + grid.threads, parts->trace->definitions.locations.count);
        add_track(&maker, first, end);
        if (track < detailed.count && detailed.at[track].location == first) {
            next = add_slices(&maker, track++, next, slices.at + slices.count);
            add_critical(&maker, &path, first);
        } else {
            add_cells(&maker, &grid, row, end - first);
        }
    }
    id_map_free(&maker.labels);
    TABLE_FREE(&grid.tiles);
    TABLE_FREE(&detailed);
    TABLE_FREE(&slices);
    TABLE_FREE(&path);
    return picture;
}

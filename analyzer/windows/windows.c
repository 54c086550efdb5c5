#include "analyzer/support/progress.h"
#include "analyzer/support/sort.h"
#include "analyzer/windows/examination.h"
#include "common/quantity.h"

static void begin_rank(struct examination *examination, uint32_t rank)
{
    const struct definitions *definitions = &examination->trace->definitions;
    double nanoseconds;
    const bool is_known = parse_seconds(
        text_of(definitions, definitions->ranks.at[rank].properties[PROPERTY_CALL_COST]), &nanoseconds);
    examination->rank = rank;
    examination->call_cost =
        is_known && nanoseconds < 1e9 ? ticks_of(examination->trace, nanoseconds * 1e-9) : 0;
    memset(examination->creations.at, 0, examination->creations.count * sizeof *examination->creations.at);
}

static struct timed_call with_times(struct examination *examination, const struct window_call *call)
{
    const struct selection *selection = examination->replay->selection;
    const wait_table *waits = &examination->replay->waits;
    const tick *times = &examination->trace->times.at[call->call];
    struct timed_call timed = {.call = *call};
    size_t next = COUNT_BELOW_NEAR(waits->at, waits->count, call->call, leading_u32, examination->next_wait);
    for (; next < waits->count && waits->at[next].segment == call->call; next++) {
        timed.waits = timed.waits ? timed.waits : &waits->at[next];
        timed.end_wait = &waits->at[next + 1];
        timed.waited += selected_wait(examination, &waits->at[next]);
    }
    examination->next_wait = next;
    timed.is_selected =
        selection->ranks.at[call->rank] && times[1] >= selection->begin && times[0] <= selection->end;
    if (timed.is_selected)
        timed.own = overlap(times[0], times[1], selection->begin, selection->end) - timed.waited;
    return timed;
}

static unsigned size_class(uint64_t bytes)
{
    return bytes > 1 ? 64 - (unsigned)__builtin_clzll(bytes - 1) : 0;
}

static void add_operations(struct examination *examination, const struct window_part *part, uint32_t function)
{
    struct windows *windows = examination->windows;
    const uint32_t place = windows->place_of_scope.at[part->scope];
    const amount bytes = whole_ticks(part->operations.bytes);
    if (part->step == WINDOW_OPERATION) {
        sums_add(&windows->by_function, figure_row(place, FIGURE_ISSUED), function, bytes, 1);
        sums_add(&windows->by_target, figure_row(place, FIGURE_ISSUED), part->target, bytes, 1);
        sums_add(&windows->counts, place, FIRST_SIZE + size_class(part->operations.bytes), 0, 1);
    } else if (part->operations.count) {
        sums_add(&windows->by_function, figure_row(place, FIGURE_COMPLETED), function, 0,
                 part->operations.count);
    }
}

/* A call's targets share its time evenly. That of a fence or an active epoch belongs to no target. */
static void add_to_targets(struct examination *examination, const struct timed_call *call)
{
    struct windows *windows = examination->windows;
    const struct window_part *parts = call->call.parts;
    const size_t count = call->call.count;
    tick shared = call->waited;
    for (const struct wait *wait = call->waits; wait != call->end_wait; wait++)
        if (is_of_late_rank(wait)) {
            shared -= selected_wait(examination, wait);
            sums_add(&windows->by_target, figure_row(windows->place_of_scope.at[parts->scope], FIGURE_WAITS),
                     rank_of(examination->trace, wait->late_location),
                     whole_ticks(selected_wait(examination, wait)), 1);
        }
    for (const struct window_part *part = parts; part < parts + count; part++) {
        const uint32_t place = windows->place_of_scope.at[part->scope];
        if (part->target == ID_NONE || part->step > WINDOW_UNLOCK)
            continue;
        sums_add(&windows->by_target, figure_row(place, FIGURE_CALLS), part->target,
                 whole_ticks(call->own / count), 1);
        if (shared)
            sums_add(&windows->by_target, figure_row(place, FIGURE_WAITS), part->target,
                     whole_ticks(shared / count), 1);
    }
}

static void add_use(struct examination *examination, const struct timed_call *call)
{
    struct windows *windows = examination->windows;
    const struct window_part *first = call->call.parts;
    const uint32_t place = windows->place_of_scope.at[first->scope];
    const uint32_t function =
        examination->function_of.at[examination->trace->activity_of.at[call->call.call]];
    sums_add(&windows->by_function, figure_row(place, FIGURE_CALLS), function, whole_ticks(call->own), 1);
    if (call->waited)
        sums_add(&windows->by_function, figure_row(place, FIGURE_WAITS), function, whole_ticks(call->waited),
                 1);
    if (first->step == WINDOW_FLUSH)
        sums_add(&windows->counts, place, COUNT_OF_FLUSHES, 0, 1);
    else if (first->step == WINDOW_UNLOCK || first->step == WINDOW_COMPLETE ||
             (first->step == WINDOW_FENCE && first->operations.count))
        sums_add(&windows->counts, place, COUNT_OF_EPOCHS, 0, 1);
    for (size_t i = 0; i < call->call.count; i++)
        add_operations(examination, &first[i], function);
    add_to_targets(examination, call);
}

static void examine_call(void *context, const struct window_call *call)
{
    struct examination *examination = context;
    if (call->rank != examination->rank)
        begin_rank(examination, call->rank);
    const struct timed_call timed = with_times(examination, call);
    if (timed.is_selected)
        add_use(examination, &timed);
    find_flaws(examination, &timed);
}

void windows_examine(struct windows *windows, struct replay *replay)
{
    const struct trace *trace = replay->trace;
    if (!uses_windows(trace))
        return;
    progress_phase("examining windows");
    struct examination examination = {.windows = windows, .replay = replay, .trace = trace, .rank = ID_NONE};
    find_places(&examination);
    find_crowded_targets(&examination.crowded, trace);
    TABLE_ZEROS(&examination.series, trace->timelines.count);
    TABLE_ZEROS(&examination.creations, windows->places.count);
    visit_window_calls(trace, examine_call, &examination);
    TABLE_EACH (cell, &replay->reading_locks.cells)
        sums_add(&windows->flaws, flaw_row(FLAW_EXCLUSIVE_READ, FACET_SITE), cell_column(cell), cell->sum, 0);
    sums_gather(&windows->by_function);
    sums_gather(&windows->by_target);
    sums_gather(&windows->counts);
    sums_gather(&windows->flaws);
    TABLE_FREE(&examination.function_of);
    TABLE_FREE(&examination.series);
    TABLE_FREE(&examination.creations);
    id_map_free(&examination.crowded.hot);
    id_map_free(&examination.crowded.counters);
}

void windows_free(struct windows *windows)
{
    TABLE_FREE(&windows->places);
    TABLE_FREE(&windows->place_of_scope);
    sums_free(&windows->by_function);
    sums_free(&windows->by_target);
    sums_free(&windows->counts);
    sums_free(&windows->flaws);
}

/* Books each call's own time and waiting on the flaw without which it would be gone, if there is one. */
#include "analyzer/support/sort.h"
#include "analyzer/windows/examination.h"

enum {
    TINY_BYTES = 256,
    FEW_OPERATIONS = 8, /* of one flush or epoch at one target */
    FEW_WINDOWS = 8,
    FEW_READS = 16,
};

enum { INDEPENDENT_OPERATIONS = ~(1 << OPERATION_FETCH | 1 << OPERATION_SWAP) };

/* Where some of a flaw's time lies. */
struct booking {
    enum flaw flaw;
    uint32_t call, scope, target;
};

static void add(struct examination *examination, enum flaw flaw, enum flaw_facet facet, uint32_t column,
                tick ticks, uint64_t count)
{
    sums_add(&examination->windows->flaws, flaw_row(flaw, facet), column, whole_ticks(ticks), count);
}

/* The locks that others waited for in vain are the holders', which the replay has found. */
static void book_time(struct examination *examination, struct booking booking, tick ticks)
{
    if (booking.flaw != FLAW_EXCLUSIVE_READ)
        add(examination, booking.flaw, FACET_SITE, examination->trace->activity_of.at[booking.call], ticks,
            0);
    add(examination, booking.flaw, FACET_PLACE, examination->windows->place_of_scope.at[booking.scope], ticks,
        0);
    add(examination, booking.flaw, FACET_RANK, examination->rank, ticks, 0);
    if (booking.target != ID_NONE)
        add(examination, booking.flaw, FACET_TARGET, booking.target, ticks, 0);
}

/* Most of what recording a call costs lies in the stretch before it. */
static void book_own(struct examination *examination, struct booking booking, tick own, bool avoids_call)
{
    const struct trace *trace = examination->trace;
    const tick before = own && avoids_call && is_computation_at(trace, booking.call - 1)
                            ? earlier(length_of(trace, booking.call - 1), examination->call_cost)
                            : 0;
    if (!own)
        return;
    add(examination, booking.flaw, FACET_AVOIDED, trace->activity_of.at[booking.call], own, 0);
    if (before)
        add(examination, booking.flaw, FACET_AVOIDED, trace->activity_of.at[booking.call - 1], before, 0);
    if (avoids_call)
        add(examination, booking.flaw, FACET_TOTALS, TOTAL_RECORDING,
            earlier(own + before, examination->call_cost), 0);
    add(examination, booking.flaw, FACET_TOTALS, TOTAL_OWN, own + before, avoids_call);
    book_time(examination, booking, own + before);
}

static void book_operations(struct examination *examination, enum flaw flaw, const struct timed_call *call)
{
    const struct window_part *part = call->call.parts;
    if (call->is_selected && part->step == WINDOW_OPERATION)
        add(examination, flaw, FACET_TOTALS, TOTAL_OPERATIONS, part->operations.bytes, 1);
}

static bool aims_at(const struct id_map *targets, const struct window_call *call)
{
    for (size_t i = 0; targets->count && i < call->count; i++)
        if (id_map_get(targets, id_pair(call->parts[i].scope, call->parts[i].target)) != ID_NONE)
            return true;
    return false;
}

static bool is_sparse_fence(struct examination *examination, uint32_t call)
{
    const id_table *fences = &examination->replay->sparse_fences;
    const size_t place =
        COUNT_BELOW_NEAR(fences->at, fences->count, call, leading_u32, examination->next_fence);
    examination->next_fence = place;
    return place < fences->count && fences->at[place] == call;
}

/* `of_call` is the flaw that takes the call's own time. */
static enum flaw flaw_of_wait(struct examination *examination, const struct window_call *call,
                              enum flaw of_call, const struct wait *wait)
{
    switch (wait->pattern) {
    case PATTERN_WAIT_FOR_PROGRESS:
        return of_call == FLAW_SHARED_COUNTER || of_call == FLAW_EMPTY_FLUSHES ? of_call : FLAW_NO_PROGRESS;
    case PATTERN_LOCK_CONTENTION:
        return of_call == FLAW_SHARED_COUNTER             ? of_call
               : aims_at(&examination->crowded.hot, call) ? FLAW_HOT_TARGET
                                                          : NO_FLAW;
    case PATTERN_WAIT_AT_FENCE:
        return is_sparse_fence(examination, call->call) ? FLAW_NEEDLESS_FENCE : NO_FLAW;
    default:
        return NO_FLAW;
    }
}

static void book_waits(struct examination *examination, const struct timed_call *call, enum flaw of_call)
{
    const struct window_part *part = call->call.parts;
    for (struct wait *wait = call->waits; wait != call->end_wait; wait++) {
        if (!wait->flaw)
            wait->flaw = flaw_of_wait(examination, &call->call, of_call, wait);
        const tick ticks = selected_wait(examination, wait);
        if (!wait->flaw || !ticks)
            continue;
        const uint32_t late = rank_of(examination->trace, wait->late_location);
        const struct spin *spin = spin_around(examination->replay, wait->segment);
        const struct booking booking = {wait->flaw, spin ? spin->start : wait->segment, part->scope,
                                        is_of_late_rank(wait) ? late : part->target};
        add(examination, wait->flaw, FACET_TOTALS, TOTAL_WAITING, ticks, 1);
        add(examination, wait->flaw, FACET_LATE_RANK, late, ticks, 0);
        book_time(examination, booking, ticks);
    }
}

static bool is_tiny(const struct operations *operations)
{
    return operations->bytes <= (uint64_t)TINY_BYTES * operations->count &&
           !(operations->kinds & ~INDEPENDENT_OPERATIONS);
}

/* The share of a completing call that is due to tiny operations. */
static double tiny_share(const struct window_call *call)
{
    double tiny = 0, all = 0;
    for (const struct window_part *part = call->parts; part < call->parts + call->count; part++) {
        if (!is_tiny(&part->operations))
            return 0;
        all += part->operations.count;
        tiny += part->operations.count > FEW_OPERATIONS ? part->operations.count - FEW_OPERATIONS : 0;
    }
    return tiny > 0 ? tiny / all : 0;
}

static enum flaw flaw_of_call(struct examination *examination, const struct window_call *call)
{
    const struct window_part *part = call->parts;
    if (part->is_locked && aims_at(&examination->crowded.counters, call))
        return FLAW_SHARED_COUNTER;
    if (part->step == WINDOW_OPERATION)
        return part->earlier >= FEW_OPERATIONS && is_tiny(&part->operations) ? FLAW_TINY_OPERATIONS : NO_FLAW;
    if (part->step == WINDOW_FLUSH && call->count == 1 && !part->operations.count)
        return FLAW_EMPTY_FLUSHES;
    if (part->step != WINDOW_CREATE && part->step != WINDOW_FREE)
        return NO_FLAW;
    uint32_t *creations = &examination->creations.at[examination->windows->place_of_scope.at[part->scope]];
    *creations += part->step == WINDOW_CREATE;
    return *creations > FEW_WINDOWS ? FLAW_MANY_WINDOWS : NO_FLAW;
}

/* The calls that completed an operation alone could have waited for the next one from the same site. */
static void follow_series(struct examination *examination, const struct timed_call *timed, bool may_join)
{
    const struct trace *trace = examination->trace;
    const struct window_call *call = &timed->call;
    const struct window_part *part = call->parts;
    struct series *series =
        &examination->series.at[location_of(trace, call->rank, call->call) - trace->first_location];
    const bool is_small =
        part->operations.bytes < LARGE_TRANSFER_BYTES && !(part->operations.kinds & ~INDEPENDENT_OPERATIONS);
    may_join &= part->is_locked && call->count == 1 && is_small;
    const bool continues = may_join && series->operation && part->scope == series->scope &&
                           calls_are_adjacent(trace, call->rank, series->last_call, call->call);
    if (part->step == WINDOW_OPERATION) {
        if (continues && series->is_alone &&
            trace->activity_of.at[series->operation] == trace->activity_of.at[call->call]) {
            book_operations(examination, FLAW_FLUSH_EACH_OPERATION, timed);
            for (size_t i = 0; i < series->count; i++)
                book_own(examination,
                         (struct booking){FLAW_FLUSH_EACH_OPERATION, series->calls[i].call, part->scope,
                                          series->calls[i].target},
                         series->calls[i].own, true);
        }
        *series = (struct series){.operation = may_join ? call->call : 0, .scope = part->scope};
    } else if (continues && series->count < MAX_CALLS_OF_EPOCH && part->operations.count <= 1) {
        series->is_alone |= part->operations.count == 1;
        series->calls[series->count].call = call->call;
        series->calls[series->count].target = part->target;
        series->calls[series->count++].own = timed->own;
    } else {
        series->operation = 0;
    }
    series->last_call = call->call;
}

/* One that a known write ended is waiting. Of any other, only the time in its calls is known. */
static void book_spin(struct examination *examination, const struct timed_call *call, const struct spin *spin)
{
    if (!spin->flaw || (!spin->is_ended && spin->reads < FEW_READS))
        return;
    book_operations(examination, spin->flaw, call);
    if (!spin->is_ended)
        book_own(examination, (struct booking){spin->flaw, call->call.call, spin->scope, spin->target},
                 call->own, true);
}

void find_flaws(struct examination *examination, const struct timed_call *call)
{
    const struct window_part *part = call->call.parts;
    const struct spin *spin = spin_around(examination->replay, call->call.call);
    const enum flaw flaw = spin ? NO_FLAW : flaw_of_call(examination, &call->call);
    struct booking booking = {flaw, call->call.call, part->scope,
                              call->call.count == 1 ? part->target : ID_NONE};
    if (spin) {
        book_spin(examination, call, spin);
    } else if (flaw) {
        book_operations(examination, flaw, call);
        book_own(examination, booking, call->own, true);
        if (flaw == FLAW_SHARED_COUNTER && is_computation_at(examination->trace, booking.call + 1))
            add(examination, flaw, FACET_TASKS, examination->trace->activity_of.at[booking.call + 1], 0, 1);
    } else if (part->step != WINDOW_OPERATION) {
        booking.flaw = FLAW_TINY_OPERATIONS;
        book_own(examination, booking, (tick)(tiny_share(&call->call) * (double)call->own), false);
    }
    follow_series(examination, call, !spin && !flaw);
    book_waits(examination, call, flaw);
}

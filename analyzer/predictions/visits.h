/* The owned threads' own time, which is their time without waiting, and what the samples say that it was
 * spent on.
 *
 * Most segments have no sample, so a thread's visits to one activity share theirs. Visits of a similar length
 * form a group of their own if they have enough: the one step in ten that writes a checkpoint is not like the
 * others. */
#pragma once

#include "analyzer/graph/graph.h"
#include "analyzer/load/selection.h"

struct visit_group {
    uint32_t location, activity;
    uint64_t visits;
    tick ticks;
};

/* A share of a group's time, of which one sample tells, or none. A group's shares add up to 1. */
struct portion {
    uint32_t group;
    uint32_t node, callee; /* of the sample; else ROOT_NODE and NO_TEXT */
    uint32_t reason;
    double share;
};

/* A group's time in one of the equal periods of the run. A visit counts for that in which it begins. */
struct period_ticks {
    uint32_t group, period;
    tick ticks;
};

enum { NO_GROUP = 0 };

struct visits {
    const struct graph *graph;
    const struct selection *selection;
    id_table group_of;                /* by segment; NO_GROUP outside the selected time */
    TABLE(struct visit_group) groups; /* by location; those of one activity are adjacent */
    TABLE(struct portion) portions;
    TABLE(uint64_t) own, waited; /* ticks by location, in every process */

    size_t periods;
    tick period_length;
    TABLE(struct period_ticks) by_period;
    TABLE(tick) waited_by_period; /* by owned location, then period */
};

/* Collective. */
void visits_make(struct visits *visits, const struct graph *graph, const struct selection *selection);
void visits_free(struct visits *visits);

/* Reads the selected time of segments that come in order. It is meant to be a local variable, which saves
 * each look-up the way through the graph and the trace. */
struct time_reader {
    const tick *times;
    const struct wait *wait, *end_wait; /* no further than the next segment's first */
    tick begin, end;
};

static inline struct time_reader time_reader_at(const struct visits *visits, size_t wait)
{
    const wait_table *waits = &visits->graph->waits;
    return (struct time_reader){visits->graph->trace->times.at, waits->count ? waits->at + wait : NULL,
                                waits->count ? waits->at + waits->count : NULL, visits->selection->begin,
                                visits->selection->end};
}

static inline tick selected_length(const struct time_reader *reader, uint32_t segment)
{
    return overlap(reader->times[segment], reader->times[segment + 1], reader->begin, reader->end);
}

static inline tick waited_in(struct time_reader *reader, uint32_t segment)
{
    while (reader->wait != reader->end_wait && reader->wait->segment < segment)
        reader->wait++;
    tick ticks = 0;
    for (const struct wait *wait = reader->wait; wait != reader->end_wait && wait->segment == segment; wait++)
        ticks += overlap(wait->from, wait->to, reader->begin, reader->end);
    return ticks;
}

static inline tick own_ticks(struct time_reader *reader, uint32_t segment)
{
    return selected_length(reader, segment) - waited_in(reader, segment);
}

/* Also for a segment without length. */
static inline bool is_selected(const struct time_reader *reader, uint32_t segment)
{
    return selected_length(reader, segment) ||
           (reader->times[segment] > reader->begin && reader->times[segment + 1] <= reader->end);
}

/* Spares a division for each of a thread's segments. All zeros is before the first. */
struct period_cursor {
    tick end;
    uint32_t period;
};

/* The times must come in order. */
static inline uint32_t period_from(const struct visits *visits, struct period_cursor *cursor, tick time)
{
    const struct selection *selection = visits->selection;
    if (time >= cursor->end) {
        cursor->period =
            (uint32_t)(overlap(0, time, selection->begin, selection->end) / visits->period_length);
        cursor->end = selection->begin + (cursor->period + 1) * visits->period_length;
    }
    return cursor->period;
}

/* The segment at whose beginning a thread's part in the run ends. */
static inline uint32_t last_of_run(const struct timeline *timeline)
{
    return timeline->finalize ? timeline->finalize : timeline->last;
}

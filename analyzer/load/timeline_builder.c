#include "analyzer/load/timeline_builder.h"

#include "analyzer/support/parallel.h"
#include "common/min_max.h"

/* Until it gets its name, a gap has an activity that is safe to count bytes on. */
enum { UNNAMED = UNRECORDED };

static inline uint32_t push_segment(struct timeline_builder *builder, tick time, uint32_t activity)
{
    struct trace *trace = builder->trace;
    const size_t segment = trace->times.count;
    TABLE_RESERVE(&trace->times, segment + 1);
    TABLE_RESERVE(&trace->activity_of, segment + 1);
    trace->times.at[segment] = time;
    trace->activity_of.at[segment] = activity;
    trace->times.count = trace->activity_of.count = segment + 1;
    return (uint32_t)segment;
}

static inline void open_gap(struct timeline_builder *builder, tick time, uint32_t previous)
{
    const uint32_t segment = push_segment(builder, time, UNNAMED);
    builder->unnamed = builder->paused ? 0 : segment;
    builder->previous = previous;
}

/* A flush is recorded before its end is reached, so the rest of its gap begins only now. */
static inline void end_flush(struct timeline_builder *builder, tick time)
{
    if (builder->flush_end && builder->flush_end <= time)
        push_segment(builder, builder->flush_end, UNNAMED);
    builder->flush_end = 0;
}

static inline void close_gap(struct timeline_builder *builder, tick time, uint32_t next)
{
    if (!builder->unnamed)
        return;
    end_flush(builder, time);
    const uint32_t activity =
        builder->enclosing == ROOT_FRAME && is_worker(builder->trace, builder->location)
            ? idle_activity(&builder->frames, next)
            : gap_activity(&builder->frames, builder->enclosing, builder->previous, next);
    const id_table *activity_of = &builder->trace->activity_of;
    for (uint32_t *of = activity_of->at + builder->unnamed, *end = activity_of->at + activity_of->count;
         of < end; of++)
        if (*of == UNNAMED)
            *of = activity;
    builder->unnamed = 0;
}

static void note_unbalanced(struct timeline_builder *builder)
{
    problem_add(&builder->trace->problems, PROBLEM_UNBALANCED_REGIONS, builder->rank);
}

void builder_begin(struct timeline_builder *builder, uint32_t location)
{
    *builder = (struct timeline_builder){.trace = builder->trace,
                                         .frames = builder->frames,
                                         .stack = builder->stack,
                                         .location = location,
                                         .rank = rank_of(builder->trace, location),
                                         .timeline.first = (uint32_t)builder->trace->times.count,
                                         .timeline.first_sample = builder->trace->samples.all.count};
    builder->stack.count = 0;
}

void builder_first_event(struct timeline_builder *builder, tick time)
{
    open_gap(builder, time, ROOT_FRAME);
}

static uint32_t main_location(const struct timeline_builder *builder)
{
    return builder->trace->definitions.ranks.at[builder->rank].first_location;
}

void builder_become_worker(struct timeline_builder *builder, bool of_main_thread)
{
    struct trace *trace = builder->trace;
    if (is_main_thread(trace, builder->location))
        return;
    trace->definitions.locations.at[builder->location].kind = LOCATION_WORKER;
    if (!of_main_thread || builder->unnamed != builder->timeline.first)
        return;
    const struct timeline *master = timeline_of(trace, main_location(builder));
    tick *start = &trace->times.at[builder->timeline.first];
    uint32_t segment = segment_at(trace, main_location(builder), *start, master->first);
    while (segment > master->first && segment - 1 != master->init &&
           trace->activity_of.at[segment - 1] > DAMAGED)
        segment--;
    if (trace->activity_of.at[segment] > DAMAGED)
        *start = earlier(*start, trace->times.at[segment]);
}

/* Where the main thread's recording ends, if it went on without a pause from `time`. */
static tick end_of_idleness(const struct timeline_builder *builder, tick time)
{
    const struct trace *trace = builder->trace;
    const struct timeline *master = timeline_of(trace, main_location(builder));
    uint32_t segment = segment_at(trace, main_location(builder), time, master->first);
    while (segment < (master->finalize ? master->finalize : master->last) &&
           trace->activity_of.at[segment] > DAMAGED)
        segment++;
    return later(time, trace->times.at[segment]);
}

void builder_spoil(struct timeline_builder *builder, uint32_t count)
{
    id_table *activity_of = &builder->trace->activity_of;
    for (size_t segment = activity_of->count; count-- && segment-- > builder->timeline.first;)
        activity_of->at[segment] = DAMAGED;
}

/* The call has another inside it, or has lost its Leave; only a Leave that comes later shows which. */
static void interrupt_call(struct timeline_builder *builder)
{
    if (builder->role != ROLE_FINALIZE && builder->role != ROLE_INIT)
        builder->trace->activity_of.at[builder->call] = DAMAGED;
    builder->call = 0;
}

__attribute__((flatten)) bool builder_enter(struct timeline_builder *builder, tick time, uint32_t region,
                                            uint32_t context)
{
    const enum call_role role = builder->trace->definitions.regions.at[region].role;
    const uint32_t frame = frame_entered(
        &builder->frames, builder->enclosing == ROOT_FRAME ? builder->inherited : builder->enclosing, context,
        region);
    const struct frame *entered = &builder->frames.all.at[frame];
    if (entered->depth > DEEPEST_CALL_PATH || builder->stack.count >= DEEPEST_CALL_PATH)
        return fail_later("calls on rank %u nest deeper than Tarry's limit of %d", builder->rank,
                          DEEPEST_CALL_PATH);

    struct open_region open = {.region = region, .frame = builder->enclosing, .own_frame = frame};
    /* What MPI or a device's runtime asks of a device is part of its own call. */
    if (role != ROLE_USER && !(role >= ROLE_DEVICE && builder->call)) {
        if (builder->call)
            interrupt_call(builder);
        close_gap(builder, time, frame);
        open.call = builder->call = push_segment(builder, time, entered->activity);
        builder->role = role;
        if (role == ROLE_INIT && !builder->timeline.init)
            builder->timeline.init = open.call;
        if (role == ROLE_FINALIZE && !builder->timeline.finalize)
            builder->timeline.finalize = open.call;
    } else if (!builder->call) {
        builder->trace->activities.counts.at[entered->activity].entries++;
        close_gap(builder, time, frame);
        builder->enclosing = frame;
        open_gap(builder, time, ROOT_FRAME);
    }
    TABLE_PUSH(&builder->stack, open);
    return true;
}

/* A folded run of polls becomes the time inside them, and then the computation between them. */
static void unfold_polls(struct timeline_builder *builder, const struct event *event, uint32_t frame)
{
    struct trace *trace = builder->trace;
    const tick span = event->time - trace->times.at[builder->call];
    const tick ticks = event_has(event, ATTRIBUTE_POLL_TICKS)
                           ? min_u64(event->attributes[ATTRIBUTE_POLL_TICKS], span)
                           : span;
    struct activity_counts *counts = &trace->activities.counts.at[trace->activity_of.at[builder->call]];
    counts->polls += event->attributes[ATTRIBUTE_POLLS];
    counts->poll_runs++;
    counts->poll_ticks += ticks;
    TABLE_PUSH(
        &trace->traffic.poll_runs,
        (struct poll_run){builder->call, (uint32_t)min_u64(event->attributes[ATTRIBUTE_POLLS], UINT32_MAX)});
    if (ticks < span)
        push_segment(builder, event->time - span + ticks,
                     gap_activity(&builder->frames, builder->enclosing, frame, frame));
}

/* EZTrace leaves the region around the whole program inside this one. */
static bool overlaps_by_design(const struct timeline_builder *builder, uint32_t region)
{
    const struct definitions *definitions = &builder->trace->definitions;
    return strcmp(text_of(definitions, definitions->regions.at[region].name), "EZTrace finalize") == 0;
}

/* Drops regions that lost their Leave, down to `region`. False when that one is not open. */
static bool unwind_to(struct timeline_builder *builder, uint32_t region)
{
    size_t depth = builder->stack.count;
    while (depth && builder->stack.at[depth - 1].region != region)
        depth--;
    /* A pause may hide either end of a region. */
    if (!builder->was_paused && !overlaps_by_design(builder, region) &&
        !(depth && depth + 1 == builder->stack.count &&
          overlaps_by_design(builder, TABLE_LAST(&builder->stack)->region)))
        note_unbalanced(builder);
    for (; depth && builder->stack.count > depth; builder->stack.count--)
        if (builder->call && TABLE_LAST(&builder->stack)->call == builder->call)
            interrupt_call(builder);
    return depth > 0;
}

__attribute__((flatten)) void builder_leave(struct timeline_builder *builder, const struct event *event,
                                            uint32_t region)
{
    if ((!builder->stack.count || TABLE_LAST(&builder->stack)->region != region) &&
        !unwind_to(builder, region))
        return;
    const struct open_region open = builder->stack.at[--builder->stack.count];
    if (builder->call && open.call != builder->call)
        return;
    if (builder->call && event_has(event, ATTRIBUTE_POLLS))
        unfold_polls(builder, event, open.own_frame);
    if (builder->call && event_has(event, ATTRIBUTE_UNFINISHED))
        builder->timeline.unfinished = builder->call;
    if (open.call && !builder->call &&
        !(builder->trace->problems.of_rank.at[builder->rank] >> PROBLEM_TIME_BACKWARDS & 1))
        builder->trace->activity_of.at[open.call] = builder->frames.all.at[open.own_frame].activity;
    close_gap(builder, event->time, ROOT_FRAME);
    builder->call = 0;
    builder->role = ROLE_USER;
    builder->enclosing = open.frame;
    open_gap(builder, event->time, open.own_frame);
}

void builder_flush(struct timeline_builder *builder, tick begin, tick end)
{
    if (!builder->unnamed || end <= begin)
        return;
    end_flush(builder, begin);
    push_segment(builder, begin, RECORDER_FLUSH);
    builder->flush_end = end;
}

void builder_reach(struct timeline_builder *builder, tick time)
{
    if (builder->flush_end <= time)
        end_flush(builder, time);
}

void builder_add_segment(struct timeline_builder *builder, tick time, uint32_t activity)
{
    builder->unnamed = 0;
    push_segment(builder, time, activity);
}

void builder_pause(struct timeline_builder *builder, tick time, bool paused)
{
    if (builder->paused == paused)
        return;
    builder->paused = paused;
    builder->was_paused = true;
    if (builder->call)
        return;
    close_gap(builder, time, ROOT_FRAME);
    open_gap(builder, time, ROOT_FRAME);
}

void builder_end(struct timeline_builder *builder, tick time, bool whole)
{
    /* Recorders commonly stop inside main or MPI_Finalize; anywhere else, a Leave was lost. */
    bool lost_leave = builder->stack.count && !builder->timeline.finalize;
    TABLE_EACH (open, &builder->stack)
        lost_leave |= open->call && open->call != builder->timeline.finalize;
    if (whole && lost_leave && !builder->was_paused)
        note_unbalanced(builder);
    if (builder->call)
        interrupt_call(builder);
    if (is_worker(builder->trace, builder->location) && whole && !builder->paused && !builder->stack.count)
        time = end_of_idleness(builder, time);
    close_gap(builder, time, ROOT_FRAME);
    builder->timeline.last = push_segment(builder, time, UNRECORDED);
    builder->timeline.end_sample = builder->trace->samples.all.count;
    TABLE_PUSH(&builder->trace->timelines, builder->timeline);
}

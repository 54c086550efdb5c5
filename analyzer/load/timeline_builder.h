/* Turns one thread's Enter and Leave records into segments, whatever state they are in. */
#pragma once

#include "analyzer/load/frames.h"
#include "analyzer/load/trace.h"

#include <string.h>

struct open_region {
    uint32_t region;
    uint32_t frame; /* the enclosing one, for what is entered inside it */
    uint32_t own_frame;
    uint32_t call; /* its segment, if it is a call of MPI or another runtime */
};

struct timeline_builder {
    struct trace *trace;
    struct frames frames;
    TABLE(struct open_region) stack;

    uint32_t location, rank;
    struct timeline timeline;
    uint32_t enclosing; /* the frame of the innermost open user region */
    uint32_t inherited; /* stands in for it outside all regions: where a worker's inner team was forked */
    uint32_t previous;  /* the frame that was left last, if nothing was entered since */
    uint32_t call;      /* the open call, or 0 */
    enum call_role role;
    uint32_t unnamed; /* the first segment of the open gap, whose name depends on what comes next */
    tick flush_end;   /* of a flush that is the last segment, or 0 */
    bool paused, was_paused;
};

void builder_begin(struct timeline_builder *builder, uint32_t location);
/* False, after fail_later, beyond the limit on depth. */
bool builder_enter(struct timeline_builder *builder, tick time, uint32_t region, uint32_t context);
void builder_leave(struct timeline_builder *builder, const struct event *event, uint32_t region);
void builder_flush(struct timeline_builder *builder, tick begin, tick end);
/* Makes the last segment the one that `time` falls in, even just after a flush. */
void builder_reach(struct timeline_builder *builder, tick time);
void builder_pause(struct timeline_builder *builder, tick time, bool paused);
/* Adds a segment of a profile or a stream, in place of the open gap. */
void builder_add_segment(struct timeline_builder *builder, tick time, uint32_t activity);
/* Opens the timeline at the thread's first event. */
void builder_first_event(struct timeline_builder *builder, tick time);
/* Before a worker's Enter of a team. If that descends from the main thread, its idleness began with that
 * thread. */
void builder_become_worker(struct timeline_builder *builder, bool of_main_thread);
/* Marks the last `count` segments as damaged. */
void builder_spoil(struct timeline_builder *builder, uint32_t count);
/* `whole` is false when the events ended early. */
void builder_end(struct timeline_builder *builder, tick time, bool whole);

/* What a record belongs to: the open call, or else the current segment. */
static inline uint32_t builder_segment(const struct timeline_builder *builder)
{
    return builder->call ? builder->call : (uint32_t)builder->trace->times.count - 1;
}

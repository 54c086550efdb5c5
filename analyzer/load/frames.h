/* The call tree with a source line on every edge, which is needed only while events are read: to merge
 * instrumented regions with unwound call paths, and to name the computation between two calls. */
#pragma once

#include "analyzer/load/activities.h"
#include "analyzer/source/definitions.h"

enum { ROOT_FRAME = 0, RECENT_ENTRIES = 1024 };

struct frame {
    uint32_t parent, depth;
    uint32_t path;
    struct source_line source; /* where the parent calls it */
    uint32_t activity;         /* ID_NONE for a frame that was only seen in unwound paths */
    bool unwound;              /* entered with a call path */
    /* Programs repeat themselves, so what followed this frame last time saves most look-ups. */
    uint32_t next_frame, next_gap;
};

struct recent_entry {
    uint32_t enclosing, context, region, frame;
};

struct frames {
    const struct definitions *definitions;
    struct activities *activities;
    TABLE(struct frame) all;
    struct string_table ids;     /* by parent, name and source */
    struct string_table entries; /* by enclosing frame, context and region, to `entered` */
    id_table entered;
    TABLE(struct recent_entry) recent; /* a cache of those */
    struct id_map gaps;
    id_table chain;
};

void frames_start(struct frames *frames, const struct definitions *definitions,
                  struct activities *activities);
void frames_free(struct frames *frames);

/* For the two functions below. */
uint32_t find_frame(struct frames *frames, uint32_t enclosing, uint32_t context, uint32_t region);
uint32_t find_gap(struct frames *frames, uint32_t previous, uint32_t next);

/* The frame of `region`, entered inside the open region `enclosing` from `context`, which may be ID_NONE. */
static inline uint32_t frame_entered(struct frames *frames, uint32_t enclosing, uint32_t context,
                                     uint32_t region)
{
    struct recent_entry *recent =
        &frames->recent.at[(enclosing * 331 + context * 29 + region) % RECENT_ENTRIES];
    if (!recent->frame || recent->region != region || recent->context != context ||
        recent->enclosing != enclosing)
        *recent =
            (struct recent_entry){enclosing, context, region, find_frame(frames, enclosing, context, region)};
    return recent->frame;
}

/* The activity of the time from leaving `previous` to entering `next`; either may be ROOT_FRAME, for none. */
static inline uint32_t gap_activity(struct frames *frames, uint32_t enclosing, uint32_t previous,
                                    uint32_t next)
{
    struct frame *from = &frames->all.at[previous];
    if (enclosing != ROOT_FRAME && !(from->unwound && frames->all.at[next].unwound))
        return frames->all.at[enclosing].activity;
    if (from->next_frame != next) {
        from->next_frame = next;
        from->next_gap = find_gap(frames, previous, next);
    }
    return from->next_gap;
}

/* A worker's time before it enters the team of the frame `next`, which may be ROOT_FRAME. */
uint32_t idle_activity(struct frames *frames, uint32_t next);

/* The activity of being in the function of `context`, at the innermost line of the program. */
uint32_t context_activity(struct frames *frames, uint32_t enclosing, uint32_t context);

/* A burst begins with a stretch whose call before it has no record. Left as an activity of its own, it would
 * be a cause in the wrong function, and a large one, since a moment tends to fall into a long stretch. So it
 * joins the stretch nearby that ends with the same call, and is nearest in length. */
#include "analyzer/survey/survey.h"
#include "common/min_max.h"

enum { NEARBY_SEGMENTS = 1024 };

static bool is_stretch(const struct trace *trace, uint32_t segment)
{
    return activity_at(trace, segment)->kind == ACTIVITY_BETWEEN;
}

static void name_stretch(struct trace *trace, const struct timeline *timeline, uint32_t own)
{
    uint32_t *activity_of = trace->activity_of.at;
    const tick length = length_of(trace, own);
    /* The one after MPI_Init comes only once. */
    const uint32_t first = (uint32_t)max_u64(own - min_u64(own, NEARBY_SEGMENTS),
                                             max_u64(timeline->first, timeline->init) + 2),
                   end = (uint32_t)min_u64((uint64_t)own + NEARBY_SEGMENTS, timeline->last);
    tick least = UINT64_MAX;
    for (uint32_t segment = first; segment < end; segment++) {
        if (activity_of[segment + 1] != activity_of[own + 1] || !is_stretch(trace, segment) ||
            !is_call(trace, segment - 1))
            continue;
        const tick apart =
            later(length_of(trace, segment), length) - earlier(length_of(trace, segment), length);
        if (apart < least) {
            least = apart;
            activity_of[own] = activity_of[segment];
        }
    }
}

void name_first_stretches(struct trace *trace)
{
    TABLE_EACH (timeline, &trace->timelines)
        for (uint32_t segment = timeline->first + 1; segment < timeline->last; segment++)
            if (is_stretch(trace, segment) && trace->activity_of.at[segment - 1] == UNRECORDED &&
                length_of(trace, segment))
                name_stretch(trace, timeline, segment);
}

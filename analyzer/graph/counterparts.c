#include "analyzer/graph/counterparts.h"

#include "analyzer/support/sort.h"

static uint64_t longest_first(const void *lone, const void *context)
{
    (void)context;
    return ~((const struct lone_activity *)lone)->ticks;
}

/* The nearest in length is best, of those that are at least half as long; and otherwise the longest. */
static uint64_t distance(tick late, tick waiter)
{
    return late < waiter / 2 ? ~late : later(late, waiter) - earlier(late, waiter);
}

void find_counterparts(struct counterparts *lone, const struct trace *trace)
{
    const struct activity *activities = trace->activities.all.at;
    if (lone->waiter.count > 1) {
        SORT(lone->waiter.at, lone->waiter.count, leading_u32, NULL);
        SORT(lone->waiter.at, lone->waiter.count, longest_first, NULL);
    }
    TABLE_EACH (waiter, &lone->waiter) {
        struct lone_activity *best = NULL;
        uint64_t least = UINT64_MAX;
        TABLE_EACH (late, &lone->late) {
            const uint64_t apart = distance(late->ticks, waiter->ticks);
            if (late->counterpart == ID_NONE &&
                activities[late->activity].path == activities[waiter->activity].path &&
                (!best || apart < least || (apart == least && late->activity < best->activity))) {
                best = late;
                least = apart;
            }
        }
        if (best) {
            best->counterpart = waiter->activity;
            waiter->counterpart = best->activity;
        }
    }
}

uint32_t counterpart_of(const lone_table *side, uint32_t activity)
{
    TABLE_EACH (lone, side)
        if (lone->activity == activity && lone->counterpart != ID_NONE)
            return lone->counterpart;
    return activity;
}

void counterparts_free(struct counterparts *lone)
{
    TABLE_FREE(&lone->late);
    TABLE_FREE(&lone->waiter);
}

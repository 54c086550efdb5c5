/* What the samples say that the delays were made of. docs/sampling.md has the method.
 *
 * A delay's cost is shared among the ticks that the late thread spent more than the waiting one. So each
 * sample of the late thread in those activities counts for that much per tick, and each of the waiting thread
 * against it. Summed by function and reason, what both did alike cancels. All is on the root, and in ticks of
 * waiting unless named otherwise. */
#pragma once

#include "analyzer/graph/periods.h"
#include "analyzer/support/sparse_sums.h"

enum side { LATE, WAITER, SIDES };

/* The weighted samples of both sides. */
struct sides {
    double late, waiter;
};

static inline double excess_of(struct sides sides)
{
    return sides.late - sides.waiter;
}

/* How fast the cores were under some samples. */
struct core_probes {
    double probed[SIDES]; /* the weights of those with a probe */
    double sums[SIDES];   /* of weight times probe */
};

/* The late side's mean probe as a multiple of the other's, or 0 unless most of both sides has one. */
static inline double core_ratio(const struct core_probes *probes, struct sides all)
{
    if (probes->probed[LATE] <= all.late / 2 || probes->probed[WAITER] <= all.waiter / 2 ||
        probes->sums[LATE] <= 0 || probes->sums[WAITER] <= 0)
        return 0;
    return probes->sums[LATE] / probes->probed[LATE] / (probes->sums[WAITER] / probes->probed[WAITER]);
}

/* One reason in one function, or in NO_FUNCTION for the rest of that reason. */
struct excess_entry {
    enum reason reason;
    uint32_t function;
    double ticks; /* the cost that it explains */
    struct sides sides, other_work;
    struct core_probes cores;
    double late_ticks;    /* the late threads' own time in it, in the stretches that delayed others */
    uint64_t samples;     /* of that time */
    double concentration; /* the largest share of it that lies in one half of the run */
    unsigned flags;       /* those that most of it had */
    uint32_t context;     /* its frame at the line with the most excess, or ID_NONE */
    uint32_t subject;     /* the samples' main one, or NO_TEXT */
    TABLE(double) by_rank;
    double by_period[COURSE_PERIODS]; /* shares of it */
};

/* An entry's part in an activity's cost. */
struct excess_share {
    uint32_t activity, entry;
    double ticks;
};

/* The samples in the stretches of an activity that delayed others. */
struct activity_evidence {
    struct sides work;
    struct core_probes cores;
    uint64_t samples[SIDES];
};

struct excess {
    TABLE(struct excess_entry) entries;
    TABLE(struct excess_share) shares;        /* by activity */
    TABLE(struct activity_evidence) evidence; /* by activity; empty without samples */
    TABLE(double) caused; /* by node: the part of the entries that lies in it, without its children */
};

void excess_free(struct excess *excess);

/* Shares some work evenly among the threads that visit its activities, the *members*. A rank with another
 * role takes a part too, as far as it has less to do than they have, at the calls in which it waited. */
#include "analyzer/predictions/effects.h"
#include "analyzer/support/parallel.h"

#include <math.h>

#define LEAST_FOR_MEMBER 0.1 /* of a thread's mean: the work that the activities it visits must hold */

enum { BISECTIONS = 60 };

struct sharing {
    const struct visits *visits;
    const struct trace *trace;
    const double *pool;
    TABLE(uint64_t) of_activity, of_thread; /* ticks of the work, in every process */
    TABLE(uint64_t)
    reach; /* by location: the work of all in the activities that it visits; 0 unless a member */
    TABLE(uint64_t) visits_to; /* by activity, for the thread at hand */
    id_table helpers;          /* locations */
    double total, members;
    double other_work; /* a member's mean */
    double level;      /* what each member ends up with */
};

static double pooled(const struct sharing *sharing, size_t group)
{
    return sharing->pool[group] * (double)sharing->visits->groups.at[group].ticks;
}

/* Counts the visits of the thread whose groups begin at `first`, and returns where they end. */
static size_t count_visits(struct sharing *sharing, size_t first)
{
    const struct visit_group *groups = sharing->visits->groups.at;
    size_t end = first;
    for (; end < sharing->visits->groups.count && groups[end].location == groups[first].location; end++)
        sharing->visits_to.at[groups[end].activity] = 0;
    for (size_t i = first; i < end; i++)
        sharing->visits_to.at[groups[i].activity] += groups[i].visits;
    return end;
}

static void add_up(struct sharing *sharing)
{
    const struct visit_group *groups = sharing->visits->groups.at;
    const size_t count = sharing->visits->groups.count;
    for (size_t i = NO_GROUP + 1; i < count; i++) {
        sharing->of_activity.at[groups[i].activity] += (uint64_t)llround(pooled(sharing, i));
        sharing->of_thread.at[groups[i].location] += (uint64_t)llround(pooled(sharing, i));
    }
    all_reduce(REDUCE_SUM, sharing->of_activity.at, sharing->of_activity.count);
    all_reduce(REDUCE_SUM, sharing->of_thread.at, sharing->of_thread.count);
    for (size_t i = NO_GROUP + 1; i < count; i++)
        if (i == NO_GROUP + 1 || groups[i].location != groups[i - 1].location ||
            groups[i].activity != groups[i - 1].activity)
            sharing->reach.at[groups[i].location] += sharing->of_activity.at[groups[i].activity];
    all_reduce(REDUCE_SUM, sharing->reach.at, sharing->reach.count);
}

static void choose_members(struct sharing *sharing)
{
    double all = 0;
    TABLE_EACH (ticks, &sharing->of_thread)
        all += (double)*ticks;
    for (size_t location = 0; location < sharing->reach.count; location++) {
        if ((double)sharing->reach.at[location] <= LEAST_FOR_MEMBER * all / (double)sharing->reach.count) {
            sharing->reach.at[location] = 0;
            continue;
        }
        sharing->members++;
        sharing->total += (double)sharing->of_thread.at[location];
        sharing->other_work +=
            (double)sharing->visits->own.at[location] - (double)sharing->of_thread.at[location];
    }
    sharing->other_work /= fmax(sharing->members, 1);
}

/* Only computation can be handed over. */
static void choose_helpers(struct sharing *sharing)
{
    double computation = 0;
    for (size_t id = 0; id < sharing->of_activity.count; id++)
        computation +=
            computes(&sharing->trace->activities.all.at[id]) ? (double)sharing->of_activity.at[id] : 0;
    TABLE_EACH (rank, &sharing->trace->definitions.ranks) {
        bool has_member = false;
        for (uint32_t location = rank->first_location; location < rank->end_location; location++)
            has_member |= sharing->reach.at[location] > 0;
        if (!has_member && computation > sharing->total / 2 &&
            sharing->visits->waited.at[rank->first_location])
            TABLE_PUSH(&sharing->helpers, rank->first_location);
    }
}

static double taken_by(const struct sharing *sharing, size_t location, double level)
{
    return fmin(fmax(level + sharing->other_work - (double)sharing->visits->own.at[location], 0), level);
}

static void find_level(struct sharing *sharing)
{
    double low = 0, high = sharing->total / fmax(sharing->members, 1);
    for (int i = 0; i < BISECTIONS; i++) {
        const double level = (low + high) / 2;
        double placed = level * sharing->members;
        TABLE_EACH (location, &sharing->helpers)
            placed += taken_by(sharing, *location, level);
        *(placed < sharing->total ? &low : &high) = level;
    }
    sharing->level = high;
}

/* What a thread gains goes to its activities by their shares of the work, and evenly to their visits. */
static void change_thread(struct sharing *sharing, struct effects *effects, size_t first, size_t end,
                          enum balancing balancing)
{
    const struct visit_group *groups = sharing->visits->groups.at;
    const uint32_t location = groups[first].location;
    const double own = (double)sharing->of_thread.at[location], reach = (double)sharing->reach.at[location];
    const double kept = reach <= 0                    ? 1
                        : balancing == BALANCE_VISITS ? 0
                        : own > sharing->level        ? sharing->level / own
                                                      : 1;
    for (size_t i = first; i < end; i++) {
        effects->of_group.at[i].factor += sharing->pool[i] * kept;
        if (reach > 0 && groups[i].visits)
            effects->of_group.at[i].added += (sharing->level - kept * own) *
                                             ((double)sharing->of_activity.at[groups[i].activity] / reach) /
                                             (double)sharing->visits_to.at[groups[i].activity];
    }
}

void balance(struct effects *effects, const struct visits *visits, const double *pool,
             enum balancing balancing)
{
    const struct trace *trace = visits->graph->trace;
    struct sharing sharing = {.visits = visits, .trace = trace, .pool = pool};
    TABLE_ZEROS(&sharing.of_activity, trace->activities.all.count);
    TABLE_ZEROS(&sharing.visits_to, trace->activities.all.count);
    TABLE_ZEROS(&sharing.of_thread, visits->own.count);
    TABLE_ZEROS(&sharing.reach, visits->own.count);
    add_up(&sharing);
    choose_members(&sharing);
    choose_helpers(&sharing);
    find_level(&sharing);
    effects->balanced += sharing.level;
    for (size_t first = NO_GROUP + 1, end; first < visits->groups.count; first = end) {
        end = count_visits(&sharing, first);
        change_thread(&sharing, effects, first, end, balancing);
    }
    TABLE_EACH (location, &sharing.helpers)
        for (size_t period = 0; is_owned(trace, *location) && period < visits->periods; period++)
            effects->handovers.at[(*location - trace->first_location) * visits->periods + period]
                .per_waited +=
                taken_by(&sharing, *location, sharing.level) / (double)visits->waited.at[*location];
    TABLE_FREE(&sharing.of_activity);
    TABLE_FREE(&sharing.visits_to);
    TABLE_FREE(&sharing.of_thread);
    TABLE_FREE(&sharing.reach);
    TABLE_FREE(&sharing.helpers);
}

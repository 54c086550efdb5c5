/* Balances as a program does that moves its work now and then. It needs no activity in common, which ranks
 * lack when their share of a domain decides which calls they make. */
#include "analyzer/predictions/effects.h"
#include "analyzer/support/parallel.h"

#include <math.h>

/* By period. Sums are whole ticks, so that they do not depend on the number of processes. */
enum { WORK, THREADS, OFFERED, WANTED, SUMS };

struct handing {
    const struct visits *visits;
    TABLE(double) work;   /* by owned location, then period */
    TABLE(uint64_t) sums; /* by kind, then period */
};

static uint64_t *sum_of(const struct handing *handing, size_t kind, size_t place)
{
    return &handing->sums.at[kind * handing->visits->periods + place % handing->visits->periods];
}

static bool takes_part(const struct handing *handing, size_t place)
{
    const struct trace *trace = handing->visits->graph->trace;
    return handing->work.at[place] > 0 ||
           is_main_thread(trace, trace->first_location + (uint32_t)(place / handing->visits->periods));
}

/* Ticks beyond the mean; or, as a negative number, those that the thread lacks and has waited for. */
static double surplus(const struct handing *handing, size_t place)
{
    if (!takes_part(handing, place))
        return 0;
    const double mean = (double)*sum_of(handing, WORK, place) / (double)*sum_of(handing, THREADS, place);
    return trunc(fmax(handing->work.at[place] - mean, -(double)handing->visits->waited_by_period.at[place]));
}

void hand_over(struct effects *effects, const struct visits *visits, const double *pool)
{
    const size_t periods = visits->periods;
    struct handing handing = {.visits = visits};
    TABLE_ZEROS(&handing.work, effects->handovers.count);
    TABLE_ZEROS(&handing.sums, SUMS * periods);
    TABLE_EACH (each, &visits->by_period)
        handing.work
            .at[(visits->groups.at[each->group].location - visits->graph->trace->first_location) * periods +
                each->period] += pool[each->group] * (double)each->ticks;
    for (size_t place = 0; place < handing.work.count; place++) {
        *sum_of(&handing, WORK, place) += (uint64_t)handing.work.at[place];
        *sum_of(&handing, THREADS, place) += takes_part(&handing, place);
    }
    all_reduce(REDUCE_SUM, sum_of(&handing, WORK, 0), 2 * periods);
    for (size_t place = 0; place < handing.work.count; place++)
        *sum_of(&handing, surplus(&handing, place) > 0 ? OFFERED : WANTED, place) +=
            (uint64_t)fabs(surplus(&handing, place));
    all_reduce(REDUCE_SUM, sum_of(&handing, OFFERED, 0), 2 * periods);

    for (size_t place = 0; place < handing.work.count; place++) {
        const double offered = (double)*sum_of(&handing, OFFERED, place),
                     wanted = (double)*sum_of(&handing, WANTED, place);
        const double ticks = surplus(&handing, place), moved = fmin(offered, wanted);
        if (ticks > 0)
            effects->handovers.at[place].given = ticks * moved / offered / handing.work.at[place];
        else if (ticks < 0)
            effects->handovers.at[place].per_waited =
                -ticks * moved / wanted / (double)visits->waited_by_period.at[place];
    }
    for (size_t group = 0; group < visits->groups.count; group++) {
        effects->of_group.at[group].factor += pool[group];
        effects->of_group.at[group].movable = pool[group];
    }
    TABLE_FREE(&handing.work);
    TABLE_FREE(&handing.sums);
}

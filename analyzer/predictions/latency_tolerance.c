/* The run time is the longest of many paths, each a straight line in the latency, and so is convex. Between
 * two simulated points it lies below their chord, and above the lines through the neighbouring ones. */
#include "analyzer/predictions/simulation.h"
#include "analyzer/support/parallel.h"

#include <math.h>

#define FIRST_PROBE 0.004 /* of the run, if none of the busiest thread's latencies were hidden */
#define PROBE_STEP 4.0
#define CLOSE_ENOUGH 0.2 /* of the delay: what lies between the bounds */

enum {
    MOST_ROUNDS = 3,
    PROBES_PER_ROUND = 3,
    MOST_POINTS = 1 + LATENCY_PROBES + MOST_ROUNDS * TOLERANCES * PROBES_PER_ROUND
};

const double tolerated_slowdowns[TOLERANCES] = {0.01, 0.05};

/* Ticks, by rising latency. */
struct curve {
    struct point {
        double latency, delay;
    } at[MOST_POINTS];
    size_t count;
};

struct bounds {
    double low, high;
    double spread; /* the delay that the chord gains between them */
};

static double recorded_ticks(const struct run_model *model)
{
    return (double)(model->visits.selection->end - model->visits.selection->begin);
}

bool plan_latency_probes(const struct run_model *model, struct simulated_run *probes)
{
    const struct graph *graph = model->visits.graph;
    const struct trace *trace = graph->trace;
    const struct time_reader reader = time_reader_at(&model->visits, 0);
    uint64_t most = 0;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        uint64_t hops = 0;
        for (size_t i = round_trips_before(trace, timeline->first),
                    end = round_trips_before(trace, timeline->last);
             i < end; i++)
            hops += model->visits.group_of.at[trace->measures.round_trips.at[i]] != NO_GROUP ? 2 : 0;
        for (size_t i = span_of(graph, location)->first_link; i < span_of(graph, location)->end_link; i++)
            hops += graph->links.at[i].awaits && is_selected(&reader, graph->links.at[i].segment)
                        ? hops_of(trace, &graph->links.at[i])
                        : 0;
        most = max_u64(most, hops);
    }
    most = all_reduce_one(REDUCE_MAX, most);
    for (size_t i = 0; most && i < LATENCY_PROBES; i++)
        probes[i] = (struct simulated_run){.latency = FIRST_PROBE * pow(PROBE_STEP, (double)i) *
                                                      recorded_ticks(model) / (double)most};
    return most && recorded_ticks(model) > 0 && trace->definitions.ranks.count > 1;
}

static void add_points(struct curve *curve, const struct run_model *model, const struct simulated_run *runs,
                       size_t count)
{
    for (const struct simulated_run *run = runs; run < runs + count; run++) {
        size_t place = curve->count++;
        for (; curve->at[place - 1].latency > run->latency; place--)
            curve->at[place] = curve->at[place - 1];
        curve->at[place] = (struct point){run->latency, run->wall - recorded_ticks(model)};
    }
}

/* Where the line through a point and the next reaches the delay; infinity if there is no such line. */
static double crossing(const struct curve *curve, size_t first, double delay)
{
    const struct point *from = &curve->at[first], *to = from + 1;
    if (first + 1 >= curve->count || to->delay - from->delay < 1)
        return INFINITY;
    return from->latency + (delay - from->delay) * (to->latency - from->latency) / (to->delay - from->delay);
}

static struct bounds bounds_at(const struct curve *curve, double delay)
{
    size_t below = 0;
    while (below + 1 < curve->count && curve->at[below + 1].delay < delay)
        below++;
    const double from_left = below ? crossing(curve, below - 1, delay) : INFINITY;
    if (below + 1 == curve->count)
        return (struct bounds){curve->at[below].latency, from_left, INFINITY};
    const double high =
        fmin(fmin(from_left, crossing(curve, below + 1, delay)), curve->at[below + 1].latency);
    const double low = fmin(crossing(curve, below, delay), high);
    const struct point *from = &curve->at[below];
    return (struct bounds){low, high, (high - low) * (delay - from->delay) / fmax(low - from->latency, 1)};
}

void find_tolerances(struct run_model *model, const struct simulated_run *probes,
                     double tolerances[TOLERANCES])
{
    struct curve curve = {.count = 1};
    add_points(&curve, model, probes, LATENCY_PROBES);
    for (int round = 0;; round++) {
        struct simulated_run runs[TOLERANCES * PROBES_PER_ROUND];
        size_t count = 0;
        for (size_t i = 0; i < TOLERANCES; i++) {
            const double delay = tolerated_slowdowns[i] * recorded_ticks(model);
            const struct bounds bounds = bounds_at(&curve, delay);
            const bool is_close = bounds.spread <= CLOSE_ENOUGH * delay;
            tolerances[i] = is_close ? (bounds.low + bounds.high) / 2 : bounds.low;
            const double high = fmin(bounds.high, bounds.low * pow(PROBE_STEP, 2 * PROBES_PER_ROUND));
            for (size_t probe = 1; !is_close && probe <= PROBES_PER_ROUND; probe++)
                runs[count++] = (struct simulated_run){
                    .latency = bounds.low * pow(high / bounds.low, (double)probe / PROBES_PER_ROUND)};
        }
        if (!count || round == MOST_ROUNDS)
            return;
        simulate(model, runs, count);
        add_points(&curve, model, runs, count);
    }
}

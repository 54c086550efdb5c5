#include "analyzer/predictions/network.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "patterns/pattern.h"

#include <math.h>

#define SLOWEST_TRANSFER 4.0 /* times the usual: beyond that, a call stalled for some other reason */
#define LEAST_AWAITED 0.05   /* of all bytes: enough to fit to those that were waited for */

enum { BINS_PER_OCTAVE = 32, OCTAVES = 64, LOWEST_OCTAVE = -24 };

struct histogram {
    uint64_t weights[OCTAVES * BINS_PER_OCTAVE];
};

static void histogram_add(struct histogram *histogram, double value, uint64_t weight)
{
    const double bin = (log2(fmax(value, ldexp(1, LOWEST_OCTAVE))) - LOWEST_OCTAVE) * BINS_PER_OCTAVE;
    histogram->weights[(size_t)fmin(round(bin), OCTAVES * BINS_PER_OCTAVE - 1)] += weight;
}

/* Collective. 0 if the weights come to no more than `least`. */
static double median_of_all(struct histogram *histogram, double least)
{
    const size_t bins = sizeof histogram->weights / sizeof *histogram->weights;
    all_reduce(REDUCE_SUM, histogram->weights, bins);
    uint64_t all = 0, below = 0;
    for (size_t bin = 0; bin < bins; bin++)
        all += histogram->weights[bin];
    for (size_t bin = 0; bin < bins && (double)all > least; bin++)
        if ((below += histogram->weights[bin]) > all / 2)
            return bin ? exp2((double)bin / BINS_PER_OCTAVE + LOWEST_OCTAVE) : 0;
    return 0;
}

/* A receive that waited for its send holds the message's whole way. With a `latency`, this fits the time per
 * byte. */
static double fit_awaited(const struct visits *visits, const double *latency, double least)
{
    enum { SMALL_ONES = 4096 }; /* of a thread: more would only take time */
    const struct trace *trace = visits->graph->trace;
    struct histogram histogram = {0};
    size_t transfer = 0;
    TABLE_EACH (thread, &visits->graph->threads) {
        const size_t stride = latency ? 1 : (thread->end_wait - thread->first_wait) / SMALL_ONES | 1;
        for (size_t i = thread->first_wait; i < thread->end_wait; i += stride) {
            const struct wait *wait = &visits->graph->waits.at[i];
            if (wait->pattern != PATTERN_LATE_SENDER)
                continue;
            transfer = COUNT_BELOW_NEAR(trace->measures.transfers.at, trace->measures.transfers.count,
                                        wait->segment, leading_u32, transfer);
            const struct call_bytes bytes = bytes_of_call(trace, wait->segment, &transfer);
            const double ticks = (double)(trace->times.at[wait->segment + 1] - wait->to);
            if (!latency && bytes.most <= 0)
                histogram_add(&histogram, ticks, stride);
            else if (latency && bytes.received > 0)
                histogram_add(&histogram, (ticks - *latency) / bytes.received, (uint64_t)bytes.received);
        }
    }
    return median_of_all(&histogram, least);
}

struct network network_fit(const struct visits *visits)
{
    const struct trace *trace = visits->graph->trace;
    struct network network = {.latency = fit_awaited(visits, NULL, 0)};
    enum { TICKS, BYTES, SUMS };
    uint64_t sums[SUMS] = {0};
    struct time_reader reader = time_reader_at(visits, 0);
    size_t next = 0;
    TABLE_EACH (transfer, &trace->measures.transfers)
        if (visits->group_of.at[transfer->call] &&
            (transfer == trace->measures.transfers.at || transfer[-1].call != transfer->call)) {
            sums[TICKS] += own_ticks(&reader, transfer->call);
            sums[BYTES] += (uint64_t)bytes_of_call(trace, transfer->call, &next).most;
        }
    all_reduce(REDUCE_SUM, sums, SUMS);
    if (sums[BYTES])
        network.per_byte = fit_awaited(visits, &network.latency, LEAST_AWAITED * (double)sums[BYTES]);
    if (sums[BYTES] && network.per_byte <= 0)
        network.per_byte = (double)sums[TICKS] / (double)sums[BYTES];
    return network;
}

double byte_ticks(const struct network *network, struct call_bytes bytes, tick own)
{
    return fmin(fmax((double)own - network->latency, 0), SLOWEST_TRANSFER * network->per_byte * bytes.most);
}

size_t round_trips_before(const struct trace *trace, uint32_t segment)
{
    return COUNT_BELOW(trace->measures.round_trips.at, trace->measures.round_trips.count, segment,
                       leading_u32, NULL);
}

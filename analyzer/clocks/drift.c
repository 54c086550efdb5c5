/* Fits each host an offset that is linear between the middles of the run's stretches. Each pass bounds what
 * is left of the offsets in every stretch, and adds the shortest line through those bounds. */
#include "analyzer/clocks/corridor.h"
#include "analyzer/clocks/link_ends.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <math.h>

enum { MAX_STRETCHES = 256, MAX_PASSES = 8, MAX_PAIRS = 64, HOST_BITS = 24 };
#define SHORTEST_STRETCH_SECONDS 2.0
#define LATENCY_SECONDS 20e-6 /* the most that is assumed of a message, where nothing shows it */
#define FASTEST_DRIFT 1e-3    /* beyond this, the trace is at fault and not the clocks */
#define LONGEST_DELAY (INT64_C(1) << 46)

struct host_delay {
    uint64_t pair; /* the stretch, the sender's host and the receiver's */
    int64_t ticks;
};

/* Offsets by stretch, then by host. */
typedef TABLE(int64_t) offset_table;

struct estimate {
    struct trace *trace;
    struct stretches stretches;
    uint32_t hosts;
    bool open_end; /* no offset was measured at the end */
    id_table host_of_rank;
    end_table ends;
    offset_table offsets, lowest, highest;
    TABLE(uint64_t) slacks; /* by stretch */
    TABLE(int64_t) proven;  /* by host: how far its clock was shown to be off */

    struct exchange exchange;
    TABLE(struct host_delay) delays; /* the shortest of each pair, in this process's stretches */
    struct id_map delay_ids;
    uint64_t violation; /* the sum of the negative delays */
    struct corridor corridor;
};

static int64_t *row_of(const struct estimate *estimate, const offset_table *table, size_t stretch)
{
    return table->at + stretch * estimate->hosts;
}

static tick corrected(const struct estimate *estimate, uint32_t host, tick time)
{
    const struct stretches *stretches = &estimate->stretches;
    int64_t offset = estimate->offsets.at[host];
    if (stretches->count > 1) {
        const double place =
            (double)(time - earlier(time, stretches->begin)) / (double)stretches->length - 0.5;
        const size_t before = min_u64(place > 0 ? (size_t)place : 0, stretches->count - 2);
        const int64_t *knot = row_of(estimate, &estimate->offsets, before) + host;
        const double part = place < stretches->count ? place - (double)before : 2;
        offset = *knot + (int64_t)((double)(knot[estimate->hosts] - *knot) * part);
    }
    return offset < 0 && time < (tick)-offset ? 0 : time + (tick)offset;
}

static void take_delay(void *context, const void *record, void *answer)
{
    (void)answer;
    struct estimate *estimate = context;
    const struct host_delay *delay = record;
    const uint32_t id = id_map_get(&estimate->delay_ids, delay->pair);
    if (id == ID_NONE) {
        require_memory(id_map_put(&estimate->delay_ids, delay->pair, (uint32_t)estimate->delays.count));
        TABLE_PUSH(&estimate->delays, *delay);
    } else if (delay->ticks < estimate->delays.at[id].ticks) {
        estimate->delays.at[id] = *delay;
    }
}

static tick time_of(const struct estimate *estimate, const struct link_end *end)
{
    return corrected(estimate, end->host, end->time);
}

static void send_delay(struct estimate *estimate, const struct link_end *from, const struct link_end *to)
{
    const uint64_t stretch = stretch_of(&estimate->stretches, to->time);
    const struct host_delay delay = {(stretch << HOST_BITS | from->host) << HOST_BITS | to->host,
                                     (int64_t)(time_of(estimate, to) - time_of(estimate, from))};
    if (from->host == to->host || delay.ticks > LONGEST_DELAY || delay.ticks < -LONGEST_DELAY)
        return;
    estimate->violation += delay.ticks < 0 ? (uint64_t)-delay.ticks : 0;
    exchange_send(&estimate->exchange, (int)(stretch % (uint64_t)process_count()), &delay, sizeof delay);
}

/* Of a large collective, only the pairs with the first host, the last to come or the first to leave. */
static void send_delays_of_key(struct estimate *estimate, const struct link_end *signals,
                               const struct link_end *awaits, const struct link_end *end)
{
    const bool all_pairs = (awaits - signals) * (end - awaits) <= MAX_PAIRS;
    const struct link_end *last_in = signals;
    const struct link_end *first_out = awaits;
    for (const struct link_end *one = signals; !all_pairs && one < end; one++)
        if (one < awaits ? time_of(estimate, one) > time_of(estimate, last_in)
                         : time_of(estimate, one) < time_of(estimate, first_out))
            *(one < awaits ? &last_in : &first_out) = one;
    for (const struct link_end *from = signals; from < awaits; from++)
        if (all_pairs || from == signals || from == last_in) {
            for (const struct link_end *to = awaits; to < end; to++)
                send_delay(estimate, from, to);
        } else {
            send_delay(estimate, from, awaits);
            send_delay(estimate, from, first_out);
        }
}

static void measure_delays(struct estimate *estimate)
{
    estimate->delays.count = 0;
    estimate->violation = 0;
    estimate->exchange = (struct exchange){
        .record_size = sizeof(struct host_delay), .receive = take_delay, .context = estimate};
    exchange_open(&estimate->exchange);
    const struct link_end *all = estimate->ends.at;
    for (size_t first = 0, end = 0; first < estimate->ends.count; first = end) {
        size_t signals = 0;
        for (; end < estimate->ends.count && all[end].key == all[first].key; end++)
            signals += !all[end].awaits;
        send_delays_of_key(estimate, all + first, all + first + signals, all + end);
    }
    exchange_close(&estimate->exchange);
    id_map_free(&estimate->delay_ids);
    SORT(estimate->delays.at, estimate->delays.count, leading_u64, NULL);
    estimate->violation = all_reduce_one(REDUCE_SUM, estimate->violation);
}

static void load_corridor(struct estimate *estimate, uint64_t stretch)
{
    const uint32_t mask = (1U << HOST_BITS) - 1;
    const struct host_delay *all = estimate->delays.at;
    estimate->corridor.bounds.count = 0;
    estimate->corridor.slack = (int64_t)estimate->slacks.at[stretch];
    size_t i = COUNT_UP_TO(all, estimate->delays.count, stretch << HOST_BITS << HOST_BITS, leading_u64, NULL);
    for (; i < estimate->delays.count && all[i].pair >> HOST_BITS >> HOST_BITS == stretch; i++)
        TABLE_PUSH(&estimate->corridor.bounds,
                   (struct bound){all[i].pair >> HOST_BITS & mask, all[i].pair & mask, all[i].ticks});
}

/* Each process has filled its own stretches of a table of zeros. */
static void share(offset_table *table)
{
    all_reduce(REDUCE_SUM, (uint64_t *)table->at, table->count);
}

static void bound_offsets(struct estimate *estimate)
{
    measure_delays(estimate);
    TABLE_ZEROS(&estimate->lowest, estimate->offsets.count);
    TABLE_ZEROS(&estimate->highest, estimate->offsets.count);
    TABLE_ZEROS(&estimate->slacks, estimate->stretches.count);
    for (size_t stretch = (size_t)process_index(); stretch < estimate->stretches.count;
         stretch += (size_t)process_count()) {
        load_corridor(estimate, stretch);
        corridor_solve(&estimate->corridor, row_of(estimate, &estimate->lowest, stretch),
                       row_of(estimate, &estimate->highest, stretch));
        estimate->slacks.at[stretch] = (uint64_t)estimate->corridor.slack;
    }
    share(&estimate->lowest);
    share(&estimate->highest);
    all_reduce(REDUCE_SUM, estimate->slacks.at, estimate->slacks.count);
}

static int64_t larger(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

/* The line keeps a margin from its bounds, since messages take time; but none larger than the error that was
 * proven, so a host that may be right stays as it is. */
static void draw_host(struct estimate *estimate, uint32_t host, offset_table *steps)
{
    int64_t lowest[MAX_STRETCHES] = {0}, highest[MAX_STRETCHES] = {0}, values[MAX_STRETCHES];
    const size_t count = estimate->stretches.count;
    int64_t *proven = &estimate->proven.at[host];
    for (size_t i = 0; i < count; i++) {
        lowest[i] = row_of(estimate, &estimate->lowest, i)[host];
        highest[i] = row_of(estimate, &estimate->highest, i)[host];
        *proven = larger(*proven, larger(lowest[i], -highest[i]));
    }
    const tick latency = (tick)(LATENCY_SECONDS * (double)estimate->trace->definitions.ticks_per_second);
    for (size_t i = 0; i < count; i++) {
        const int64_t margin =
            (int64_t)min_u64(min_u64(latency, (tick)*proven), (tick)(highest[i] - lowest[i]) / 2);
        lowest[i] += margin;
        highest[i] -= margin;
    }
    thread_corridors(lowest, highest, count, estimate->open_end, values);
    for (size_t i = (size_t)process_index(); i < count; i += (size_t)process_count())
        row_of(estimate, steps, i)[host] = values[i];
}

static void find_steps(struct estimate *estimate, offset_table *steps)
{
    TABLE_ZEROS(steps, estimate->offsets.count);
    for (uint32_t host = 1; host < estimate->hosts; host++)
        draw_host(estimate, host, steps);
    for (size_t stretch = (size_t)process_index(); stretch < estimate->stretches.count;
         stretch += (size_t)process_count()) {
        load_corridor(estimate, stretch);
        corridor_reconcile(&estimate->corridor, row_of(estimate, steps, stretch));
    }
    share(steps);
}

static void take_steps(struct estimate *estimate, const offset_table *steps, int sign)
{
    for (size_t i = 0; i < steps->count; i++)
        estimate->offsets.at[i] += sign * steps->at[i];
    bound_offsets(estimate);
}

static bool is_plausible(const struct estimate *estimate)
{
    const int64_t *offsets = estimate->offsets.at;
    for (size_t i = estimate->hosts; i < estimate->offsets.count; i++)
        if (fabs((double)(offsets[i] - offsets[i - estimate->hosts])) >
            FASTEST_DRIFT * (double)estimate->stretches.length)
            return false;
    return true;
}

/* Offsets stay zero unless messages prove the clocks wrong, and drift explains most of that. */
static void fit_offsets(struct estimate *estimate)
{
    bound_offsets(estimate);
    const uint64_t at_first = estimate->violation;
    offset_table steps = {0};
    for (int pass = 0; pass < MAX_PASSES && estimate->violation; pass++) {
        const uint64_t before = estimate->violation;
        find_steps(estimate, &steps);
        take_steps(estimate, &steps, 1);
        if (estimate->violation >= before) {
            take_steps(estimate, &steps, -1);
            break;
        }
    }
    TABLE_FREE(&steps);
    if (estimate->violation > at_first / 2 || !is_plausible(estimate)) {
        memset(estimate->offsets.at, 0, estimate->offsets.count * sizeof(int64_t));
        bound_offsets(estimate);
    }
}

static void state_uncertainty(const struct estimate *estimate, struct drift *drift)
{
    tick worst[MAX_STRETCHES];
    size_t stretches = 0;
    size_t bounded = 0;
    for (size_t i = 0; i < estimate->stretches.count; i++) {
        int64_t widest = -1;
        for (uint32_t host = 1; host < estimate->hosts; host++) {
            const int64_t reach = larger(-row_of(estimate, &estimate->lowest, i)[host],
                                         row_of(estimate, &estimate->highest, i)[host]);
            bounded += reach < UNBOUNDED;
            widest = reach < UNBOUNDED ? larger(widest, reach) : widest;
        }
        if (widest >= 0)
            worst[stretches++] = (tick)widest + estimate->slacks.at[i];
    }
    SORT(worst, stretches, leading_u64, NULL);
    drift->uncertainty = stretches ? worst[stretches / 2] : 0;
    drift->worst_uncertainty = stretches ? worst[stretches - 1] : 0;
    drift->coverage = (double)bounded / estimate->stretches.count / (estimate->hosts - 1);
}

/* Returns the largest change. */
static tick apply_offsets(const struct estimate *estimate)
{
    struct trace *trace = estimate->trace;
    bool any = false;
    TABLE_EACH (offset, &estimate->offsets)
        any |= *offset != 0;
    tick largest = 0;
    for (uint32_t location = trace->first_location; any && location < trace->end_location; location++) {
        const struct timeline *timeline = timeline_of(trace, location);
        const uint32_t host = estimate->host_of_rank.at[rank_of(trace, location)];
        tick time = 0;
        for (uint32_t segment = timeline->first; segment <= timeline->last; segment++) {
            const tick recorded = trace->times.at[segment];
            trace->times.at[segment] = time = later(time, corrected(estimate, host, recorded));
            largest = max_u64(largest, max_u64(time, recorded) - min_u64(time, recorded));
        }
    }
    return all_reduce_one(REDUCE_MAX, largest);
}

static void plan(struct estimate *estimate)
{
    const struct trace *trace = estimate->trace;
    struct id_map ids = {0};
    TABLE_EACH (rank, &trace->definitions.ranks) {
        if (id_map_get(&ids, rank->host) == ID_NONE)
            require_memory(id_map_put(&ids, rank->host, estimate->hosts++));
        TABLE_PUSH(&estimate->host_of_rank, id_map_get(&ids, rank->host));
    }
    id_map_free(&ids);
    estimate->open_end = any_rank_is(trace, RANK_UNFINISHED | RANK_ENDS_PAUSED);

    const tick span = trace->wall_end - trace->wall_begin;
    const double count = seconds_of(trace, (double)span) / SHORTEST_STRETCH_SECONDS;
    estimate->stretches.count = (uint32_t)fmax(1, fmin(count, MAX_STRETCHES));
    estimate->stretches.begin = trace->wall_begin;
    estimate->stretches.length = span / estimate->stretches.count + 1;
    estimate->corridor.hosts = estimate->hosts;
    TABLE_ZEROS(&estimate->offsets, (size_t)estimate->stretches.count * estimate->hosts);
    TABLE_ZEROS(&estimate->proven, estimate->hosts);
}

void remove_drift(struct drift *drift, struct trace *trace, const link_table *links)
{
    struct estimate estimate = {.trace = trace};
    plan(&estimate);
    gather_link_ends(&estimate.ends, trace, links, estimate.host_of_rank.at, &estimate.stretches);
    fit_offsets(&estimate);
    drift->hosts = estimate.hosts;
    drift->largest = apply_offsets(&estimate);
    state_uncertainty(&estimate, drift);

    TABLE_FREE(&estimate.host_of_rank);
    TABLE_FREE(&estimate.ends);
    TABLE_FREE(&estimate.offsets);
    TABLE_FREE(&estimate.lowest);
    TABLE_FREE(&estimate.highest);
    TABLE_FREE(&estimate.slacks);
    TABLE_FREE(&estimate.proven);
    TABLE_FREE(&estimate.delays);
    corridor_free(&estimate.corridor);
}

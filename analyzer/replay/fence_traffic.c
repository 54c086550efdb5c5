/* Tells each fence what was aimed at its rank in the epoch that it closes. Where few pairs of a window's
 * ranks exchange data, it also links those pairs as post, start, complete and wait would. */
#include "analyzer/replay/epochs.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/sort.h"

#define SPARSE 0.75 /* of all pairs, in the epochs that have operations */

struct notice {
    struct fence_traffic traffic;
    uint64_t origin_key; /* of its closing fence in a sparse window; else 0 */
};

struct fencing {
    struct replay *replay;
    const struct trace *trace;
    TABLE(bool) is_sparse;    /* by scope */
    id_table partners;        /* beside the collectives: the signals that each awaits */
    TABLE(size_t) last_found; /* by owned rank, among its collectives */
};

static uint64_t instance_of(const void *record, const void *context)
{
    (void)context;
    const struct collective *collective = record;
    return id_pair(collective->scope, collective->number);
}

/* An owned rank's collective, or NULL. It mostly lies as far from the last one found as their numbers differ.
 */
static const struct collective *find_collective(struct fencing *fencing, uint32_t rank, uint32_t scope,
                                                uint32_t number)
{
    const struct trace *trace = fencing->trace;
    const size_t count = traffic_of(trace, rank + 1)->collectives - traffic_of(trace, rank)->collectives;
    if (!count)
        return NULL;
    const struct collective *all = &trace->traffic.collectives.at[traffic_of(trace, rank)->collectives];
    const uint64_t instance = id_pair(scope, number);
    size_t *last = &fencing->last_found.at[rank - trace->first_rank];
    size_t place = *last + number - all[*last].number;
    if (place >= count || instance_of(&all[place], NULL) != instance)
        place = COUNT_UP_TO(all, count, instance, instance_of, NULL) - 1;
    if (place >= count || instance_of(&all[place], NULL) != instance)
        return NULL;
    *last = place;
    return &all[place];
}

static bool is_fence(const struct trace *trace, const struct collective *collective)
{
    return collective && collective->kind == MATCH_FENCE && is_call(trace, collective->done);
}

static uint64_t partner_key(const struct trace *trace, uint32_t rank, const struct collective *fence)
{
    return link_key(LINK_PARTNERS, location_of(trace, rank, fence->done), fence->done);
}

/* The origin completes once the target has opened the epoch, and the target once the origin closes it. */
static void take_notice(void *context, const void *record, void *answer)
{
    struct fencing *fencing = context;
    struct replay *replay = fencing->replay;
    const struct trace *trace = fencing->trace;
    const struct notice *notice = record;
    const struct fence_traffic *traffic = &notice->traffic;
    const struct collective *closing =
        find_collective(fencing, traffic->target, traffic->scope, traffic->number);
    uint64_t target_key = 0;
    if (closing) {
        const size_t index = (size_t)(closing - trace->traffic.collectives.at);
        if (!replay->fence_loads.count)
            TABLE_ZEROS(&replay->fence_loads, trace->traffic.collectives.count);
        struct fence_load *load = &replay->fence_loads.at[index];
        load->last_operation = later(load->last_operation, traffic->last_operation);
        load->origins += traffic->origin != traffic->target;
        const struct collective *opening =
            notice->origin_key
                ? find_collective(fencing, traffic->target, traffic->scope, traffic->number - 1)
                : NULL;
        if (is_fence(trace, opening) && is_fence(trace, closing)) {
            TABLE_PUSH(&replay->links, signal_link(opening->done, notice->origin_key));
            fencing->partners.at[index]++;
            target_key = partner_key(trace, traffic->target, closing);
        }
    }
    memcpy(answer, &target_key, sizeof target_key);
}

static void link_to_target(void *context, const void *record, const void *answer)
{
    struct fencing *fencing = context;
    const struct fence_traffic *traffic = &((const struct notice *)record)->traffic;
    const uint64_t target_key = *(const uint64_t *)answer;
    if (!target_key)
        return;
    const struct collective *closing =
        find_collective(fencing, traffic->origin, traffic->scope, traffic->number);
    TABLE_PUSH(&fencing->replay->links, signal_link(closing->done, target_key));
    fencing->partners.at[closing - fencing->trace->traffic.collectives.at]++;
    sums_add(&fencing->replay->fence_partners, traffic->origin, traffic->target, 0, 1);
}

/* Of one window, and the last origin that used it. */
struct epoch_count {
    uint32_t origin, number, epochs;
};

/* Collective. A rank's epochs on one window come in order. */
static void find_sparse_windows(struct fencing *fencing, const struct epochs *epochs)
{
    const struct definitions *definitions = &fencing->trace->definitions;
    TABLE(uint64_t) pairs = {0}, most_epochs = {0};
    TABLE(struct epoch_count) last = {0};
    TABLE_ZEROS(&pairs, definitions->scopes.count);
    TABLE_ZEROS(&most_epochs, definitions->scopes.count);
    TABLE_ZEROS(&last, definitions->scopes.count);
    TABLE_EACH (traffic, &epochs->fence_traffic) {
        struct epoch_count *seen = &last.at[traffic->scope];
        seen->epochs = seen->origin == traffic->origin && seen->epochs
                           ? seen->epochs + (seen->number != traffic->number)
                           : 1;
        seen->origin = traffic->origin;
        seen->number = traffic->number;
        most_epochs.at[traffic->scope] = max_u64(most_epochs.at[traffic->scope], seen->epochs);
        pairs.at[traffic->scope] += traffic->origin != traffic->target;
    }
    all_reduce(REDUCE_SUM, pairs.at, pairs.count);
    all_reduce(REDUCE_MAX, most_epochs.at, most_epochs.count);
    for (uint32_t scope = 0; scope < pairs.count; scope++) {
        const double size = pairs.at[scope] ? scope_size(definitions, scope) : 0;
        TABLE_PUSH(&fencing->is_sparse,
                   !fencing->replay->order_only && size > 2 &&
                       (double)pairs.at[scope] <= SPARSE * (double)most_epochs.at[scope] * size * (size - 1));
    }
    TABLE_FREE(&pairs);
    TABLE_FREE(&most_epochs);
    TABLE_FREE(&last);
}

static void await_partners(struct fencing *fencing)
{
    const struct trace *trace = fencing->trace;
    struct replay *replay = fencing->replay;
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        for (size_t i = traffic_of(trace, rank)->collectives; i < traffic_of(trace, rank + 1)->collectives;
             i++) {
            const struct collective *fence = &trace->traffic.collectives.at[i];
            if (is_fence(trace, fence) && fencing->is_sparse.at[fence->scope])
                TABLE_PUSH(&replay->sparse_fences, fence->done);
            if (fencing->partners.at[i])
                TABLE_PUSH(&replay->links,
                           await_link(fence->done, partner_key(trace, rank, fence), fencing->partners.at[i]));
        }
    SORT(replay->sparse_fences.at, replay->sparse_fences.count, leading_u32, NULL);
}

void replay_fence_traffic(struct replay *replay, const struct epochs *epochs)
{
    const struct trace *trace = replay->trace;
    if (!all_reduce_one(REDUCE_MAX, epochs->fence_traffic.count))
        return;
    struct fencing fencing = {.replay = replay, .trace = trace};
    find_sparse_windows(&fencing, epochs);
    TABLE_ZEROS(&fencing.partners, trace->traffic.collectives.count);
    TABLE_ZEROS(&fencing.last_found, trace->end_rank - trace->first_rank);
    struct exchange exchange = {.record_size = sizeof(struct notice),
                                .answer_size = sizeof(uint64_t),
                                .receive = take_notice,
                                .take_answer = link_to_target,
                                .context = &fencing};
    exchange_open(&exchange);
    TABLE_EACH (traffic, &epochs->fence_traffic) {
        const struct collective *closing =
            fencing.is_sparse.at[traffic->scope] && traffic->origin != traffic->target
                ? find_collective(&fencing, traffic->origin, traffic->scope, traffic->number)
                : NULL;
        const struct notice notice = {
            *traffic, is_fence(trace, closing) ? partner_key(trace, traffic->origin, closing) : 0};
        exchange_send(&exchange, trace->owner_of_rank.at[traffic->target], &notice, sizeof notice);
    }
    exchange_close(&exchange);
    await_partners(&fencing);
    TABLE_FREE(&fencing.is_sparse);
    TABLE_FREE(&fencing.partners);
    TABLE_FREE(&fencing.last_found);
}

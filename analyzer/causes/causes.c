#include "analyzer/causes/search.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

static void book_costs(struct search *search)
{
    const struct graph *graph = search->graph;
    for (size_t i = 0; i < graph->waits.count; i++) {
        const struct wait *wait = &graph->waits.at[i];
        const struct delay *delay = &search->delays.at[i];
        const uint32_t rank = rank_of(graph->trace, wait->late_location);
        for (size_t at = delay->first_share; at < delay->first_share + delay->share_count; at++) {
            const struct share share = search->shares.at[at];
            const amount cost = fractional_ticks(delay->cost * share.fraction);
            sums_add(&search->found->costs, share.activity, rank, cost, 0);
            if (patterns[wait->pattern]->of_device)
                sums_add(&search->found->host_costs, share.activity, rank, cost, 0);
            if (wait->flaw)
                sums_add(&search->found->flaw_costs, share.activity, wait->flaw, cost, 0);
        }
    }
}

void causes_find(struct causes *causes, const struct graph *graph, const struct selection *selection,
                 const struct periods *periods, path_table *path)
{
    *causes = (struct causes){0};
    struct search *search = &(struct search){
        .graph = graph, .selection = selection, .periods = periods, .found = causes, .path = path};
    usage_start(&search->usage, graph);

    progress_phase("finding delays");
    TABLE_ZEROS(&search->own_direct, DIRECT_COLUMNS * graph->trace->activities.all.count);
    find_delays(search);
    for (size_t i = 0; i < search->own_direct.count; i++)
        if (search->own_direct.at[i])
            sums_add(&search->found->direct_costs, i / DIRECT_COLUMNS, i % DIRECT_COLUMNS,
                     search->own_direct.at[i], 0);
    TABLE_FREE(&search->own_direct);

    progress_phase("tracing waits back");
    trace_back(search);
    TABLE_FREE(&search->stretches);
    book_costs(search);
    sums_gather(&search->found->costs);
    find_excess(search);
    find_period_costs(search);
    TABLE_FREE(&search->shares);
    sums_gather(&search->found->direct_costs);
    sums_gather(&search->found->flaw_costs);
    sums_gather(&search->found->host_costs);
    sums_gather(&search->found->critical_path);
    sums_gather(&search->found->critical_ranks);
    TABLE_FREE(&search->delays);
    usage_free(&search->usage);
}

void causes_free(struct causes *causes)
{
    excess_free(&causes->excess);
    period_costs_free(&causes->by_period);
    sums_free(&causes->costs);
    sums_free(&causes->direct_costs);
    sums_free(&causes->flaw_costs);
    sums_free(&causes->host_costs);
    sums_free(&causes->critical_path);
    sums_free(&causes->critical_ranks);
}

#include "analyzer/causes/causes.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

void book_cost(struct causes *causes, const struct delay *delay, uint32_t location, double ticks)
{
    const uint32_t rank = rank_of(causes->replay->trace, location);
    for (size_t i = delay->first_share; i < delay->first_share + delay->share_count; i++)
        sums_add(&causes->costs, causes->shares.at[i].activity, rank,
                 fractional_ticks(ticks * causes->shares.at[i].fraction), 0);
}

static bool can_be_balanced(const struct causes *causes, uint64_t activity)
{
    const enum activity_kind kind = causes->replay->trace->activities.all.at[activity].kind;
    return kind == ACTIVITY_CALL || kind == ACTIVITY_REGION || kind == ACTIVITY_BETWEEN;
}

static void choose_predictions(struct causes *causes)
{
    amount costs[PREDICTIONS] = {0};
    for (size_t i = 0; i < PREDICTIONS; i++)
        causes->balanced[i] = ID_NONE;
    for (struct sums_row row = {0}; sums_next_row(&causes->costs, &row);)
        for (size_t place = PREDICTIONS;
             can_be_balanced(causes, row.row) && place && row.sum > costs[place - 1]; place--) {
            if (place < PREDICTIONS) {
                costs[place] = costs[place - 1];
                causes->balanced[place] = causes->balanced[place - 1];
            }
            costs[place - 1] = row.sum;
            causes->balanced[place - 1] = (uint32_t)row.row;
        }
    broadcast_from_root(causes->balanced, sizeof causes->balanced);
}

void causes_find(struct causes *causes, struct replay *replay)
{
    *causes = (struct causes){.replay = replay};
    progress_phase("adding up the profile");
    usage_start(&causes->usage, replay);
    profile_make(&causes->profile, replay);

    progress_phase("finding delays");
    TABLE_ZEROS(&causes->own_direct, DIRECT_COLUMNS * replay->trace->activities.all.count);
    find_delays(causes);
    for (size_t i = 0; i < causes->own_direct.count; i++)
        if (causes->own_direct.at[i])
            sums_add(&causes->direct_costs, i / DIRECT_COLUMNS, i % DIRECT_COLUMNS, causes->own_direct.at[i],
                     0);
    TABLE_FREE(&causes->own_direct);

    progress_phase("tracing waits back");
    trace_back(causes);
    TABLE_FREE(&causes->shares);
    sums_gather(&causes->costs);
    sums_gather(&causes->direct_costs);
    sums_gather(&causes->critical_path);
    sums_gather(&causes->critical_ranks);

    progress_phase("predicting gains");
    choose_predictions(causes);
    replay_ideally(causes);
    usage_free(&causes->usage);
    TABLE_FREE(&replay->links);
}

void causes_free(struct causes *causes)
{
    profile_free(&causes->profile);
    sums_free(&causes->costs);
    sums_free(&causes->direct_costs);
    sums_free(&causes->critical_path);
    sums_free(&causes->critical_ranks);
}

#include "analyzer/predictions/predictions.h"
#include "analyzer/support/parallel.h"

enum { BALANCED_CAUSES = 3 };

static bool can_be_balanced(const struct trace *trace, uint64_t activity)
{
    const enum activity_kind kind = trace->activities.all.at[activity].kind;
    return kind == ACTIVITY_CALL || kind == ACTIVITY_REGION || kind == ACTIVITY_BETWEEN;
}

void choose_scenarios(prediction_table *predictions, const struct trace *trace, const struct causes *causes)
{
    struct {
        amount cost;
        uint32_t activity;
    } costliest[BALANCED_CAUSES + 1] = {0};
    for (struct sums_row row = {0}; sums_next_row(&causes->costs, &row);)
        for (size_t place = BALANCED_CAUSES;
             can_be_balanced(trace, row.row) && place && row.sum > costliest[place - 1].cost; place--) {
            costliest[place] = costliest[place - 1];
            costliest[place - 1].cost = row.sum;
            costliest[place - 1].activity = (uint32_t)row.row;
        }
    broadcast_from_root(costliest, sizeof costliest);

    TABLE_PUSH(predictions, (struct prediction){{.balanced = ID_NONE, .ideal_network = true}, 0});
    for (size_t i = 0; i < BALANCED_CAUSES && costliest[i].cost; i++)
        TABLE_PUSH(predictions, (struct prediction){{.balanced = costliest[i].activity}, 0});
}

const struct prediction *prediction_for(const prediction_table *predictions, struct scenario scenario)
{
    TABLE_EACH (prediction, predictions)
        if (prediction->scenario.balanced == scenario.balanced &&
            prediction->scenario.ideal_network == scenario.ideal_network)
            return prediction;
    return NULL;
}

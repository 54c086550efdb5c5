/* Predictions, the fitted network, and the factors of efficiency that need the ideal replay. */
#include "analyzer/model/queries.h"
#include "analyzer/result/values.h"

#include <math.h>

static void add_doubt(const struct result *result, struct saved_prediction *prediction, const char *id,
                      struct phrase text)
{
    struct saved_warning doubt = {.text = pool_text(result->pool, text.text)};
    SET(&doubt, id, id);
    APPEND(result->pool, &prediction->doubts, doubt);
}

struct saved_prediction prediction_value(const struct result *result, const struct predictions *predictions,
                                         const struct scenario *scenario)
{
    struct saved_prediction saved = {.has_doubts = true};
    SET(&saved, predicted_wall, seconds_value(result, scenario->wall));
    const double of_survey = result->survey->uncertainty / (double)result->trace->definitions.ranks.count;
    SET(&saved, low, seconds_value(result, scenario->low - of_survey));
    SET(&saved, high, seconds_value(result, scenario->high + of_survey));
    if (scenario->doubts & DOUBT_BUSY)
        add_doubt(result, &saved, "busy_machine",
                  phrase("threads were without a core for %s of their time",
                         phrase_percent(predictions->preempted_share).text));
    if (scenario->doubts & DOUBT_ANY_SOURCE)
        add_doubt(result, &saved, "any_source",
                  phrase("receives from MPI_ANY_SOURCE could match in another order"));
    if (scenario->doubts & DOUBT_LOCK_ORDER)
        add_doubt(result, &saved, "lock_order", phrase("locks could be granted in another order"));
    if (scenario->doubts & DOUBT_FEW_SAMPLES)
        add_doubt(result, &saved, "few_samples", phrase("few samples show where the time is"));
    if (scenario->doubts & DOUBT_REPLAY)
        add_doubt(result, &saved, "inexact_replay",
                  phrase("a replay with no change takes %s",
                         phrase_seconds(seconds_value(result, predictions->unchanged_wall)).text));
    return saved;
}

struct saved_network network_value(const struct result *result, const struct network *network)
{
    struct saved_network saved = {0};
    if (network->latency > 0)
        SET(&saved, latency, seconds_value(result, network->latency));
    if (network->per_byte > 0)
        SET(&saved, bandwidth, round(1 / seconds_of(result->trace, network->per_byte)));
    return saved;
}

/* Time that was not recorded stays as it is in the ideal run. */
static void add_ideal(struct result *result, double ideal_wall)
{
    struct saved_efficiency *factors = &result->saved->efficiency;
    const double unrecorded = (double)result->unrecorded / result->selection->rank_count;
    const double wall = (double)(result->selection->end - result->selection->begin) - unrecorded;
    const double most = factors->communication * wall;
    /* Only clocks that disagree, or pauses that do, can put the replay outside these bounds. */
    const double ideal = fmin(fmax(ideal_wall - unrecorded, most), wall);
    SET(factors, serialization, ideal > 0 ? most / ideal : 1);
    SET(factors, transfer, wall > 0 ? ideal / wall : 1);
    SET(factors, ideal_wall, seconds_value(result, ideal + unrecorded));
}

void add_predictions(struct result *result, const struct predictions *predictions)
{
    struct saved_result *saved = result->saved;
    SET(&saved->seconds, replayed_wall, seconds_value(result, predictions->unchanged_wall));
    if (!result->trace->survey.is_survey)
        SET(saved, network, network_value(result, &predictions->network));
    if (saved->has_efficiency)
        add_ideal(result, predictions->ideal_wall);
    if (predictions->tolerances[0] <= 0)
        return;
    struct saved_tolerance *tolerance = PUT(saved, latency_tolerance);
    SET(tolerance, one_percent, seconds_value(result, predictions->tolerances[0]));
    SET(tolerance, five_percent, seconds_value(result, predictions->tolerances[1]));
}

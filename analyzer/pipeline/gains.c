#include "analyzer/pipeline/gains.h"

#include "analyzer/findings/findings.h"
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"

enum { BALANCED_CAUSES = 3 };

/* What a function calls is part of it, unless it calls MPI: then it is a time step or the like. */
static void add_function(struct target *target, const struct trace *trace, const struct remedy *remedy)
{
    const struct functions *functions = &trace->functions;
    TABLE_ZEROS(&target->of_node, functions->nodes.count);
    TABLE_ZEROS(&target->of_callee, trace->definitions.strings.strings.count);
    struct pool pool = {0};
    uint32_t named = NO_FUNCTION;
    for (uint32_t id = NO_FUNCTION + 1; id < functions->all.count && !named; id++)
        named = text_is(text_value(&pool, text_of(&trace->definitions, functions->all.at[id].name)),
                        remedy->function)
                    ? id
                    : NO_FUNCTION;
    pool_free(&pool);
    for (size_t node = ROOT_NODE + 1; node < functions->nodes.count; node++)
        target->of_node.at[node] =
            functions->nodes.at[node].function == named ||
            (!functions->all.at[named].calls_mpi && target->of_node.at[functions->nodes.at[node].parent]);
    target->of_node.at[ROOT_NODE] = remedy->takes_stackless;
}

/* The ranks that were quick to reach a counter took more of its tasks, so those are dealt out anew. */
static void add_mending(change_table *changes, const struct result *parts, enum flaw flaw)
{
    struct change change = {CHANGE_SCALE, .target.reasons = ANY_REASON, .flaw = flaw};
    const struct sums_row avoided = sums_find_row(&parts->windows->flaws, flaw_row(flaw, FACET_AVOIDED));
    for (const struct cell *cell = avoided.cells; cell != avoided.end; cell++) {
        const uint32_t activity = cell_column(cell);
        const tick own = parts->profile->time.at[activity] - parts->profile->waiting.at[activity];
        target_add_activity(&change.target, parts->trace, activity,
                            share_of(ticks_in(cell->sum), (double)own));
    }
    TABLE_PUSH(changes, change);
    struct change dealing = {CHANGE_BALANCE, .target.reasons = ANY_REASON};
    const struct sums_row tasks = sums_find_row(&parts->windows->flaws, flaw_row(flaw, FACET_TASKS));
    for (const struct cell *cell = tasks.cells; cell != tasks.end; cell++)
        target_add_activity(&dealing.target, parts->trace, cell_column(cell), 1);
    if (tasks.count)
        TABLE_PUSH(changes, dealing);
}

static struct change change_for(const struct result *parts, const struct remedy *remedy)
{
    const struct trace *trace = parts->trace;
    struct change change = {remedy->balances ? CHANGE_BALANCE : CHANGE_SCALE, remedy->factor,
                            .target = {.reasons = remedy->reasons.count ? 0 : ANY_REASON}};
    struct target *target = &change.target;
    EACH (name, &remedy->reasons)
        for (unsigned reason = 0; reason < SAMPLED_REASONS; reason++)
            target->reasons |= (unsigned)text_is(*name, reason_names[reason]) << reason;
    if (*remedy->function)
        add_function(target, trace, remedy);
    else if (remedy->reasons.count)
        target_add_everywhere(target, trace);
    if (remedy->causes.count)
        TABLE_ZEROS(&target->activities, trace->activities.all.count);
    EACH (cause, &remedy->causes) {
        const uint32_t activity = parts->cause_activities.at[(size_t)*cause];
        if (activity == ID_NONE)
            continue;
        target->activities.at[activity] = true;
        if (!remedy->reasons.count)
            target_add_activity(target, trace, activity, remedy->shares.at[cause_index]);
    }
    if (remedy->ranks.count && !remedy->balances)
        TABLE_ZEROS(&target->ranks, trace->definitions.ranks.count);
    for (size_t i = 0; target->ranks.count && i < remedy->ranks.count; i++)
        target->ranks.at[(size_t)remedy->ranks.at[i]] = true;
    return change;
}

static void add_scenario(struct predictions *predictions, const struct result *parts,
                         const struct remedy *remedy)
{
    const size_t first = predictions->changes.count;
    if (remedy->flaw)
        add_mending(&predictions->changes, parts, remedy->flaw);
    else
        TABLE_PUSH(&predictions->changes, change_for(parts, remedy));
    TABLE_PUSH(&predictions->scenarios,
               (struct scenario){.first_change = first,
                                 .change_count = predictions->changes.count - first,
                                 .tries_other_balancings = !remedy->is_lasting_only});
}

static bool can_be_balanced(const struct trace *trace, uint32_t activity)
{
    return activity != ID_NONE && (computes(&trace->activities.all.at[activity]) ||
                                   is_device_work(&trace->activities.all.at[activity]) ||
                                   trace->activities.all.at[activity].kind == ACTIVITY_CALL);
}

/* The scenarios: one for each remedy, one for all of them if there are several, and one for each of `causes`.
 */
static void ask(struct predictions *predictions, const struct result *parts, const remedy_table *remedies,
                id_table *causes)
{
    bool tries_others = false;
    TABLE_EACH (remedy, remedies) {
        tries_others |= remedy->balances && !remedy->is_lasting_only;
        add_scenario(predictions, parts, remedy);
    }
    if (remedies->count > 1)
        TABLE_PUSH(&predictions->scenarios, (struct scenario){.change_count = predictions->changes.count,
                                                              .tries_other_balancings = tries_others});
    for (uint32_t cause = 0; cause < parts->cause_activities.count && causes->count < BALANCED_CAUSES;
         cause++) {
        if (!can_be_balanced(parts->trace, parts->cause_activities.at[cause]))
            continue;
        struct change change = {CHANGE_BALANCE, .target.reasons = ANY_REASON};
        target_add_activity(&change.target, parts->trace, parts->cause_activities.at[cause], 1);
        TABLE_PUSH(&predictions->scenarios, (struct scenario){.first_change = predictions->changes.count,
                                                              .change_count = 1,
                                                              .balancing = BALANCE_VISITS});
        TABLE_PUSH(&predictions->changes, change);
        TABLE_PUSH(causes, cause);
    }
}

static void take_answers(struct result *parts, const struct predictions *predictions, remedy_table *remedies,
                         const id_table *causes)
{
    const struct scenario *scenario = predictions->scenarios.at;
    TABLE_EACH (remedy, remedies)
        remedy->predicted = prediction_value(parts, predictions, scenario++);
    if (remedies->count)
        SET(parts->saved, all_findings,
            remedies->count > 1 ? prediction_value(parts, predictions, scenario++)
                                : remedies->at[0].predicted);
    TABLE_EACH (cause, causes)
        SET(&parts->saved->causes.at[*cause], predicted_wall, seconds_value(parts, scenario++->wall));
    add_predictions(parts, predictions);
}

/* Collective. Which findings there are depends on these, so they come before the remedies. */
static void predict_flaws(struct result *parts, struct saved_result *saved, struct run_model *model)
{
    struct predictions predictions = {0};
    TABLE(struct saved_flaw *) asked = {0};
    for (size_t i = 0; saved && i < saved->flaws.count; i++) {
        if (!may_replace_causes(saved, &saved->flaws.at[i]))
            continue;
        add_scenario(&predictions, parts,
                     &(struct remedy){.function = "", .flaw = flaw_named(saved->flaws.at[i].id)});
        TABLE_PUSH(&asked, &saved->flaws.at[i]);
    }
    if (all_reduce_one(REDUCE_MAX, asked.count))
        predict(&predictions, model);
    for (size_t i = 0; i < asked.count; i++)
        SET(asked.at[i], predicted_wall, seconds_value(parts, predictions.scenarios.at[i].wall));
    predictions_free(&predictions);
    TABLE_FREE(&asked);
}

void add_findings(struct result *parts, struct saved_result *saved)
{
    struct predictions predictions = {.is_for_report = true};
    remedy_table remedies = {0};
    id_table causes = {0};
    struct run_model model = {0};
    if (parts->causes) {
        run_model_make(&model, parts->graph, parts->selection);
        predict_flaws(parts, saved, &model);
    }
    if (parts->causes && saved) {
        propose_remedies(saved, parts->pool, &remedies);
        ask(&predictions, parts, &remedies, &causes);
    }
    if (parts->causes)
        predict(&predictions, &model);
    run_model_free(&model);
    if (parts->causes && saved)
        take_answers(parts, &predictions, &remedies, &causes);
    if (saved)
        SET(saved, findings, find_what_to_fix(saved, &remedies, parts->pool));
    predictions_free(&predictions);
    TABLE_FREE(&remedies);
    TABLE_FREE(&causes);
}

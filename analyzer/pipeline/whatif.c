#include "analyzer/pipeline/whatif.h"

#include "analyzer/model/queries.h"
#include "analyzer/pipeline/code_names.h"
#include "analyzer/pipeline/replayed.h"
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

struct asking {
    struct result parts;
    bool *is_name;
    struct predictions predictions;
    struct saved_whatif *answer;
};

static bool find_dropped_call(struct asking *asking, struct target *target, const char *site,
                              struct phrase *text)
{
    const char *function;
    if (!find_call_site(target, asking->parts.trace, site, &function))
        return false;
    *text = phrase("drop %s at %s", function, site);
    if (!text_is(function, "MPI_Barrier"))
        add_warning(
            &asking->parts, "drops_data", false,
            "%s at %s may move or complete data. The prediction takes it that the program can do without.",
            function, site);
    return true;
}

/* Fills in the change, and says it in words. */
static bool make_change(struct asking *asking, const struct question *question, struct change *change,
                        struct phrase *text)
{
    const struct trace *trace = asking->parts.trace;
    switch (question->kind) {
    case ASK_BALANCE:
        change->kind = CHANGE_BALANCE;
        *text = phrase("balance %s", question->name);
        break;
    case ASK_REMOVE:
        change->kind = CHANGE_REMOVE;
        *text = phrase("remove %s", question->name);
        break;
    case ASK_SPEED_UP:
        change->amount = 1 / question->amount;
        *text = phrase("make %s %g times as fast", question->name, question->amount);
        break;
    case ASK_DROP_CALL:
        change->kind = CHANGE_REMOVE;
        return find_dropped_call(asking, &change->target, question->name, text);
    case ASK_LATENCY:
        *change = (struct change){.kind = CHANGE_LATENCY,
                                  .amount = question->amount * (double)trace->definitions.ticks_per_second};
        *text = phrase("add %s of latency", phrase_seconds(question->amount).text);
        return true;
    case ASK_BANDWIDTH:
        *change = (struct change){.kind = CHANGE_BANDWIDTH, .amount = question->amount};
        *text = phrase("multiply the bandwidth by %g", question->amount);
        return true;
    case ASK_NO_PREEMPTION:
        change->target.reasons = 1U << REASON_PREEMPTED;
        target_add_everywhere(&change->target, trace);
        *text = phrase("give every thread its core");
        return trace->samples.rate ||
               fail_later("--no-preemption needs Tarry's samples, and this trace has none");
    }
    return find_named_code(&change->target, trace, asking->is_name, question->name,
                           question->kind == ASK_REMOVE);
}

/* The first scenario has all changes. Where there are several, each has its own too. */
static void ask(struct asking *asking, const struct question *questions, size_t count)
{
    struct predictions *predictions = &asking->predictions;
    TABLE_PUSH(&predictions->scenarios,
               (struct scenario){.change_count = count, .tries_other_balancings = true});
    for (size_t i = 0; i < count; i++) {
        struct phrase text = {""};
        TABLE_PUSH(&predictions->changes, (struct change){CHANGE_SCALE, .target.reasons = ANY_REASON});
        if (!make_change(asking, &questions[i], TABLE_LAST(&predictions->changes), &text))
            return;
        if (asking->parts.trace->survey.is_survey &&
            TABLE_LAST(&predictions->changes)->kind >= CHANGE_LATENCY) {
            fail_later(
                "--latency and --bandwidth need every message, and this is a survey (TARRY_MODE=survey)");
            return;
        }
        APPEND(asking->parts.pool, &asking->answer->changes,
               (struct saved_single_change){.text = text_value(asking->parts.pool, text.text)});
        if (count > 1)
            TABLE_PUSH(
                &predictions->scenarios,
                (struct scenario){.first_change = i, .change_count = 1, .tries_other_balancings = true});
    }
}

static void take_answers(struct asking *asking)
{
    struct result *parts = &asking->parts;
    const struct predictions *predictions = &asking->predictions;
    struct saved_whatif *answer = asking->answer;
    answer->format = REPORT_FORMAT;
    answer->wall = seconds_value(parts, (double)(parts->selection->end - parts->selection->begin));
    answer->replayed_wall = seconds_value(parts, predictions->unchanged_wall);
    answer->predicted = prediction_value(parts, predictions, &predictions->scenarios.at[0]);
    for (size_t i = 0; i < answer->changes.count; i++)
        answer->changes.at[i].predicted = prediction_value(
            parts, predictions, &predictions->scenarios.at[answer->changes.count > 1 ? i + 1 : 0]);
    unsigned kinds = 0;
    TABLE_EACH (change, &predictions->changes)
        kinds |= 1U << change->kind;
    if (kinds & (1U << CHANGE_LATENCY | 1U << CHANGE_BANDWIDTH))
        SET(answer, network, network_value(parts, &predictions->network));
    if (kinds & 1U << CHANGE_BANDWIDTH && !answer->network.has_bandwidth)
        add_warning(parts, "no_large_transfer", false,
                    "No transfer has %d bytes or more, so the bandwidth makes no difference.",
                    LARGE_TRANSFER_BYTES);
    answer->complete = parts->saved->complete;
    answer->warnings = parts->saved->warnings;
    record_finish(&shape_whatif, answer);
}

static bool answer_replayed(const struct replayed *run, const struct question *questions, size_t count,
                            struct pool *pool, struct saved_whatif *answer)
{
    struct asking asking = {
        .parts = warnings_of(run), .is_name = list_code_names(&run->trace), .answer = answer};
    if (is_root_process())
        ask(&asking, questions, count);
    const bool is_understood = none_failed();
    if (is_understood) {
        progress_phase("predicting");
        struct run_model model;
        run_model_make(&model, &run->graph, &run->selection);
        predict(&asking.predictions, &model);
        run_model_free(&model);
    }
    if (is_understood && is_root_process())
        take_answers(&asking);
    *pool = *asking.parts.pool;
    *asking.parts.pool = (struct pool){0};
    result_free(asking.parts.saved);
    predictions_free(&asking.predictions);
    free(asking.is_name);
    return is_understood;
}

bool answer_questions(const struct analysis_options *options, const struct question *questions, size_t count,
                      struct pool *pool, struct saved_whatif *answer)
{
    struct replayed run = {0};
    *answer = (struct saved_whatif){0};
    const bool answered =
        replay_trace(&run, options, "whatif") && answer_replayed(&run, questions, count, pool, answer);
    replayed_finish(&run);
    return answered;
}

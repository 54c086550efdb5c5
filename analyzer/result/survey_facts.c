/* `survey`, and what else differs in a survey's result. */
#include "analyzer/model/queries.h"
#include "analyzer/result/values.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/tree.h"

#include <math.h>

#define NOTABLE_UNSEEN 0.01 /* of the run */

static void scale(double *count, double factor)
{
    *count = round(*count * factor);
}

static void scale_use(struct saved_window_use *use, double factor)
{
    scale(&use->calls, factor);
    scale(&use->operations, factor);
    scale(&use->completed, factor);
    scale(&use->bytes, factor);
}

static void scale_numbers(const struct saved_numbers *numbers, double factor)
{
    for (size_t i = 0; i < numbers->count; i++)
        scale(&numbers->at[i], factor);
}

static void scale_window(struct saved_rma_window *window, double factor)
{
    scale_use(&window->all, factor);
    scale(&window->flushes, factor);
    scale(&window->epochs, factor);
    scale_numbers(&window->by_size, factor);
    for (size_t i = 0; i < window->functions.count; i++)
        scale_use(&window->functions.at[i], factor);
    for (size_t i = 0; i < window->targets.count; i++)
        scale_use(&window->targets.at[i], factor);
}

/* Those that belong to no one activity. */
static void scale_counts(struct saved_result *saved, double factor)
{
    struct saved_counts *counts = &saved->counts;
    double *const totals[] = {&counts->messages, &counts->collectives, &counts->rma_operations,
                              &counts->pairwise_syncs, &counts->unneeded_pairwise_syncs};
    for (size_t i = 0; i < sizeof totals / sizeof *totals; i++)
        scale(totals[i], factor);
    EACH (row, &saved->comm_matrix.rows)
        scale_numbers(row, factor);
    EACH (row, &saved->comm_matrix.messages)
        scale_numbers(row, factor);
    for (size_t i = 0; i < saved->windows.count; i++)
        scale_window(&saved->windows.at[i], factor);
    for (struct saved_flaw *flaw = saved->flaws.at; flaw && flaw < saved->flaws.at + saved->flaws.count;
         flaw++) {
        scale(&flaw->calls, factor);
        scale(&flaw->waits, factor);
        scale(&flaw->operations, factor);
        scale(&flaw->bytes, factor);
        flaw->recording_seconds =
            fmin(flaw->recording_seconds * factor, flaw->seconds - flaw->waiting_seconds);
    }
}

static void add_last_calls(struct result *result, const struct recent_call *calls, size_t count)
{
    const struct recent_call *call = calls;
    for (size_t i = 0; count && i < result->saved->stuck.count; i++) {
        struct saved_position *position = &result->saved->stuck.at[i];
        for (; call < calls + count && call->rank <= position->rank; call++) {
            struct saved_slice slice = {0};
            SET(&slice, name, name_value(result, call->function));
            SET(&slice, mpi, true);
            SET(&slice, begin, seconds_value(result, (double)call->enter));
            SET(&slice, end, seconds_value(result, (double)call->leave));
            if (call->rank == position->rank)
                APPEND(result->pool, PUT(position, last_calls), slice);
        }
        /* The last one that was recorded may be long past. */
        position->has_last_call = false;
        position->last_call = (saved_code){0};
        if (!position->has_call && position->last_calls.count)
            SET(position, for_seconds,
                fmax(result->saved->seconds.wall -
                         position->last_calls.at[position->last_calls.count - 1].end,
                     0));
    }
}

static void add_figures(struct result *result)
{
    const struct survey *survey = result->survey;
    struct saved_survey *saved = PUT(result->saved, survey);
    const size_t bursts = result->trace->survey.bursts.count;
    double in_calls = 0;
    for (size_t period = 0; period < EXACT_PERIODS; period++)
        in_calls += (double)survey->in_calls[period];
    SET(saved, bursts, (double)bursts);
    SET(saved, calls, (double)survey->calls);
    SET(saved, mpi_seconds, seconds_value(result, in_calls));
    SET(saved, period, seconds_value(result, (double)(survey->end - survey->begin) / EXACT_PERIODS));
    SET(saved, mpi_by_period, seconds_list(result, survey->in_calls, EXACT_PERIODS));
    if (!bursts) {
        add_warning(result, "no_common_burst", true,
                    "The ranks have no burst in common, so nothing is estimated. Their hosts' clocks may "
                    "have drifted apart, or the job ended at once.");
        return;
    }
    /* It is known only for all ranks and the whole run, and a part of them has its share at least. */
    const double selected =
        share_of(result->saved->seconds.total,
                 seconds_value(result, (double)(result->trace->wall_end - result->trace->wall_begin) *
                                           (double)result->saved->ranks));
    SET(saved, uncertainty, seconds_value(result, survey->uncertainty) * sqrt(fmin(selected, 1)));
    SET(saved, unseen_seconds, seconds_value(result, survey->unseen));
    result->saved->run.coverage *= survey->coverage;
    if (saved->unseen_seconds * selected > NOTABLE_UNSEEN * result->saved->seconds.total)
        add_warning(
            result, "unseen_lengths", false,
            "%s went into calls or stretches of lengths that no burst has, so their waiting and its causes "
            "are missing. A larger TARRY_BUDGET keeps more bursts.",
            phrase_seconds(saved->unseen_seconds).text);
}

void gather_survey(struct result *result)
{
    const struct survey_facts *facts = &result->trace->survey;
    if (!facts->is_survey)
        return;
    byte_table calls = {0};
    if (any_rank_is(result->trace, RANK_UNFINISHED))
        gather_bytes(facts->recent_calls.at, facts->recent_calls.count * sizeof *facts->recent_calls.at,
                     &calls);
    if (is_root_process()) {
        result->saved->run.mode = "survey";
        add_figures(result);
        add_last_calls(result, (const struct recent_call *)calls.at,
                       calls.count / sizeof(struct recent_call));
        scale_counts(result->saved, fmax(result->survey->count_factor, 1));
    }
    TABLE_FREE(&calls);
}

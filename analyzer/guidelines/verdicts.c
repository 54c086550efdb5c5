#include "analyzer/guidelines/verdicts.h"

#include "analyzer/guidelines/measure.h"
#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdlib.h>

static const char *const guideline_names[] = {[GUIDELINE_EMULATION] = "emulation",
                                              [GUIDELINE_MONOTONY] = "monotony",
                                              [GUIDELINE_SPLIT] = "split_robustness",
                                              [GUIDELINE_SELF] = "self"};

static bool is_cut_short(const struct check *check)
{
    return !check->settled && check->repetitions < ENOUGH_REPETITIONS;
}

static const char *verdict_of(const struct check *check, double p, double least_ratio)
{
    if (is_cut_short(check))
        return "undecided";
    if (check_ratio(check) < least_ratio)
        return "holds";
    return p <= SIGNIFICANCE ? "violated" : "undecided";
}

static struct saved_check check_value(const struct check *check, double p, double least_ratio)
{
    struct saved_check value = {
        .guideline = guideline_names[check->guideline],
        .slower = operations[check->subject.operation].native.name,
        .than = check->rival->name,
        .bytes = (double)check->subject.bytes,
        .than_bytes = floor((double)check->rival_bytes / check->rival_calls),
        .than_calls = check->rival_calls,
        .comm_size = check->subject.ranks,
        .repetitions = (double)check->repetitions,
        .verdict = verdict_of(check, p, least_ratio),
    };
    if (check->repetitions) {
        SET(&value, slower_seconds, check_median(check, SUBJECT).value);
        SET(&value, than_seconds, check_median(check, RIVAL).value);
        SET(&value, ratio, check_ratio(check));
        SET(&value, p, p);
    }
    return value;
}

void add_verdicts(struct pool *pool, struct saved_guidelines *result, const struct checks *checks,
                  double least_ratio)
{
    const struct check *all = checks->all.at;
    const size_t count = checks->all.count;
    double *p = allocate(count, sizeof *p);
    for (size_t i = 0; i < count; i++)
        p[i] = rank_sum_p(all[i].seconds[SUBJECT], all[i].repetitions, all[i].seconds[RIVAL],
                          all[i].repetitions);
    correct_for_many_tests(p, count);

    double cut_short = 0;
    for (size_t i = 0; i < count; i++) {
        const struct saved_check value = check_value(&all[i], p[i], least_ratio);
        if (text_is(value.verdict, "violated"))
            APPEND(pool, &result->violations, value);
        APPEND(pool, &result->checks, value);
        cut_short += is_cut_short(&all[i]);
    }
    free(p);
    SORT_FALLING(violation, &result->violations, violation->ratio);
    if (cut_short > 0)
        add_guideline_warning(pool, result, "budget_ended",
                              phrase("the time ended before %s of %s could be decided; raise --budget, or "
                                     "check less with --collectives",
                                     phrase_number(cut_short).text, phrase_count((double)count, "check").text)
                                  .text);
}

#include "analyzer/guidelines/verdicts.h"

#include "analyzer/guidelines/measure.h"
#include "analyzer/model/queries.h"
#include "analyzer/report/phrase.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/json_tree.h"

#include <stdlib.h>

static const char *const guideline_names[] = {[GUIDELINE_EMULATION] = "emulation",
                                              [GUIDELINE_MONOTONY] = "monotony",
                                              [GUIDELINE_SPLIT] = "split_robustness",
                                              [GUIDELINE_SELF] = "self"};

void add_guideline_warning(json_t *result, const char *id, const char *text)
{
    json_array_append_new(field(result, "warnings"), json_pack("{ssss}", "id", id, "text", text));
}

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

static json_t *check_value(const struct check *check, double p, double least_ratio)
{
    json_t *value = json_pack("{ss ss ss sI sI si si sI ss}", "guideline", guideline_names[check->guideline],
                              "slower", operations[check->subject.operation].native.name, "than",
                              check->rival->name, "bytes", (json_int_t)check->subject.bytes, "than_bytes",
                              (json_int_t)(check->rival_bytes / (uint64_t)check->rival_calls), "than_calls",
                              check->rival_calls, "comm_size", check->subject.ranks, "repetitions",
                              (json_int_t)check->repetitions, "verdict", verdict_of(check, p, least_ratio));
    if (check->repetitions) {
        field_add(value, "slower_seconds", check_median(check, SUBJECT).value);
        field_add(value, "than_seconds", check_median(check, RIVAL).value);
        field_add(value, "ratio", check_ratio(check));
        field_add(value, "p", p);
    }
    return value;
}

void add_verdicts(json_t *result, const struct checks *checks, double least_ratio)
{
    const struct check *all = checks->all.at;
    const size_t count = checks->all.count;
    double *p = allocate(count, sizeof *p);
    for (size_t i = 0; i < count; i++)
        p[i] = rank_sum_p(all[i].seconds[SUBJECT], all[i].repetitions, all[i].seconds[RIVAL],
                          all[i].repetitions);
    correct_for_many_tests(p, count);

    json_t *values = json_array();
    json_t *violations = json_array();
    double cut_short = 0;
    for (size_t i = 0; i < count; i++) {
        json_t *value = check_value(&all[i], p[i], least_ratio);
        if (field_is(value, "verdict", "violated"))
            json_array_append_new(violations, json_copy(value));
        json_array_append_new(values, value);
        cut_short += is_cut_short(&all[i]);
    }
    free(p);
    list_sort(violations, "ratio");
    json_object_set_new(result, "violations", violations);
    json_object_set_new(result, "checks", values);
    if (cut_short > 0)
        add_guideline_warning(result, "budget_ended",
                              phrase("the time ended before %s of %s could be decided; raise --budget, or "
                                     "check less with --collectives",
                                     phrase_number(cut_short).text, phrase_count((double)count, "check").text)
                                  .text);
}

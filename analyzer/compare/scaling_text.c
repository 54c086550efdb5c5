#include "analyzer/compare/scaling.h"

#include "analyzer/model/queries.h"
#include "analyzer/report/plot.h"
#include "analyzer/report/sections.h"
#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdlib.h>

#define LISTED_LOSS 0.001

/* "wait_at_nxn 31%, computation 12%": the parts that matter, largest first. */
static struct phrase phrase_split(const struct saved_named_numbers *split, double smallest)
{
    ranking parts = {0};
    EACH (part, split)
        if (fabs(part->value) >= smallest)
            ranking_add(&parts, part->name, part->value);
    ranking_sort(&parts);
    struct phrase text = {""};
    EACH (part, &parts)
        phrase_append(&text, "%s%s %s", part_index ? ", " : "", (const char *)part->item,
                      phrase_percent(part->value).text);
    TABLE_FREE(&parts);
    return text;
}

static void put_efficiency_plot(FILE *out, const struct saved_scaled_run_list *runs)
{
    const size_t count = runs->count;
    double *ranks = allocate(3 * count, sizeof *ranks);
    double *measured = ranks + count;
    double *ideal = measured + count;
    EACH (run, runs) {
        ranks[run_index] = run->ranks;
        measured[run_index] = run->efficiency;
        ideal[run_index] = 1;
    }
    const struct plot_series series[] = {{"measured", ranks, measured, count},
                                         {"ideal", ranks, ideal, count}};
    put_plot(out, (struct plot_axis){"ranks", true, phrase_number},
             (struct plot_axis){"efficiency", false, phrase_percent}, series, 2);
    free(ranks);
}

static void put_runs(struct document *document, const struct saved_scaling *scaling)
{
    const struct saved_scaled_run_list *runs = &scaling->runs;
    const double loss = scaling->loss;
    document_title(
        document, "%s scaling from %s to %s: %s", text_is(scaling->mode, "weak") ? "Weak" : "Strong",
        phrase_number(runs->at[0].ranks).text, phrase_count(runs->at[runs->count - 1].ranks, "rank").text,
        loss >= LISTED_LOSS ? phrase("%s of the larger run is excess work", phrase_percent(loss).text).text
                            : "nothing is lost");
    const struct phrase split = phrase_split(&scaling->split, LISTED_LOSS);
    if (*split.text)
        document_line(document, TONE_PLAIN, "By kind: %s.", split.text);
    if (document->html)
        put_efficiency_plot(document->out, runs);
    document_table(document, "ranks\ttime\tefficiency\tresult");
    EACH (run, runs)
        document_row(document, "%s\t%s\t%s\t%s%s", phrase_number(run->ranks).text,
                     phrase_seconds(run->wall).text, phrase_percent(run->efficiency).text, run->folder,
                     run->complete ? "" : " (incomplete)");
}

static void put_sites(struct document *document, const struct saved_scaling *scaling, size_t top)
{
    EACH (site, &scaling->sites) {
        const double loss = site->exclusive;
        if (site_index == top || loss < LISTED_LOSS)
            break;
        if (!site_index) {
            document_heading(document, "Where it is lost, as shares of the larger run");
            document_table(document, "exclusive\tinclusive\tactivity");
        }
        const bool explained = text_is(site->code.kind, "mpi") && scaling->has_causes;
        document_row(document, "%s\t%s\t%s%s%s", phrase_percent(loss).text,
                     phrase_percent(site->inclusive).text, phrase_activity(&site->code).text,
                     explained ? ": " : "", explained ? phrase_split(&site->split, loss / 20).text : "");
    }
}

static void put_functions(struct document *document, const struct saved_scaling *scaling, size_t top)
{
    ranking functions = {0};
    EACH (site, &scaling->sites)
        if (text_is(site->code.kind, "region") && site->inclusive >= LISTED_LOSS)
            ranking_add(&functions, &site->code, site->inclusive);
    ranking_sort(&functions);
    if (functions.count > 1) {
        document_heading(document, "By function, with all that it calls");
        document_table(document, "inclusive\tcall path");
        EACH (function, &functions)
            if (function_index < top)
                document_row(document, "%s\t%s", phrase_percent(function->value).text,
                             phrase_path(function->item).text);
    }
    TABLE_FREE(&functions);
}

static void put_causes(struct document *document, const struct saved_scaling *scaling, size_t top)
{
    EACH (cause, &scaling->causes) {
        if (cause_index == top || cause->loss < LISTED_LOSS)
            break;
        if (!cause_index) {
            document_heading(document, "What causes the added waiting");
            document_table(document, "loss\tcause");
        }
        document_row(document, "%s\t%s%s%s", phrase_percent(cause->loss).text,
                     phrase_activity(&cause->code).text, *cause->ranks ? " on " : "", cause->ranks);
    }
}

static void put_sampled_functions(struct document *document, const struct saved_scaling *scaling, size_t top)
{
    const struct saved_function_loss_list *functions = &scaling->functions;
    if (!scaling->has_functions)
        return;
    document_heading(document, "Functions that scale worst, from samples");
    if (functions->count && functions->at->loss > 0)
        document_table(document, "loss\tsmaller run\tlarger run\town time over all ranks of");
    else
        document_line(document, TONE_PLAIN, "None loses more than the noise of sampling.");
    EACH (function, functions)
        if (function_index < top && function->loss > 0)
            document_row(document, "%s\t%s\t%s\t%s", phrase_percent(function->loss).text,
                         phrase_seconds(function->small_seconds).text,
                         phrase_seconds(function->large_seconds).text,
                         phrase_code_at(function->name, function->source).text);
}

void scaling_write(struct document *document, const void *record, size_t top)
{
    const struct saved_scaling *scaling = record;
    put_runs(document, scaling);
    put_sites(document, scaling, top);
    put_causes(document, scaling, top);
    put_sampled_functions(document, scaling, top);
    put_functions(document, scaling, top);
    document_end(document);
}

#include "analyzer/compare/scaling.h"

#include "analyzer/model/queries.h"
#include "analyzer/report/plot.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/json_tree.h"

#include <math.h>
#include <stdlib.h>

#define LISTED_LOSS 0.001

/* "wait_at_nxn 31%, computation 12%": the parts that matter, largest first. */
static struct phrase phrase_split(const json_t *owner, double smallest)
{
    json_t *parts = json_array();
    const char *name;
    json_t *loss;
    json_object_foreach (field(owner, "split"), name, loss)
        if (fabs(json_number_value(loss)) >= smallest)
            json_array_append_new(parts, json_pack("{sssO}", "name", name, "loss", loss));
    list_sort(parts, "loss");
    struct phrase text = {""};
    EACH_ITEM (part, parts)
        phrase_append(&text, "%s%s %s", part_index ? ", " : "", field_text(part, "name"),
                      phrase_percent(field_number(part, "loss")).text);
    json_decref(parts);
    return text;
}

static void put_efficiency_plot(FILE *out, const json_t *runs)
{
    const size_t count = json_array_size(runs);
    double *ranks = allocate(3 * count, sizeof *ranks);
    double *measured = ranks + count;
    double *ideal = measured + count;
    EACH_ITEM (run, runs) {
        ranks[run_index] = field_number(run, "ranks");
        measured[run_index] = field_number(run, "efficiency");
        ideal[run_index] = 1;
    }
    const struct plot_series series[] = {{"measured", ranks, measured, count},
                                         {"ideal", ranks, ideal, count}};
    put_plot(out, (struct plot_axis){"ranks", true, phrase_number},
             (struct plot_axis){"efficiency", false, phrase_percent}, series, 2);
    free(ranks);
}

static void put_runs(struct document *document, const json_t *scaling)
{
    const json_t *runs = field(scaling, "runs");
    const double loss = field_number(scaling, "loss");
    document_title(
        document, "%s scaling from %s to %s: %s", field_is(scaling, "mode", "weak") ? "Weak" : "Strong",
        phrase_number(field_number(json_array_get(runs, 0), "ranks")).text,
        phrase_count(field_number(json_array_get(runs, json_array_size(runs) - 1), "ranks"), "rank").text,
        loss >= LISTED_LOSS ? phrase("%s of the larger run is excess work", phrase_percent(loss).text).text
                            : "nothing is lost");
    const struct phrase split = phrase_split(scaling, LISTED_LOSS);
    if (*split.text)
        document_line(document, TONE_PLAIN, "By kind: %s.", split.text);
    if (document->html)
        put_efficiency_plot(document->out, runs);
    document_table(document, "ranks\ttime\tefficiency\tresult");
    EACH_ITEM (run, runs)
        document_row(document, "%s\t%s\t%s\t%s%s", phrase_number(field_number(run, "ranks")).text,
                     phrase_seconds(field_number(run, "wall")).text,
                     phrase_percent(field_number(run, "efficiency")).text, field_text(run, "folder"),
                     json_is_false(field(run, "complete")) ? " (incomplete)" : "");
}

static void put_sites(struct document *document, const json_t *scaling, size_t top)
{
    EACH_ITEM (site, field(scaling, "sites")) {
        const double loss = field_number(site, "exclusive");
        if (site_index == top || loss < LISTED_LOSS)
            break;
        if (!site_index) {
            document_heading(document, "Where it is lost, as shares of the larger run");
            document_table(document, "exclusive\tinclusive\tactivity");
        }
        const bool explained = field_is(site, "kind", "mpi") && field(scaling, "causes");
        document_row(document, "%s\t%s\t%s%s%s", phrase_percent(loss).text,
                     phrase_percent(field_number(site, "inclusive")).text,
                     phrase_tree_site(phrase_activity, site).text, explained ? ": " : "",
                     explained ? phrase_split(site, loss / 20).text : "");
    }
}

static void put_functions(struct document *document, const json_t *scaling, size_t top)
{
    json_t *functions = json_array();
    EACH_ITEM (site, field(scaling, "sites"))
        if (field_is(site, "kind", "region") && field_number(site, "inclusive") >= LISTED_LOSS)
            json_array_append(functions, (json_t *)site);
    list_sort(functions, "inclusive");
    if (json_array_size(functions) > 1) {
        document_heading(document, "By function, with all that it calls");
        document_table(document, "inclusive\tcall path");
        EACH_ITEM (site, functions)
            if (site_index < top)
                document_row(document, "%s\t%s", phrase_percent(field_number(site, "inclusive")).text,
                             phrase_tree_site(phrase_path, site).text);
    }
    json_decref(functions);
}

static void put_causes(struct document *document, const json_t *scaling, size_t top)
{
    EACH_ITEM (cause, field(scaling, "causes")) {
        if (cause_index == top || field_number(cause, "loss") < LISTED_LOSS)
            break;
        if (!cause_index) {
            document_heading(document, "What causes the added waiting");
            document_table(document, "loss\tcause");
        }
        document_row(document, "%s\t%s%s%s", phrase_percent(field_number(cause, "loss")).text,
                     phrase_tree_site(phrase_activity, cause).text, *field_text(cause, "ranks") ? " on " : "",
                     field_text(cause, "ranks"));
    }
}

void scaling_write(struct document *document, const json_t *scaling, size_t top)
{
    put_runs(document, scaling);
    put_sites(document, scaling, top);
    put_causes(document, scaling, top);
    put_functions(document, scaling, top);
    document_end(document);
}

#include "analyzer/report/breakdown.h"

#include "analyzer/model/fields.h"
#include "analyzer/support/allocate.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MAX_BINS = 1024 };
#define NEGLIGIBLE_SECONDS 1e-9

struct binning {
    size_t width, bins, top;
};

static void add_folded(double *sums, size_t bins, const json_t *values, size_t width, double sign)
{
    EACH_ITEM (value, values)
        if (value_index / width < bins)
            sums[value_index / width] += sign * json_number_value(value);
}

/* Frees the sums. */
static json_t *list_of_sums(double *sums, size_t bins)
{
    json_t *list = json_array();
    for (size_t i = 0; i < bins; i++)
        json_array_append_new(list,
                              sums[i] > 1e-12 && isfinite(sums[i]) ? json_real(sums[i]) : json_integer(0));
    free(sums);
    return list;
}

json_t *fold_list(const json_t *values, size_t width, size_t bins)
{
    double *sums = allocate(bins, sizeof *sums);
    add_folded(sums, bins, values, width, 1);
    return list_of_sums(sums, bins);
}

static json_t *binned_site(const json_t *site, const struct binning *binning)
{
    json_t *copy = json_is_object(site) ? json_copy((json_t *)site) : json_object();
    if (!field(site, "by_bin") && json_array_size(field(site, "by_rank")))
        json_object_set_new(copy, "by_bin", fold_list(field(site, "by_rank"), binning->width, binning->bins));
    return copy;
}

/* The ranks of the time that `kept` leaves out: from the metric's own ranks, or else from the dropped sites.
 */
static json_t *remainder_bins(const json_t *whole, const json_t *sites, const json_t *kept,
                              const struct binning *binning)
{
    double *sums = allocate(binning->bins, sizeof *sums);
    if (field(whole, "by_rank")) {
        add_folded(sums, binning->bins, field(whole, "by_rank"), binning->width, 1);
        EACH_ITEM (site, kept)
            add_folded(sums, binning->bins, field(site, "by_bin"), 1, -1);
    } else {
        for (size_t i = json_array_size(kept); i < json_array_size(sites); i++) {
            const json_t *site = json_array_get(sites, i);
            const bool binned = field(site, "by_bin") != NULL;
            add_folded(sums, binning->bins, field(site, binned ? "by_bin" : "by_rank"),
                       binned ? 1 : binning->width, 1);
        }
    }
    return list_of_sums(sums, binning->bins);
}

/* `whole` holds the metric's own totals, and is NULL for a metric that is only the sum of its sites. */
static void add_metric(json_t *metrics, const char *kind, const json_t *whole, const json_t *sites,
                       const struct binning *binning)
{
    const double seconds = whole ? field_number(whole, "seconds") : list_sum(sites, "seconds");
    if (!(seconds > 0) || !isfinite(seconds))
        return;
    json_t *kept = json_array();
    EACH_ITEM (site, sites)
        if (site_index < binning->top)
            json_array_append_new(kept, binned_site(site, binning));
    const double rest = seconds - list_sum(kept, "seconds");
    if (rest > NEGLIGIBLE_SECONDS)
        json_array_append_new(kept, json_pack("{s[s]sfso}", "path", "(other)", "seconds", rest, "by_bin",
                                              remainder_bins(whole, sites, kept, binning)));
    json_array_append_new(metrics,
                          json_pack("{sssssssfso}", "kind", kind, "id",
                                    *field_text(whole, "id") ? field_text(whole, "id") : kind, "parent",
                                    field_text(whole, "parent"), "seconds", seconds, "sites", kept));
}

json_t *breakdown_of(const json_t *result, size_t top)
{
    const size_t ranks = MAX(result_ranks(result), 1);
    struct binning binning = {.top = top};
    binning.width = MAX(count_of(field(result, "bin_ranks")), (ranks + MAX_BINS - 1) / MAX_BINS);
    binning.bins = (ranks + binning.width - 1) / binning.width;

    json_t *metrics = json_array();
    EACH_ITEM (entry, field(result, "patterns"))
        add_metric(metrics, "pattern", entry, field(entry, "sites"), &binning);
    const json_t *path = field(result, "critical_path");
    add_metric(metrics, "cause", NULL, field(result, "causes"), &binning);
    add_metric(metrics, "critical_path", path, field(path, "sites"), &binning);
    add_metric(metrics, "profile", NULL, field(result, "profile"), &binning);
    return json_pack("{sIsIso}", "bin_ranks", (json_int_t)binning.width, "bins", (json_int_t)binning.bins,
                     "metrics", metrics);
}

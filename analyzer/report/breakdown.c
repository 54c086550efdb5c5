#include "analyzer/report/breakdown.h"

#include "analyzer/model/queries.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_BINS = 1024 };
#define NEGLIGIBLE_SECONDS 1e-9

static void add_folded(struct saved_numbers *sums, const struct saved_numbers *values, size_t width,
                       double sign)
{
    EACH (value, values)
        if (value_index / width < sums->count)
            sums->at[value_index / width] += sign * *value;
}

static struct saved_numbers zeros(struct pool *pool, size_t count)
{
    return (struct saved_numbers){pool_allocate(pool, count, sizeof(double)), count, count};
}

static struct saved_numbers without_noise(struct saved_numbers sums)
{
    for (size_t i = 0; i < sums.count; i++)
        sums.at[i] = sums.at[i] > 1e-12 && isfinite(sums.at[i]) ? sums.at[i] : 0;
    return sums;
}

struct saved_numbers fold_list(struct pool *pool, const struct saved_numbers *values, size_t width,
                               size_t bins)
{
    struct saved_numbers sums = zeros(pool, bins);
    add_folded(&sums, values, width, 1);
    return without_noise(sums);
}

/* The ranks of the time that `kept` leaves out: from the metric's own ranks, or else from the dropped sites.
 */
static struct saved_numbers remainder_bins(struct breakdown *breakdown, const struct saved_numbers *by_rank,
                                           const struct saved_site_list *sites,
                                           const struct saved_site_list *kept)
{
    struct saved_numbers sums = zeros(&breakdown->pool, breakdown->bins);
    if (by_rank) {
        add_folded(&sums, by_rank, breakdown->bin_ranks, 1);
        EACH (site, kept)
            add_folded(&sums, &site->by_bin, 1, -1);
    } else {
        EACH (site, sites)
            if (site_index >= kept->count)
                add_folded(&sums, site->has_by_bin ? &site->by_bin : &site->by_rank,
                           site->has_by_bin ? 1 : breakdown->bin_ranks, 1);
    }
    return without_noise(sums);
}

/* The metric's `sites` are all of them. `by_rank` is NULL where it has only theirs. */
static void add_metric(struct breakdown *breakdown, struct metric metric, double seconds,
                       const struct saved_numbers *by_rank, size_t top)
{
    static saved_text other_path[] = {"(other)"};
    if (!(seconds > 0) || !isfinite(seconds))
        return;
    struct saved_site_list kept = {.count = MIN(metric.sites.count, top)};
    kept.at = pool_allocate(&breakdown->pool, kept.count + 1, sizeof *kept.at);
    for (size_t i = 0; i < kept.count; i++) {
        kept.at[i] = metric.sites.at[i];
        if (!kept.at[i].has_by_bin && kept.at[i].by_rank.count)
            kept.at[i].by_bin =
                fold_list(&breakdown->pool, &kept.at[i].by_rank, breakdown->bin_ranks, breakdown->bins);
    }
    struct saved_site other = {.path = {.at = other_path, .count = 1}};
    record_finish(&shape_site, &other);
    other.seconds = seconds - seconds_of_sites(&kept);
    if (other.seconds > NEGLIGIBLE_SECONDS) {
        other.by_bin = remainder_bins(breakdown, by_rank, &metric.sites, &kept);
        kept.at[kept.count++] = other;
    }
    metric.sites = kept;
    TABLE_PUSH(&breakdown->metrics, metric);
}

struct breakdown breakdown_of(const struct saved_result *result, size_t top)
{
    struct breakdown breakdown = {.bin_ranks =
                                      MAX(result->bin_ranks, (result->ranks + MAX_BINS - 1) / MAX_BINS)};
    breakdown.bins = (result->ranks + breakdown.bin_ranks - 1) / breakdown.bin_ranks;
    EACH (entry, &result->patterns)
        add_metric(&breakdown, (struct metric){"pattern", entry->id, entry->parent, entry, entry->sites},
                   entry->seconds, entry->has_by_rank ? &entry->by_rank : NULL, top);
    const struct saved_critical_path *path = &result->critical_path;
    add_metric(&breakdown, (struct metric){"cause", "cause", "", NULL, result->causes},
               seconds_of_sites(&result->causes), NULL, top);
    add_metric(&breakdown, (struct metric){"critical_path", "critical_path", "", NULL, path->sites},
               path->seconds, path->has_by_rank ? &path->by_rank : NULL, top);
    add_metric(&breakdown, (struct metric){"profile", "profile", "", NULL, result->profile},
               seconds_of_sites(&result->profile), NULL, top);
    return breakdown;
}

void breakdown_free(struct breakdown *breakdown)
{
    TABLE_FREE(&breakdown->metrics);
    pool_free(&breakdown->pool);
}

#include "analyzer/compare/diff.h"

#include "analyzer/model/queries.h"
#include "analyzer/report/phrase.h"
#include "analyzer/support/json_tree.h"

#include <math.h>

/* Changes below this share of the longer run are not listed. */
#define LISTED_SHARE 0.001
#define COLUMNS "before\tafter\t   change\t"

static struct phrase phrase_growth(const json_t *change)
{
    if (field_number(change, "a") <= 0)
        return phrase("%s", field_number(change, "b") > 0 ? "new" : "0%");
    if (field_number(change, "b") <= 0)
        return phrase("gone");
    return phrase_percent_change(field_number(change, "change") / field_number(change, "a"));
}

static void put_change(struct document *document, const json_t *change, const char *name)
{
    document_row(document, "%s\t%s\t%s\t%s\t%s", phrase_seconds(field_number(change, "a")).text,
                 phrase_seconds(field_number(change, "b")).text,
                 phrase_seconds_change(field_number(change, "change")).text, phrase_growth(change).text,
                 name);
}

static struct phrase phrase_moved(const json_t *site)
{
    const char *earlier = field_text(site, "source_a");
    return *earlier && !field_is(site, "source", earlier)
               ? phrase("%s, was %s", phrase_tree_site(phrase_activity, site).text, earlier)
               : phrase_tree_site(phrase_activity, site);
}

struct listing {
    struct document *document;
    size_t top;
    double smallest; /* seconds */
};

static void put_sites(const struct listing *listing, const json_t *sites, const char *mark)
{
    EACH_ITEM (site, sites)
        if (site_index < listing->top && fabs(field_number(site, "change")) > listing->smallest)
            put_change(listing->document, site, phrase("%s%s", mark, phrase_moved(site).text).text);
}

/* A pattern whose total stands still is listed too when its waiting moved between call sites. */
static bool is_listed(const struct listing *listing, const json_t *entry)
{
    const json_t *largest_site = json_array_get(field(entry, "sites"), 0);
    return fmax(fabs(field_number(entry, "change")), fabs(field_number(largest_site, "change"))) >
           listing->smallest;
}

static size_t put_patterns(const struct listing *listing, const json_t *diff, bool worse)
{
    size_t shown = 0;
    EACH_ITEM (entry, field(diff, "patterns")) {
        if ((field_number(entry, "change") > 0) != worse || !is_listed(listing, entry))
            continue;
        if (!shown++) {
            document_heading(listing->document, worse ? "Worse" : "Better");
            document_table(listing->document, COLUMNS "\tpattern and call sites");
        }
        const char *parent = field_text(entry, "parent");
        put_change(listing->document, entry,
                   phrase("%s%s%s", field_text(entry, "id"), *parent ? ", part of " : "", parent).text);
        if (!*parent)
            put_sites(listing, field(entry, "sites"), "- ");
    }
    return shown;
}

static void put_totals(struct document *document, const json_t *diff)
{
    const json_t *seconds = field(diff, "seconds");
    const json_t *wall = field(seconds, "wall");
    const json_t *ranks = field(diff, "ranks");
    const json_t *efficiency = field(field(diff, "efficiency"), "parallel");
    const json_t *unneeded = field(field(diff, "counts"), "unneeded_pairwise_syncs");
    document_title(document, "The run time went from %s to %s (%s)",
                   phrase_seconds(field_number(wall, "a")).text, phrase_seconds(field_number(wall, "b")).text,
                   phrase_growth(wall).text);
    if (field_number(ranks, "change") != 0)
        document_line(document, TONE_ALERT,
                      "The runs have %.0f and %.0f ranks, and times are sums over ranks; 'tarry scaling' "
                      "compares sizes.",
                      field_number(ranks, "a"), field_number(ranks, "b"));
    if (json_is_false(field(diff, "complete")))
        document_line(document, TONE_ALERT, "At least one of the two traces is incomplete.");
    document_table(document, COLUMNS "\tover all ranks");
    put_change(document, field(seconds, "waiting"), "waiting");
    put_change(document, field(seconds, "mpi"), "in MPI, waiting included");
    if (efficiency)
        document_row(document, "%s\t%s\t\t\tparallel efficiency",
                     phrase_percent(field_number(efficiency, "a")).text,
                     phrase_percent(field_number(efficiency, "b")).text);
    if (field_number(unneeded, "change") != 0)
        document_row(document, "%s\t%s\t\t%s\tunneeded pairwise synchronizations",
                     phrase_number(field_number(unneeded, "a")).text,
                     phrase_number(field_number(unneeded, "b")).text, phrase_growth(unneeded).text);
}

void diff_write(struct document *document, const json_t *diff, size_t top)
{
    const json_t *total = field(field(diff, "seconds"), "total");
    const struct listing listing = {document, top,
                                    LISTED_SHARE * fmax(field_number(total, "a"), field_number(total, "b"))};
    put_totals(document, diff);
    const size_t worse = put_patterns(&listing, diff, true);
    if (!put_patterns(&listing, diff, false) && !worse)
        document_line(document, TONE_PLAIN, "No pattern changed by more than %s of the run.",
                      phrase_percent(LISTED_SHARE).text);
    if (fabs(field_number(json_array_get(field(diff, "causes"), 0), "change")) > listing.smallest) {
        document_heading(document, "Causes");
        document_table(document, COLUMNS "\twaiting caused by");
        put_sites(&listing, field(diff, "causes"), "");
    }
    document_end(document);
}

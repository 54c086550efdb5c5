#include "analyzer/compare/diff.h"

#include "analyzer/model/queries.h"
#include "analyzer/report/sections.h"

#include <math.h>

/* Changes below this share of the longer run are not listed. */
#define LISTED_SHARE 0.001
/* Growth between these is given as a factor. */
#define SMALLEST_FACTOR 10
#define LARGEST_FACTOR 1000
#define COLUMNS "before\tafter\t   change\t"

static struct phrase phrase_growth(struct saved_change change)
{
    if (change.a <= 0)
        return phrase("%s", change.b > 0 ? "new" : "0%");
    if (change.b <= 0)
        return phrase("gone");
    /* A factor of thousands only says that there was next to nothing before. */
    if (change.b >= LARGEST_FACTOR * change.a)
        return phrase("from ~0");
    if (change.b >= SMALLEST_FACTOR * change.a)
        return phrase("x%.0f", change.b / change.a);
    return phrase_percent_change(change.change / change.a);
}

static void put_change(struct document *document, struct saved_change change, const char *name)
{
    document_row(document, "%s\t%s\t%s\t%s\t%s", phrase_seconds(change.a).text, phrase_seconds(change.b).text,
                 phrase_seconds_change(change.change).text, phrase_growth(change).text, name);
}

static struct phrase phrase_moved(const struct saved_site_change *site)
{
    const char *earlier = site->source_a;
    return *earlier && !text_is(site->code.source, earlier)
               ? phrase("%s, was %s", phrase_activity(&site->code).text, earlier)
               : phrase_activity(&site->code);
}

struct listing {
    struct document *document;
    size_t top;
    double smallest; /* seconds */
};

static void put_sites(const struct listing *listing, const struct saved_site_change_list *sites,
                      const char *mark)
{
    EACH (site, sites)
        if (site_index < listing->top && fabs(site->seconds.change) > listing->smallest)
            put_change(listing->document, site->seconds, phrase("%s%s", mark, phrase_moved(site).text).text);
}

static double largest_change(const struct saved_site_change_list *sites)
{
    return sites->count ? fabs(sites->at->seconds.change) : 0;
}

/* A pattern whose total stands still is listed too when its waiting moved between call sites. */
static bool is_listed(const struct listing *listing, const struct saved_pattern_change *entry)
{
    return fmax(fabs(entry->seconds.change), largest_change(&entry->sites)) > listing->smallest;
}

static size_t put_patterns(const struct listing *listing, const struct diff *diff, bool worse)
{
    size_t shown = 0;
    EACH (entry, &diff->saved.patterns) {
        if ((entry->seconds.change > 0) != worse || !is_listed(listing, entry))
            continue;
        if (!shown++) {
            document_heading(listing->document, worse ? "Worse" : "Better");
            document_table(listing->document, COLUMNS "\tpattern and call sites");
        }
        const char *parent = entry->parent;
        put_change(listing->document, entry->seconds,
                   phrase("%s%s%s", entry->id, *parent ? ", part of " : "", parent).text);
        if (!*parent)
            put_sites(listing, &entry->sites, "- ");
    }
    return shown;
}

static void put_functions(const struct listing *listing, const struct diff *diff)
{
    const struct saved_function_change_list *functions = &diff->saved.functions;
    if (!diff->a->functions.count && !diff->b->functions.count)
        return;
    document_heading(listing->document, "Functions, from samples");
    if (!diff->saved.has_functions)
        document_line(listing->document, TONE_PLAIN, "They cannot be compared, as the %s run has no samples.",
                      diff->a->functions.count ? "second" : "first");
    else if (!functions->count)
        document_line(listing->document, TONE_PLAIN, "None changed by more than the noise of sampling.");
    else
        document_table(listing->document, COLUMNS "\town time of");
    EACH (function, functions)
        if (function_index < listing->top)
            put_change(listing->document, function->seconds,
                       phrase_code_at(function->name, function->source).text);
    if (functions->count > listing->top)
        document_line(listing->document, TONE_FAINT, "%s changed less; --top shows more.",
                      phrase_count((double)(functions->count - listing->top), "other function").text);
}

static void put_totals(struct document *document, const struct diff *diff)
{
    const struct saved_change wall = CHANGE_IN(diff, seconds.wall);
    const struct saved_change ranks = diff->saved.ranks;
    const struct saved_change efficiency = CHANGE_IN(diff, efficiency.parallel);
    const struct saved_change unneeded = CHANGE_IN(diff, counts.unneeded_pairwise_syncs);
    document_title(document, "The run time went from %s to %s (%s)", phrase_seconds(wall.a).text,
                   phrase_seconds(wall.b).text, phrase_growth(wall).text);
    if (ranks.change != 0)
        document_line(document, TONE_ALERT,
                      "The runs have %.0f and %.0f ranks, and times are sums over ranks; 'tarry scaling' "
                      "compares sizes.",
                      ranks.a, ranks.b);
    if (!diff->saved.complete)
        document_line(document, TONE_ALERT, "At least one of the two traces is incomplete.");
    document_table(document, COLUMNS "\tover all ranks");
    put_change(document, CHANGE_IN(diff, seconds.waiting), "waiting");
    put_change(document, CHANGE_IN(diff, seconds.mpi), "in MPI, waiting included");
    if (diff->a->efficiency.has_parallel && diff->b->efficiency.has_parallel)
        document_row(document, "%s\t%s\t\t\tparallel efficiency", phrase_percent(efficiency.a).text,
                     phrase_percent(efficiency.b).text);
    if (diff->a->counts.has_unneeded_pairwise_syncs && diff->b->counts.has_unneeded_pairwise_syncs &&
        unneeded.change != 0)
        document_row(document, "%s\t%s\t\t%s\tunneeded pairwise synchronizations",
                     phrase_number(unneeded.a).text, phrase_number(unneeded.b).text,
                     phrase_growth(unneeded).text);
}

void diff_write(struct document *document, const void *record, size_t top)
{
    const struct diff *diff = record;
    const struct saved_change total = CHANGE_IN(diff, seconds.total);
    const struct listing listing = {document, top, LISTED_SHARE * fmax(total.a, total.b)};
    put_totals(document, diff);
    /* What explains the title comes first. */
    const bool is_slower = CHANGE_IN(diff, seconds.wall).change >= 0;
    const size_t first = put_patterns(&listing, diff, is_slower);
    if (!put_patterns(&listing, diff, !is_slower) && !first)
        document_line(document, TONE_PLAIN, "No pattern changed by more than %s of the run.",
                      phrase_percent(LISTED_SHARE).text);
    if (largest_change(&diff->saved.causes) > listing.smallest) {
        document_heading(document, "Causes");
        document_table(document, COLUMNS "\twaiting caused by");
        put_sites(&listing, &diff->saved.causes, "");
    }
    put_functions(&listing, diff);
    document_end(document);
}

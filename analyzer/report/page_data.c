#include "analyzer/report/page_data.h"

#include "analyzer/model/fields.h"
#include "analyzer/report/breakdown.h"
#include "analyzer/report/phrase.h"
#include "analyzer/report/source_lines.h"
#include "patterns/pattern.h"

#include <math.h>
#include <sys/param.h>

enum {
    SITES_PER_METRIC = 150,
    QUOTED_SITES = 5,
    WORST_PER_PATTERN = 5,
    SLICES_PER_RANK = 100,
    DEEPEST_PATH = 64,
    MAX_THREADS = 8192,
    MAX_VALUES = 400000, /* of all sites' ranks together; beyond it, bins get wider */
    LARGEST_WEIGHT = 9999
};

struct page {
    const json_t *result;
    size_t fold, bins, bin_ranks; /* `fold` of the result's bins make one of the page's */
    json_t *names, *name_ids;     /* each function name stands once */
};

static json_t *text(const char *value)
{
    return json_string_nocheck(value);
}

static json_t *copy_number(const json_t *object, const char *key)
{
    return json_real(field_number(object, key));
}

static json_t *name_id(const struct page *page, const char *name)
{
    if (!field(page->name_ids, name)) {
        json_object_set_new_nocheck(page->name_ids, name,
                                    json_integer((json_int_t)json_array_size(page->names)));
        json_array_append_new(page->names, text(phrase_function(name).text));
    }
    return json_incref(field(page->name_ids, name));
}

static double largest_of(const json_t *values)
{
    double largest = 0;
    EACH_ITEM (value, values)
        largest = fmax(largest, json_number_value(value));
    return largest;
}

/* Small whole numbers take a third of the room of seconds. */
static json_t *weights_of(const json_t *values, double largest)
{
    json_t *weights = json_array();
    EACH_ITEM (value, values)
        json_array_append_new(
            weights,
            json_integer(lround(LARGEST_WEIGHT * fmax(share_of(json_number_value(value), largest), 0))));
    return weights;
}

static struct phrase leaf_name(const json_t *site)
{
    const char *source = field_text(site, "source");
    if (!field_is(site, "kind", "between"))
        return phrase("%s%s%s", phrase_function(site_function(site, 0)).text, *source ? " " : "", source);
    const char *end = field_text(site, "source_end");
    return phrase("computation %s \xe2\x86\x92 %s", *source ? source : field_text(site, "after"),
                  *end ? end : field_text(site, "before"));
}

static json_t *page_site(const struct page *page, const json_t *site, bool quoted)
{
    const json_t *functions = field(site, "path");
    const bool region = field_is(site, "kind", "region");
    const size_t dropped = region || field_is(site, "kind", "between") ? 0 : 1;
    json_t *path = json_array();
    EACH_ITEM (function, functions)
        if (function_index + dropped < json_array_size(functions) && function_index < DEEPEST_PATH)
            json_array_append_new(path, name_id(page, value_text(function)));
    if (!region || !json_array_size(path))
        json_array_append_new(path, name_id(page, leaf_name(site).text));
    json_t *bins = fold_list(field(site, "by_bin"), page->fold, page->bins);
    json_t *entry =
        json_pack("{sososososo?}", "path", path, "label", text(phrase_activity(site).text), "seconds",
                  copy_number(site, "seconds"), "weights", weights_of(bins, largest_of(bins)), "code",
                  quoted ? source_lines_of(site) : NULL);
    json_decref(bins);
    return entry;
}

/* The name of a timeline's row; "" when the rank is unknown. */
static json_t *track_of(const json_t *rank, const json_t *thread)
{
    if (!json_is_number(rank))
        return text("");
    return text(
        phrase("rank %zu%s", count_of(rank), thread ? phrase(" t%zu", count_of(thread)).text : "").text);
}

static json_t *page_timeline(const struct page *page, const json_t *worst)
{
    json_t *rows = json_array();
    EACH_ITEM (row, field(worst, "timeline")) {
        json_t *slices = json_array();
        EACH_ITEM (slice, field(row, "slices"))
            if (slice_index < SLICES_PER_RANK)
                json_array_append_new(
                    slices, json_pack("{sosbsoso}", "name", name_id(page, field_text(slice, "name")), "mpi",
                                      json_is_true(field(slice, "mpi")), "begin", copy_number(slice, "begin"),
                                      "end", copy_number(slice, "end")));
        json_array_append_new(rows,
                              json_pack("{soso}", "track", track_of(field(row, "rank"), field(row, "thread")),
                                        "slices", slices));
    }
    return rows;
}

static json_t *page_worst(const struct page *page, const json_t *worst)
{
    const json_t *late_site = field(worst, "late_site");
    return json_pack(
        "{sososososososososo?so?}", "seconds", copy_number(worst, "seconds"), "time",
        copy_number(worst, "time"), "track", track_of(field(worst, "rank"), field(worst, "thread")),
        "lateTrack", track_of(field(worst, "late_rank"), field(worst, "late_thread")), "lateTime",
        copy_number(worst, "late_time"), "sentence", text(phrase_instance(page->result, worst).text),
        "timeline", page_timeline(page, worst), "call", text(site_function(worst, 0)), "code",
        source_lines_of(worst), "lateCode", source_lines_of(late_site));
}

static struct pattern describe_metric(const json_t *metric)
{
    const char *id = field_text(metric, "id");
    if (field_is(metric, "kind", "cause"))
        return (struct pattern){
            .title = "Waiting, by its cause",
            .meaning = "The same waiting, booked on the code and the ranks that made others wait."};
    if (field_is(metric, "kind", "critical_path"))
        return (struct pattern){.title = "Critical path",
                                .meaning = "The chain of work that set the run time."};
    if (field_is(metric, "kind", "profile"))
        return (struct pattern){.title = "All time",
                                .meaning = "Everything between MPI_Init and MPI_Finalize."};
    return pattern_find(id) ? *pattern_find(id) : (struct pattern){.title = id, .meaning = ""};
}

static json_t *page_metric(const struct page *page, const json_t *metric)
{
    const bool is_pattern = field_is(metric, "kind", "pattern");
    const json_t *entry = list_find(field(page->result, "patterns"), "id", field_text(metric, "id"));
    const struct pattern about = describe_metric(metric);
    json_t *sites = json_array();
    EACH_ITEM (site, field(metric, "sites"))
        json_array_append_new(sites, page_site(page, site, site_index < QUOTED_SITES));
    json_t *worst = json_array();
    EACH_ITEM (instance, field(entry, "worst"))
        if (instance_index < WORST_PER_PATTERN)
            json_array_append_new(worst, page_worst(page, instance));
    return json_pack("{sOsOsbsbsososososo}", "id", field(metric, "id"), "parent", field(metric, "parent"),
                     "waiting", is_pattern && pattern_is_waiting(metric), "threads",
                     is_pattern && pattern_is_threads(metric), "title", text(about.title), "meaning",
                     text(about.meaning), "advice", text(about.advice ? about.advice : ""), "sites", sites,
                     "worst", worst);
}

/* Null when the result has no such map, or nothing in it. */
static json_t *page_map(const json_t *map)
{
    double largest = 0;
    EACH_ITEM (row, field(map, "rows"))
        largest = fmax(largest, largest_of(row));
    if (largest <= 0)
        return json_null();
    json_t *rows = json_array();
    EACH_ITEM (row, field(map, "rows"))
        json_array_append_new(rows, weights_of(row, largest));
    return json_pack("{sIsosfso}", "ranksPerRow", (json_int_t)MAX(count_of(field(map, "ranks_per_row")), 1),
                     "secondsPerColumn", copy_number(map, "seconds_per_column"), "largest", largest, "rows",
                     rows);
}

static json_t *page_hosts(const struct page *page)
{
    json_t *hosts = json_array();
    for (size_t rank = 0; page->bin_ranks == 1 && rank < page->bins; rank++)
        json_array_append_new(hosts, text(rank_label(field(page->result, "hosts"), rank)));
    return hosts;
}

/* Threads are left out for ranks that share a bin, since no row stands for one of those. */
static json_t *page_threads(const struct page *page)
{
    json_t *threads = json_array();
    EACH_ITEM (thread, page->bin_ranks == 1 ? field(page->result, "threads") : NULL) {
        if (thread_index == MAX_THREADS)
            break;
        json_t *seconds = json_object();
        EACH_ITEM (entry, field(page->result, "patterns"))
            if (field_number(field(thread, "patterns"), field_text(entry, "id")) > 0)
                json_object_set(seconds, field_text(entry, "id"),
                                field(field(thread, "patterns"), field_text(entry, "id")));
        json_array_append_new(threads, json_pack("{sososo}", "rank", copy_number(thread, "rank"), "thread",
                                                 copy_number(thread, "thread"), "seconds", seconds));
    }
    return threads;
}

json_t *page_data_of(const json_t *result)
{
    json_t *breakdown = breakdown_of(result, SITES_PER_METRIC);
    const size_t bins = count_of(field(breakdown, "bins"));
    size_t values = 0;
    EACH_ITEM (metric, field(breakdown, "metrics"))
        values += bins * json_array_size(field(metric, "sites"));
    struct page page = {result, 1 + values / MAX_VALUES, .names = json_array(), .name_ids = json_object()};
    page.bins = (bins + page.fold - 1) / page.fold;
    page.bin_ranks = page.fold * count_of(field(breakdown, "bin_ranks"));

    json_t *metrics = json_array();
    EACH_ITEM (metric, field(breakdown, "metrics"))
        json_array_append_new(metrics, page_metric(&page, metric));
    json_t *data = json_pack(
        "{sIsIsIsisfsososososo}", "ranks", (json_int_t)result_ranks(result), "bins", (json_int_t)page.bins,
        "binRanks", (json_int_t)page.bin_ranks, "largestWeight", LARGEST_WEIGHT, "total",
        result_seconds(result, "total"), "names", page.names, "hosts", page_hosts(&page), "metrics", metrics,
        "heatMap", page_map(field(result, "heat_map")), "waitMatrix", page_map(field(result, "wait_matrix")));
    json_object_set_new(data, "bytesMatrix", page_map(field(result, "comm_matrix")));
    json_object_set_new(data, "threads", page_threads(&page));
    json_decref(page.name_ids);
    json_decref(breakdown);
    return data;
}

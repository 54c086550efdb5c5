#include "analyzer/report/page_data.h"

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/breakdown.h"
#include "analyzer/report/sections.h"
#include "analyzer/report/source_lines.h"
#include "patterns/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    SITES_PER_METRIC = 150,
    QUOTED_SITES = 5,
    FUNCTIONS_PER_CAUSE = 3,
    WORST_PER_PATTERN = 5,
    SLICES_PER_RANK = 100,
    DEEPEST_PATH = 64,
    MAX_THREADS = 8192,
    MAX_VALUES = 400000, /* of all sites' ranks together; beyond it, bins get wider */
    LARGEST_WEIGHT = 9999
};

struct page {
    const struct saved_result *result;
    size_t fold, bins, bin_ranks; /* `fold` of the result's bins make one of the page's */
    json_t *names, *name_ids;     /* each function name stands once */
};

static json_t *text(const char *value)
{
    return json_string_nocheck(value);
}

static json_t *name_id(const struct page *page, const char *name)
{
    if (!json_object_get(page->name_ids, name)) {
        json_object_set_new_nocheck(page->name_ids, name,
                                    json_integer((json_int_t)json_array_size(page->names)));
        json_array_append_new(page->names, text(phrase_function(name).text));
    }
    return json_incref(json_object_get(page->name_ids, name));
}

static double largest_of(const struct saved_numbers *values)
{
    double largest = 0;
    EACH (value, values)
        largest = fmax(largest, *value);
    return largest;
}

/* Small whole numbers take a third of the room of seconds. */
static json_t *weights_of(const struct saved_numbers *values, double largest)
{
    json_t *weights = json_array();
    EACH (value, values)
        json_array_append_new(weights,
                              json_integer(lround(LARGEST_WEIGHT * fmax(share_of(*value, largest), 0))));
    return weights;
}

static struct phrase leaf_name(const struct saved_site *site)
{
    const char *source = site->source;
    if (!text_is(site->kind, "between"))
        return phrase("%s%s%s", phrase_function(site_function(site, 0)).text, *source ? " " : "", source);
    const char *end = site->source_end;
    return phrase("computation %s \xe2\x86\x92 %s", *source ? source : site->after,
                  *end ? end : site->before);
}

static const char *reason_words(const char *reason)
{
    static const char *const words[][2] = {{"work", "the program's own work"},
                                           {"io", "file I/O"},
                                           {"blocked", "sleeping or locks"},
                                           {"preempted", "time without a core"},
                                           {"kernel", "page faults and other kernel time"},
                                           {"device", "waiting for a device"}};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (text_is(reason, words[i][0]))
            return words[i][1];
    return reason;
}

/* Sentences on a cause's reason and functions; none for other sites. */
static json_t *explanation_of(const struct saved_site *site)
{
    json_t *lines = json_array();
    if (*site->reason)
        json_array_append_new(lines, text(phrase("Main reason: %s.", reason_words(site->reason)).text));
    EACH (function, &site->functions)
        if (function_index < FUNCTIONS_PER_CAUSE)
            json_array_append_new(lines, text(phrase("%s of this waiting, over all ranks, is due to %s.",
                                                     phrase_seconds(function->seconds).text,
                                                     phrase_code_at(function->name, function->source).text)
                                                  .text));
    return lines;
}

static json_t *page_site(const struct page *page, const struct saved_site *site, bool quoted)
{
    const struct saved_texts *functions = &site->path;
    const bool region = text_is(site->kind, "region");
    const size_t dropped = region || text_is(site->kind, "between") ? 0 : 1;
    json_t *path = json_array();
    EACH (function, functions)
        if (function_index + dropped < functions->count && function_index < DEEPEST_PATH)
            json_array_append_new(path, name_id(page, *function));
    if (!region || !json_array_size(path))
        json_array_append_new(path, name_id(page, leaf_name(site).text));
    struct pool pool = {0};
    const struct saved_numbers bins = fold_list(&pool, &site->by_bin, page->fold, page->bins);
    json_t *entry =
        json_pack("{sososososo?so}", "path", path, "label", text(phrase_activity(site).text), "seconds",
                  json_real(site->seconds), "weights", weights_of(&bins, largest_of(&bins)), "code",
                  quoted ? source_lines_of(site) : NULL, "explanation", explanation_of(site));
    pool_free(&pool);
    return entry;
}

/* The name of a timeline's row; "" when the rank is unknown. */
static json_t *track_of(bool has_rank, size_t rank, bool has_thread, size_t thread)
{
    if (!has_rank)
        return text("");
    return text(phrase("rank %zu%s", rank, has_thread ? phrase(" t%zu", thread).text : "").text);
}

static json_t *page_timeline(const struct page *page, const struct saved_instance *worst)
{
    json_t *rows = json_array();
    EACH (row, &worst->timeline) {
        json_t *slices = json_array();
        EACH (slice, &row->slices)
            if (slice_index < SLICES_PER_RANK)
                json_array_append_new(slices, json_pack("{sosbsoso}", "name", name_id(page, slice->name),
                                                        "mpi", slice->mpi, "begin", json_real(slice->begin),
                                                        "end", json_real(slice->end)));
        json_array_append_new(rows,
                              json_pack("{soso}", "track",
                                        track_of(row->has_rank, row->rank, row->has_thread, row->thread),
                                        "slices", slices));
    }
    return rows;
}

static json_t *page_worst(const struct page *page, const struct saved_instance *worst)
{
    const struct saved_site *late_site = &worst->late_site;
    return json_pack(
        "{sososososososososo?so?}", "seconds", json_real(worst->site.seconds), "time", json_real(worst->time),
        "track", track_of(worst->has_rank, worst->rank, worst->has_thread, worst->thread), "lateTrack",
        track_of(worst->has_late_rank, worst->late_rank, worst->has_late_thread, worst->late_thread),
        "lateTime", json_real(worst->late_time), "sentence", text(phrase_instance(page->result, worst).text),
        "timeline", page_timeline(page, worst), "call", text(site_function(&worst->site, 0)), "code",
        source_lines_of(&worst->site), "lateCode", source_lines_of(late_site));
}

static struct pattern describe_metric(const struct metric *metric)
{
    const char *id = metric->id;
    if (text_is(metric->kind, "cause"))
        return (struct pattern){
            .title = "Waiting, by its cause",
            .meaning = "The same waiting, booked on the code and the ranks that made others wait."};
    if (text_is(metric->kind, "critical_path"))
        return (struct pattern){.title = "Critical path",
                                .meaning = "The chain of work that set the run time."};
    if (text_is(metric->kind, "profile"))
        return (struct pattern){.title = "All time",
                                .meaning = "Everything between MPI_Init and MPI_Finalize."};
    return pattern_find(id) ? *pattern_find(id) : (struct pattern){.title = id, .meaning = ""};
}

static json_t *page_metric(const struct page *page, const struct metric *metric)
{
    const struct saved_pattern *entry = metric->pattern;
    const struct pattern about = describe_metric(metric);
    json_t *sites = json_array();
    EACH (site, &metric->sites)
        json_array_append_new(sites, page_site(page, site, site_index < QUOTED_SITES));
    json_t *worst = json_array();
    for (size_t i = 0; entry && i < MIN(entry->worst.count, WORST_PER_PATTERN); i++)
        json_array_append_new(worst, page_worst(page, &entry->worst.at[i]));
    return json_pack("{sososbsbsososososo}", "id", text(metric->id), "parent", text(metric->parent),
                     "waiting", entry && pattern_is_waiting(entry), "threads",
                     entry && pattern_is_threads(entry), "title", text(about.title), "meaning",
                     text(about.meaning), "advice", text(about.advice ? about.advice : ""), "sites", sites,
                     "worst", worst);
}

/* Null when the result has no such map, or nothing in it. */
static json_t *page_map(const struct saved_map *map)
{
    double largest = 0;
    EACH (row, &map->rows)
        largest = fmax(largest, largest_of(row));
    if (largest <= 0)
        return json_null();
    json_t *rows = json_array();
    EACH (row, &map->rows)
        json_array_append_new(rows, weights_of(row, largest));
    return json_pack("{sIsosfso}", "ranksPerRow", (json_int_t)MAX(map->ranks_per_row, 1), "secondsPerColumn",
                     json_real(map->seconds_per_column), "largest", largest, "rows", rows);
}

static json_t *page_hosts(const struct page *page)
{
    json_t *hosts = json_array();
    for (size_t rank = 0; page->bin_ranks == 1 && rank < page->bins; rank++)
        json_array_append_new(hosts, text(rank_label(&page->result->hosts, rank)));
    return hosts;
}

/* Threads are left out for ranks that share a bin, since no row stands for one of those. */
static json_t *page_threads(const struct page *page)
{
    json_t *threads = json_array();
    EACH (thread, &page->result->threads) {
        if (thread_index == MAX_THREADS || page->bin_ranks > 1)
            break;
        json_t *seconds = json_object();
        EACH (entry, &page->result->patterns)
            if (named_number(&thread->patterns, entry->id) > 0)
                json_object_set_new(seconds, entry->id,
                                    json_real(named_number(&thread->patterns, entry->id)));
        json_array_append_new(threads,
                              json_pack("{sososo}", "rank", json_real((double)thread->rank), "thread",
                                        json_real((double)thread->thread), "seconds", seconds));
    }
    return threads;
}

json_t *page_data_of(const struct saved_result *result)
{
    struct breakdown parts = breakdown_of(result, SITES_PER_METRIC);
    const size_t bins = parts.bins;
    size_t values = 0;
    EACH (metric, &parts.metrics)
        values += bins * metric->sites.count;
    struct page page = {result, 1 + values / MAX_VALUES, .names = json_array(), .name_ids = json_object()};
    page.bins = (bins + page.fold - 1) / page.fold;
    page.bin_ranks = page.fold * parts.bin_ranks;

    json_t *metrics = json_array();
    EACH (metric, &parts.metrics)
        json_array_append_new(metrics, page_metric(&page, metric));
    json_t *data =
        json_pack("{sIsIsIsisfsososososo}", "ranks", (json_int_t)result->ranks, "bins", (json_int_t)page.bins,
                  "binRanks", (json_int_t)page.bin_ranks, "largestWeight", LARGEST_WEIGHT, "total",
                  result->seconds.total, "names", page.names, "hosts", page_hosts(&page), "metrics", metrics,
                  "heatMap", page_map(&result->heat_map), "waitMatrix", page_map(&result->wait_matrix));
    json_object_set_new(data, "bytesMatrix", page_map(&result->comm_matrix));
    json_object_set_new(data, "threads", page_threads(&page));
    json_decref(page.name_ids);
    breakdown_free(&parts);
    return data;
}

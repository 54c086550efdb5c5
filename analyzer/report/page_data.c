#include "analyzer/report/page_data.h"

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/breakdown.h"
#include "analyzer/report/page_chains.h"
#include "analyzer/report/sections.h"
#include "patterns/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    SITES_PER_METRIC = 150,
    FUNCTIONS_PER_CAUSE = 3,
    WORST_PER_PATTERN = 5,
    DEEPEST_PATH = 64,
    MAX_THREADS = 8192,
    MAX_VALUES = 250000,      /* of all sites' ranks together; beyond it, bins get wider */
    MAX_RANK_VALUES = 200000, /* of the metrics' own lists, where ranks share bins */
    MAX_CHAINS = 256,
    SMALLEST_EXPONENT = -12
};

struct page {
    const struct saved_result *result;
    size_t fold, bins, bin_ranks; /* `fold` of the result's bins make one of the page's */
    json_t *names, *name_ids;     /* each function name stands once */
    struct quotes *quotes;
    json_t *chains;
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

/* Four digits with their exponent before them take under half of the room of a real number. */
static json_t *packed(const struct saved_numbers *values)
{
    json_t *codes = json_array();
    EACH (value, values) {
        const double exponent = *value > 0 ? floor(log10(*value)) : -INFINITY;
        json_array_append_new(codes,
                              json_integer(exponent < SMALLEST_EXPONENT || !isfinite(exponent)
                                               ? 0
                                               : 10000 * lround(exponent - SMALLEST_EXPONENT) +
                                                     lround(fmin(*value / pow(10, exponent - 3), 9999))));
    }
    return codes;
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

static json_t *page_site(const struct page *page, const struct saved_site *site)
{
    const struct saved_texts *functions = &site->path;
    const bool region = text_is(site->kind, "region");
    const size_t dropped = region || text_is(site->kind, "between") ? 0 : 1;
    json_t *path = json_array();
    EACH (function, functions)
        if (function_index + dropped < functions->count && function_index < DEEPEST_PATH)
            json_array_append_new(path, name_id(page, *function));
    const json_int_t depth = (json_int_t)json_array_size(path);
    if (!region || !depth)
        json_array_append_new(path, name_id(page, leaf_name(site).text));
    struct pool pool = {0};
    const struct saved_numbers bins = fold_list(&pool, &site->by_bin, page->fold, page->bins);
    json_t *blamed = json_array();
    EACH (function, &site->functions)
        json_array_append_new(blamed, json_pack("[of]", name_id(page, function->name), function->seconds));
    json_t *entry = json_pack("{sosIsososfsosososo}", "path", path, "depth", depth, "label",
                              text(phrase_activity(site).text), "call",
                              dropped ? name_id(page, site_function(site, 0)) : json_integer(-1), "seconds",
                              site->seconds, "bins", packed(&bins), "code", quote_of(page->quotes, site),
                              "blamed", blamed, "explanation", explanation_of(site));
    pool_free(&pool);
    return entry;
}

/* The index of a new entry of the page's chains; null where the result has no such chain. */
static json_t *add_chain(const struct page *page, bool has_chain, size_t index)
{
    const struct saved_chain_list *chains = &page->result->chains;
    if (!has_chain || index >= chains->count || !chains->at[index].has_picture ||
        json_array_size(page->chains) >= MAX_CHAINS)
        return json_null();
    json_array_append_new(page->chains, page_chain(page->result, &chains->at[index], page->quotes));
    return json_integer((json_int_t)json_array_size(page->chains) - 1);
}

static json_t *page_worst(const struct page *page, const struct saved_pattern *pattern,
                          const struct saved_instance *worst)
{
    json_t *chain = add_chain(page, worst->has_chain, worst->chain);
    if (json_is_null(chain)) {
        chain = json_integer((json_int_t)json_array_size(page->chains));
        json_array_append_new(page->chains,
                              page_chain_of_instance(page->result, pattern, worst, page->quotes));
    }
    return json_pack("{sfso}", "seconds", worst->site.seconds, "chain", chain);
}

static json_t *page_findings(const struct page *page)
{
    struct pool pool = {0};
    const struct saved_finding_list findings =
        page->result->has_findings ? page->result->findings
                                   : find_what_to_fix(page->result, &(remedy_table){0}, &pool);
    json_t *list = json_array();
    EACH (finding, &findings) {
        json_t *ranks = json_array();
        EACH (rank, &finding->ranks)
            if (rank_index && *rank == rank[-1] + 1)
                json_array_set_new(ranks, json_array_size(ranks) - 1, json_real(*rank));
            else
                for (int end = 0; end < 2; end++)
                    json_array_append_new(ranks, json_real(*rank));
        json_array_append_new(list, json_pack("{sosososbso}", "text", text(finding->text), "function",
                                              text(phrase_function(finding->function).text), "ranks", ranks,
                                              "isFlaw", flaw_named(finding->id) != NO_FLAW, "chain",
                                              add_chain(page, finding->has_chain, finding->chain)));
    }
    pool_free(&pool);
    return list;
}

static json_t *page_functions(const struct page *page)
{
    json_t *list = json_array();
    EACH (function, &page->result->functions) {
        const struct saved_site place = {.source = function->source, .file = function->file};
        json_array_append_new(list,
                              json_pack("{sososfsfsfso}", "name", text(phrase_function(function->name).text),
                                        "source", text(function->source), "self", function->self_seconds,
                                        "total", function->seconds, "caused", function->caused_seconds,
                                        "code", quote_of(page->quotes, &place)));
    }
    return list;
}

/* What a metric's seconds are a share of. Threads have more time than their ranks, and a path has less. */
static json_t *whole_of(const struct saved_result *result, const struct metric *metric)
{
    const struct saved_times *seconds = &result->seconds;
    if (text_is(metric->kind, "critical_path"))
        return json_pack("[fs]", seconds->wall, "the run time");
    const bool is_of_ranks = metric->pattern && !pattern_is_threads(metric->pattern) &&
                             fmax(rank_waiting(result), metric->pattern->seconds) <= seconds->total;
    return seconds->thread_total > 0 && !is_of_ranks
               ? json_pack("[fs]", seconds->thread_total, "the threads' time")
               : json_pack("[fs]", seconds->total, "the run");
}

/* Where ranks share bins, the metrics that matter most keep a value for each. */
static void add_ranks(const struct page *page, const struct breakdown *parts, json_t *metrics)
{
    const struct saved_result *result = page->result;
    struct pool pool = {0};
    struct saved_numbers caused = {0};
    EACH (cause, &result->causes)
        EACH (seconds, &cause->by_rank) {
            if (seconds_index == caused.count)
                APPEND(&pool, &caused, 0);
            caused.at[seconds_index] += *seconds;
        }
    size_t room = MAX(MAX_RANK_VALUES, 2 * result->ranks);
    for (int of_patterns = 0; of_patterns < 2 && page->bin_ranks > 1; of_patterns++)
        EACH (metric, &parts->metrics) {
            const struct saved_numbers *by_rank = metric->pattern                  ? &metric->pattern->by_rank
                                                  : text_is(metric->kind, "cause") ? &caused
                                                  : text_is(metric->kind, "critical_path")
                                                      ? &result->critical_path.by_rank
                                                      : NULL;
            if ((metric->pattern != NULL) != of_patterns || !by_rank || by_rank->count != result->ranks ||
                room < by_rank->count)
                continue;
            room -= by_rank->count;
            json_object_set_new(json_array_get(metrics, metric_index), "byRank", packed(by_rank));
        }
    pool_free(&pool);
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
        json_array_append_new(sites, page_site(page, site));
    json_t *worst = json_array();
    for (size_t i = 0; entry && i < MIN(entry->worst.count, WORST_PER_PATTERN); i++)
        json_array_append_new(worst, page_worst(page, entry, &entry->worst.at[i]));
    return json_pack("{sosososbsbsbsososososo}", "whole", whole_of(page->result, metric), "id",
                     text(metric->id), "parent", text(metric->parent), "waiting",
                     entry && pattern_is_waiting(entry), "threads", entry && pattern_is_threads(entry),
                     "device", entry && pattern_is_devices(entry) && pattern_counts(entry), "title",
                     text(about.title), "meaning", text(about.meaning), "advice",
                     text(about.advice ? about.advice : ""), "sites", sites, "worst", worst);
}

static json_t *packed_rows(const struct saved_numbers_list *rows)
{
    json_t *list = json_array();
    EACH (row, rows)
        json_array_append_new(list, packed(row));
    return list;
}

/* Null when the result has no such map, or nothing in it. */
static json_t *page_map(const struct saved_map *map)
{
    double largest = 0;
    EACH (row, &map->rows)
        largest = fmax(largest, largest_of(row));
    if (largest <= 0)
        return json_null();
    return json_pack("{sIsfsoso}", "ranksPerRow", (json_int_t)MAX(map->ranks_per_row, 1), "secondsPerColumn",
                     map->seconds_per_column, "rows", packed_rows(&map->rows), "messages",
                     packed_rows(&map->messages));
}

/* Runs of ranks on one host: its name, and their count. */
static json_t *page_hosts(const struct saved_labels *labels)
{
    json_t *runs = json_array();
    for (size_t first = 0, end = 0; first < labels->by_rank.count; first = end) {
        while (end < labels->by_rank.count && labels->by_rank.at[end] == labels->by_rank.at[first])
            end++;
        json_array_append_new(runs,
                              json_pack("[oI]", text(rank_label(labels, first)), (json_int_t)(end - first)));
    }
    return runs;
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
    struct quotes quotes = quotes_new();
    struct page page = {result,
                        1 + values / MAX_VALUES,
                        .names = json_array(),
                        .name_ids = json_object(),
                        .quotes = &quotes,
                        .chains = json_array()};
    page.bins = (bins + page.fold - 1) / page.fold;
    page.bin_ranks = page.fold * parts.bin_ranks;

    /* What comes first is the first to be quoted. */
    json_t *findings = page_findings(&page), *stuck = page_stuck(result, &quotes), *metrics = json_array();
    EACH (metric, &parts.metrics)
        json_array_append_new(metrics, page_metric(&page, metric));
    add_ranks(&page, &parts, metrics);
    json_t *data = json_pack("{sIsIsIsfsfsosososososo}", "ranks", (json_int_t)result->ranks, "bins",
                             (json_int_t)page.bins, "binRanks", (json_int_t)page.bin_ranks, "start",
                             start_of_wall(result), "wall", result->seconds.wall, "reported",
                             text(result->selection.ranks), "names", page.names, "metrics", metrics,
                             "findings", findings, "chains", page.chains, "stuck", stuck);
    json_object_set_new(data, "hosts", page_hosts(&result->hosts));
    json_object_set_new(data, "heatMap", page_map(&result->heat_map));
    json_object_set_new(data, "waitMatrix", page_map(&result->wait_matrix));
    json_object_set_new(data, "bytesMatrix", page_map(&result->comm_matrix));
    json_object_set_new(data, "threads", page_threads(&page));
    json_object_set_new(data, "functions", page_functions(&page));
    json_object_set_new(data, "quotes", quotes_finish(&quotes));
    json_decref(page.name_ids);
    breakdown_free(&parts);
    return data;
}

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

struct phrase phrase_rank(const struct saved_result *result, size_t rank)
{
    const char *host = rank_label(&result->hosts, rank);
    return *host && result->hosts.names.count > 1 ? phrase("rank %zu (%s)", rank, host)
                                                  : phrase("rank %zu", rank);
}

struct phrase phrase_rank_list(const struct saved_numbers *ranks)
{
    struct rank_ranges ranges = {0};
    EACH (rank, ranks)
        rank_ranges_add(&ranges, (size_t)fmin(*rank, INT32_MAX));
    return phrase_ranges(&ranges);
}

/* Up to two hosts by name, more by their number. */
static struct phrase phrase_hosts(json_t *hosts)
{
    if (json_object_size(hosts) > 2)
        return phrase_count((double)json_object_size(hosts), "host");
    struct phrase names = {""};
    for (void *at = json_object_iter(hosts); at; at = json_object_iter_next(hosts, at))
        phrase_append(&names, "%s%s", *names.text ? ", " : "", json_object_iter_key(at));
    return names;
}

struct phrase phrase_main_ranks(const struct saved_result *result, const struct saved_numbers *by_rank)
{
    const double threshold = main_threshold(by_rank);
    const struct saved_labels *labels = &result->hosts;
    struct rank_ranges ranges = {0};
    json_t *hosts = json_object();
    double total = 0;
    double held = 0;
    for (size_t rank = 0; rank < by_rank->count; rank++) {
        const double value = number_at(by_rank, rank);
        total += value;
        if (value < threshold)
            continue;
        held += value;
        rank_ranges_add(&ranges, rank);
        if (*rank_label(labels, rank) && labels->names.count > 1)
            json_object_set_new_nocheck(hosts, rank_label(labels, rank), json_true());
    }
    struct phrase notes = phrase_hosts(hosts);
    json_decref(hosts);
    if (!ranges.count)
        return (struct phrase){""};
    if (held < 0.9 * total)
        phrase_append(&notes, "%sother ranks %s", *notes.text ? "; " : "",
                      phrase_percent(1 - held / total).text);
    const bool all = ranges.count > 1 && ranges.count == result->ranks;
    const struct phrase ranks = all ? phrase("all ranks") : phrase_ranges(&ranges);
    return *notes.text ? phrase("%s (%s)", ranks.text, notes.text) : ranks;
}

struct phrase phrase_thread(const struct saved_result *result, size_t rank, bool has_thread, size_t thread)
{
    const struct phrase owner = phrase_rank(result, rank);
    const struct saved_stream *stream = has_thread ? stream_of(result, rank, thread) : NULL;
    if (stream)
        return phrase("stream %s of %s", stream->name, owner.text);
    return has_thread && (result->seconds.has_thread_total || !result->has_devices)
               ? phrase("thread %zu of %s", thread, owner.text)
               : owner;
}

struct phrase phrase_instance(const struct saved_result *result, const struct saved_instance *worst)
{
    struct phrase sentence =
        phrase("%s waited in %s", phrase_thread(result, worst->rank, worst->has_thread, worst->thread).text,
               phrase_site(&worst->site).text);
    if (worst->has_late_rank)
        phrase_append(
            &sentence, " for %s",
            phrase_thread(result, worst->late_rank, worst->has_late_thread, worst->late_thread).text);
    if (*site_function(&worst->late_site, 0))
        phrase_append(&sentence, " to %s %s",
                      worst->has_late_thread && stream_of(result, worst->late_rank, worst->late_thread)
                          ? "finish"
                          : "reach",
                      phrase_site(&worst->late_site).text);
    return sentence;
}

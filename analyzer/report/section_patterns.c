/* The kinds of waiting: where each happened, who waited for whom, and what to do about it. */
#include "analyzer/report/sections.h"

#include "patterns/pattern.h"

#include <string.h>

enum { BRIEF_SITES = 2, BRIEF_MENTIONS = 3 };

static struct phrase phrase_size(const struct view *view, const struct saved_pattern *entry)
{
    const double seconds = entry->seconds;
    if (pattern_is_threads(entry))
        return phrase("%s of thread time, %s of all", phrase_seconds(seconds).text,
                      phrase_percent(share_of_threads(view, seconds)).text);
    if (pattern_is_devices(entry) && !pattern_counts(entry))
        return phrase("%s over all streams", phrase_seconds(seconds).text);
    return phrase("%s in %s, %s of the run", phrase_seconds(seconds).text,
                  phrase_count(entry->instances, "call").text,
                  phrase_percent(share_of_run(view, seconds)).text);
}

static void put_sites(const struct view *view, const struct saved_pattern *entry)
{
    const struct saved_site_list *sites = &entry->sites;
    EACH (site, sites) {
        const double share = share_of(site->seconds, entry->seconds);
        if (view->brief ? site_index == BRIEF_SITES || (site_index && share < 0.1) : site_index == view->top)
            break;
        document_detail(view->document, site_index ? " " : "Where", "%s%s", phrase_site(site).text,
                        share < 0.995 ? phrase(": %s", phrase_percent(share).text).text : "");
    }
}

static void put_ranks(const struct view *view, const struct saved_pattern *entry)
{
    const struct phrase waiting = phrase_main_ranks(view->result, &entry->by_rank);
    const struct phrase late = phrase_main_ranks(view->result, &entry->by_late_rank);
    if (!*waiting.text)
        return;
    if (!*late.text || pattern_is_threads(entry) || pattern_is_devices(entry))
        document_detail(view->document, "Who", "%s", waiting.text);
    else if (text_is(entry->id, "lock_contention") && strcmp(waiting.text, late.text) == 0)
        document_detail(view->document, "Who", "%s waited, and were the lock holder in turn", waiting.text);
    else if (text_is(entry->id, "lock_contention"))
        document_detail(view->document, "Who", "%s waited for the lock holder, %s", waiting.text, late.text);
    else if (strcmp(waiting.text, late.text) == 0)
        document_detail(view->document, "Who", "%s waited for each other", waiting.text);
    else
        document_detail(view->document, "Who", "%s waited for %s", waiting.text, late.text);
}

static void put_shares(const struct view *view, const struct saved_pattern *entry)
{
    EACH (part, &view->result->patterns) {
        const double seconds = part->seconds;
        const struct pattern *pattern = pattern_find(part->id);
        if (!text_is(part->parent, entry->id) || !*part->parent ||
            seconds <= (view->brief ? 0.1 * entry->seconds : 0))
            continue;
        document_detail(view->document, "Of this", "%s is %s. %s", phrase_seconds(seconds).text, part->id,
                        pattern ? pattern->advice : "");
    }
}

static void put_pattern(const struct view *view, const struct saved_pattern *entry, size_t number)
{
    const char *id = entry->id;
    const struct pattern *pattern = pattern_find(id);
    document_item(view->document, number, "%s: %s [%s]", pattern_title(id), phrase_size(view, entry).text,
                  id);
    if (pattern)
        document_detail(view->document, "", "%s", pattern->meaning);
    put_sites(view, entry);
    put_ranks(view, entry);
    if (pattern)
        document_detail(view->document, "Advice", "%s", pattern->advice);
    put_shares(view, entry);
}

static void put_pairwise_syncs(const struct view *view)
{
    const double all = view->result->counts.pairwise_syncs;
    const double unneeded = view->result->counts.unneeded_pairwise_syncs;
    if (all <= 0)
        return;
    if (unneeded <= 0)
        document_line(view->document, TONE_PLAIN, "One-sided: 0 of %s were unneeded.",
                      phrase_count(all, "pairwise synchronization").text);
    else
        document_line(view->document, TONE_PLAIN,
                      "One-sided: %s of %s (%s) were unneeded, as no data moved between the two ranks.%s",
                      phrase_number(unneeded).text, phrase_count(all, "pairwise synchronization").text,
                      phrase_percent(unneeded / all).text,
                      unneeded < all / 4 ? ""
                                         : " Synchronize only real partners, with post/start/complete/wait.");
}

/* Patterns that are only named, with their time. */
struct mentions {
    struct phrase listed;
    size_t count, unlisted;
};

static void mention(const struct view *view, struct mentions *mentions, const struct saved_pattern *entry)
{
    if (view->brief && mentions->count == BRIEF_MENTIONS)
        mentions->unlisted++;
    else
        phrase_append(&mentions->listed, "%s%s %s", mentions->count++ ? ", " : "", entry->id,
                      phrase_seconds(entry->seconds).text);
}

static void put_mentions(const struct view *view, const char *label, const struct mentions *mentions)
{
    if (mentions->count)
        document_line(view->document, TONE_PLAIN, "%s: %s%s.", label, mentions->listed.text,
                      mentions->unlisted ? phrase(" and %zu more", mentions->unlisted).text : "");
}

/* Whether a pattern with this share of the waiting is shown in full. */
static bool has_room(const struct view *view, size_t shown, double share)
{
    return shown < view->top && (!shown || !view->brief || share >= 0.1);
}

void section_patterns(const struct view *view)
{
    const double waiting = rank_waiting(view->result);
    struct mentions smaller = {0};
    struct mentions completion = {0};
    size_t shown = 0;
    if (result_is_profile(view->result))
        return;
    if (view->result->ranks == 1 && waiting <= 0 &&
        (thread_waiting(view->result) > 0 || view->result->has_devices))
        return;
    document_heading(view->document, "Where ranks waited");
    EACH (entry, &view->result->patterns) {
        const double seconds = entry->seconds;
        if (seconds <= 0 || *entry->parent || pattern_is_threads(entry) || pattern_is_devices(entry))
            continue;
        if (!pattern_is_waiting(entry)) {
            if (is_shown(view, seconds))
                mention(view, &completion, entry);
            continue;
        }
        if (has_room(view, shown, share_of(seconds, waiting)))
            put_pattern(view, entry, ++shown);
        else
            mention(view, &smaller, entry);
    }
    if (!shown)
        document_line(view->document, TONE_PLAIN, "No waiting was found.");
    put_mentions(view, "Smaller", &smaller);
    put_mentions(view, "Not waiting, but finishing a collective", &completion);
    put_pairwise_syncs(view);
}

void section_threads(const struct view *view)
{
    const double waiting = thread_waiting(view->result);
    struct mentions smaller = {0};
    size_t shown = 0;
    if (waiting <= 0)
        return;
    document_heading(view->document, "Where threads waited");
    EACH (entry, &view->result->patterns) {
        if (!pattern_is_threads(entry) || entry->seconds <= 0)
            continue;
        if (has_room(view, shown, entry->seconds / waiting))
            put_pattern(view, entry, ++shown);
        else
            mention(view, &smaller, entry);
    }
    put_mentions(view, "Smaller", &smaller);
    if (view->result->threads.count && !view->document->html)
        document_line(view->document, TONE_FAINT, "'tarry report --rank R' shows each thread of a rank.");
}

void put_device_patterns(const struct view *view)
{
    size_t shown = 0;
    EACH (entry, &view->result->patterns)
        if (pattern_is_devices(entry) && is_shown(view, entry->seconds) &&
            (pattern_counts(entry) || !view->brief))
            put_pattern(view, entry, ++shown);
}

static void put_worst(const struct view *view, const struct saved_pattern *entry)
{
    EACH (worst, &entry->worst) {
        if (worst_index == view->top)
            break;
        if (!worst_index) {
            document_heading(view->document, "Longest instances");
            document_table(view->document, "length\tat\twho");
        }
        document_row(view->document, "%s\t%.3f s\t%s", phrase_seconds(worst->site.seconds).text,
                     start_of_wall(view->result) + worst->time, phrase_instance(view->result, worst).text);
    }
}

void section_one_pattern(const struct view *view, const char *id)
{
    const struct saved_pattern *entry = saved_pattern_of(view->result, id);
    const struct pattern *pattern = pattern_find(id);
    document_title(view->document, "%s: %s [%s]", pattern_title(id),
                   entry ? phrase_size(view, entry).text : "not found in this run", id);
    if (pattern)
        document_detail(view->document, "", "%s", pattern->meaning);
    if (!entry)
        return;
    if (*entry->parent)
        document_detail(view->document, "Part of", "%s", entry->parent);
    put_ranks(view, entry);
    if (pattern)
        document_detail(view->document, "Advice", "%s", pattern->advice);
    put_shares(view, entry);

    document_heading(view->document, "Call sites");
    document_table(view->document, "time\tshare\tinstances\tcall path");
    EACH (site, &entry->sites)
        if (site_index < view->top)
            document_row(view->document, "%s\t%s\t%s\t%s %s", phrase_seconds(site->seconds).text,
                         phrase_percent(share_of(site->seconds, entry->seconds)).text,
                         phrase_number(site->instances).text, phrase_path(site).text,
                         *site->source ? phrase("(%s)", site->source).text : "");
    put_worst(view, entry);
}

/* One rank: what it waited in, what it made others wait for, and its threads. */
#include "analyzer/report/sections.h"

static void put_waiting(const struct view *view, size_t rank)
{
    ranking rows = {0};
    EACH (entry, &view->result->patterns)
        if (!*entry->parent &&
            (number_at(&entry->by_rank, rank) > 0 || number_at(&entry->by_late_rank, rank) > 0))
            ranking_add(&rows, entry, number_at(&entry->by_rank, rank));
    ranking_sort(&rows);
    if (rows.count)
        document_table(view->document, "it waited\tothers waited for it\tpattern");
    else
        document_line(view->document, TONE_PLAIN, "It neither waited nor was waited for.");
    EACH (row, &rows) {
        const struct saved_pattern *entry = row->item;
        document_row(view->document, "%s\t%s\t%s", phrase_seconds(row->value).text,
                     phrase_seconds(number_at(&entry->by_late_rank, rank)).text, entry->id);
    }
    TABLE_FREE(&rows);
}

static void put_causes(const struct view *view, size_t rank)
{
    ranking rows = {0};
    EACH (cause, &view->result->causes)
        if (number_at(&cause->by_rank, rank) > 0 && !site_is_unplaced(cause))
            ranking_add(&rows, cause, number_at(&cause->by_rank, rank));
    ranking_sort(&rows);
    if (rows.count)
        document_heading(view->document, "Waiting that it caused");
    EACH (row, &rows)
        if (row_index < view->top)
            document_item(view->document, 0, "%s: %s", phrase_seconds(row->value).text,
                          phrase_activity(row->item).text);
    TABLE_FREE(&rows);
}

static void put_thread(const struct view *view, const struct saved_thread *thread)
{
    struct phrase parts = {""};
    double waited = 0;
    EACH (entry, &view->result->patterns) {
        const double seconds = named_number(&thread->patterns, entry->id);
        if (seconds <= 0 || !pattern_counts(entry))
            continue;
        waited += seconds;
        phrase_append(&parts, "%s%s %s", *parts.text ? ", " : "", entry->id, phrase_seconds(seconds).text);
    }
    document_row(view->document, "%zu\t%s\t%s\t%s", thread->thread, phrase_seconds(waited).text,
                 phrase_percent(share_of(waited, recorded_wall_of(view->result, thread->rank))).text,
                 parts.text);
}

void section_one_rank(const struct view *view, size_t rank)
{
    document_title(view->document, "Waiting of %s", phrase_rank(view->result, rank).text);
    put_waiting(view, rank);
    stuck_of_rank(view, rank);
    put_causes(view, rank);
    size_t shown = 0;
    EACH (thread, &view->result->threads) {
        if (thread->rank != rank)
            continue;
        if (!shown++) {
            document_heading(view->document, "Its threads");
            document_table(view->document, "thread\twaited\tof the run\tin");
        }
        put_thread(view, thread);
    }
}

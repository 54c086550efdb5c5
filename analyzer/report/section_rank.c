/* One rank: what it waited in, what it made others wait for, and its threads. */
#include "analyzer/report/sections.h"

static void put_waiting(const struct view *view, size_t rank)
{
    json_t *rows = json_array();
    EACH_ITEM (entry, field(view->result, "patterns")) {
        const double own = number_at(field(entry, "by_rank"), rank);
        const double others = number_at(field(entry, "by_late_rank"), rank);
        if (!*field_text(entry, "parent") && (own > 0 || others > 0))
            json_array_append_new(
                rows, json_pack("{sfsfss}", "own", own, "others", others, "id", field_text(entry, "id")));
    }
    list_sort(rows, "own");
    if (json_array_size(rows))
        document_table(view->document, "it waited\tothers waited for it\tpattern");
    else
        document_line(view->document, TONE_PLAIN, "It neither waited nor was waited for.");
    EACH_ITEM (row, rows)
        document_row(view->document, "%s\t%s\t%s", phrase_seconds(field_number(row, "own")).text,
                     phrase_seconds(field_number(row, "others")).text, field_text(row, "id"));
    json_decref(rows);
}

static void put_causes(const struct view *view, size_t rank)
{
    json_t *rows = json_array();
    EACH_ITEM (cause, field(view->result, "causes"))
        if (number_at(field(cause, "by_rank"), rank) > 0 && !site_is_unplaced(cause))
            json_array_append_new(rows, json_pack("{sfsO}", "seconds",
                                                  number_at(field(cause, "by_rank"), rank), "site", cause));
    list_sort(rows, "seconds");
    if (json_array_size(rows))
        document_heading(view->document, "Waiting that it caused");
    EACH_ITEM (row, rows)
        if (row_index < view->top)
            document_item(view->document, 0, "%s: %s", phrase_seconds(field_number(row, "seconds")).text,
                          phrase_activity(field(row, "site")).text);
    json_decref(rows);
}

static void put_thread(const struct view *view, const json_t *thread)
{
    struct phrase parts = {""};
    double waited = 0;
    EACH_ITEM (entry, field(view->result, "patterns")) {
        const double seconds = field_number(field(thread, "patterns"), field_text(entry, "id"));
        if (seconds <= 0 || !(pattern_is_waiting(entry) || pattern_is_threads(entry)))
            continue;
        waited += seconds;
        phrase_append(&parts, "%s%s %s", *parts.text ? ", " : "", field_text(entry, "id"),
                      phrase_seconds(seconds).text);
    }
    document_row(
        view->document, "%zu\t%s\t%s\t%s", count_of(field(thread, "thread")), phrase_seconds(waited).text,
        phrase_percent(share_of(waited, recorded_wall_of(view->result, count_of(field(thread, "rank")))))
            .text,
        parts.text);
}

void section_one_rank(const struct view *view, size_t rank)
{
    document_title(view->document, "Waiting of %s", phrase_rank(view->result, rank).text);
    put_waiting(view, rank);
    stuck_of_rank(view, rank);
    put_causes(view, rank);
    size_t shown = 0;
    EACH_ITEM (thread, field(view->result, "threads")) {
        if (count_of(field(thread, "rank")) != rank)
            continue;
        if (!shown++) {
            document_heading(view->document, "Its threads");
            document_table(view->document, "thread\twaited\tof the run\tin");
        }
        put_thread(view, thread);
    }
}

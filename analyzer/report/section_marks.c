/* What the user asked to be measured: phases, counters and instrumented functions. */
#include "analyzer/model/phase.h"
#include "analyzer/report/sections.h"

#include <math.h>

void section_phases(const struct view *view)
{
    ranking rows = {0};
    EACH (entry, &view->result->phases) {
        const struct saved_result *phase = phase_result(view->result, entry->name);
        if (phase)
            ranking_add(&rows, phase, phase->seconds.total);
    }
    ranking_sort(&rows);
    if (rows.count) {
        document_heading(view->document, "Phases, each of which 'tarry report --phase NAME' shows alone");
        document_table(view->document, "per rank\tshare\tin MPI\twaiting\tphase");
    }
    EACH (row, &rows) {
        struct saved_result *phase = (struct saved_result *)row->item;
        const struct saved_times *times = &phase->seconds;
        if (row_index < 2 * view->top)
            document_row(
                view->document, "%s\t%s\t%s\t%s\t%s", phrase_seconds(times->wall).text,
                phrase_percent(share_of_run(view, times->total)).text,
                phrase_percent(share_of(times->mpi, times->total)).text,
                result_is_profile(view->result)
                    ? "-"
                    : phrase_percent(share_of(times->waiting, fmax(times->total, times->thread_total))).text,
                phase->selection.phase);
        result_free(phase);
    }
    TABLE_FREE(&rows);
}

/* The kernel counts these two in nanoseconds. */
static bool is_clock(const char *counter)
{
    return text_is(counter, "task-clock") || text_is(counter, "cpu-clock");
}

static struct phrase phrase_reading(const char *counter, double value)
{
    return is_clock(counter) ? phrase_seconds(value / 1e9) : phrase_number(value);
}

static void put_counter(const struct view *view, const char *name)
{
    ranking rows = {0};
    double total = 0;
    EACH (activity, &view->result->profile)
        if (named_number(&activity->counters, name) > 0) {
            ranking_add(&rows, activity, named_number(&activity->counters, name));
            total += named_number(&activity->counters, name);
        }
    ranking_sort(&rows);
    document_heading(view->document, "Counter %s: %s over all ranks", name, phrase_reading(name, total).text);
    if (total > 0)
        document_table(view->document,
                       is_clock(name) ? "time\tshare\tactivity" : "            count\tshare\tactivity");
    EACH (row, &rows)
        if (row_index < view->top)
            document_row(view->document, "%s\t%s\t%s", phrase_reading(name, row->value).text,
                         phrase_percent(row->value / total).text, phrase_activity(row->item).text);
    TABLE_FREE(&rows);
}

void section_counters(const struct view *view)
{
    EACH (name, &view->result->counters)
        put_counter(view, *name);
}

void section_throttled(const struct view *view)
{
    const struct saved_name_list *functions = &view->result->throttled;
    if (!functions->count)
        return;
    document_heading(view->document,
                     "Throttled: %s too short and frequent to record, and counted in the caller",
                     phrase_count((double)functions->count, "function").text);
    EACH (function, functions)
        if (function_index < view->top)
            document_item(view->document, 0, "%s", phrase_function(function->name).text);
}

/* What the user asked to be measured: phases, counters and instrumented functions. */
#include "analyzer/report/sections.h"

#include <math.h>

#include "analyzer/model/phase.h"

void section_phases(const struct view *view)
{
    json_t *rows = json_array();
    EACH_ITEM (entry, field(view->result, "phases")) {
        json_t *phase = phase_result(view->result, field_text(entry, "name"));
        if (phase) {
            json_object_set(field(phase, "seconds"), "name", field(entry, "name"));
            json_array_append(rows, field(phase, "seconds"));
        }
        json_decref(phase);
    }
    list_sort(rows, "total");
    EACH_ITEM (row, rows) {
        const double total = field_number(row, "total");
        if (!row_index) {
            document_heading(view->document, "Phases, each of which 'tarry report --phase NAME' shows alone");
            document_table(view->document, "per rank\tshare\tin MPI\twaiting\tphase");
        }
        if (row_index < 2 * view->top)
            document_row(view->document, "%s\t%s\t%s\t%s\t%s", phrase_seconds(field_number(row, "wall")).text,
                         phrase_percent(share_of_run(view, total)).text,
                         phrase_percent(share_of(field_number(row, "mpi"), total)).text,
                         result_is_profile(view->result)
                             ? "-"
                             : phrase_percent(share_of(field_number(row, "waiting"),
                                                       fmax(total, field_number(row, "thread_total"))))
                                   .text,
                         field_text(row, "name"));
    }
    json_decref(rows);
}

static void put_counter(const struct view *view, const char *name)
{
    json_t *rows = json_array();
    EACH_ITEM (activity, field(view->result, "profile"))
        if (field_number(field(activity, "counters"), name) > 0)
            json_array_append_new(rows, json_pack("{sOsO}", "count", field(field(activity, "counters"), name),
                                                  "site", activity));
    list_sort(rows, "count");
    const double total = list_sum(rows, "count");
    document_heading(view->document, "Counter %s: %s over all ranks", name, phrase_number(total).text);
    if (total > 0)
        document_table(view->document, "            count\tshare\tactivity");
    EACH_ITEM (row, rows)
        if (row_index < view->top)
            document_row(view->document, "%s\t%s\t%s", phrase_number(field_number(row, "count")).text,
                         phrase_percent(field_number(row, "count") / total).text,
                         phrase_activity(field(row, "site")).text);
    json_decref(rows);
}

void section_counters(const struct view *view)
{
    EACH_ITEM (name, field(view->result, "counters"))
        put_counter(view, value_text(name));
}

void section_throttled(const struct view *view)
{
    const json_t *functions = field(view->result, "throttled");
    if (!json_array_size(functions))
        return;
    document_heading(view->document,
                     "Throttled: %s too short and frequent to record, and counted in the caller",
                     phrase_count((double)json_array_size(functions), "function").text);
    EACH_ITEM (function, functions)
        if (function_index < view->top)
            document_item(view->document, 0, "%s", phrase_function(field_text(function, "name")).text);
}

/* Time that is not waiting: the profile, polling, MPI-IO and the collectives themselves. */
#include "analyzer/report/sections.h"

#include <string.h>

/* From this share on, the MPI time that is not waiting is broken down. */
#define TRANSFER_SHARE 0.2

void section_profile(const struct view *view)
{
    const json_t *profile = field(view->result, "profile");
    const double ranks = reported_ranks(view->result);
    if (!json_array_size(profile))
        return;
    document_heading(view->document, "Where the time went");
    document_line(view->document, TONE_FAINT,
                  "Each activity's own time per rank; calls and bytes over all ranks.");
    document_table(view->document, "share\tmin\tmean\tmax\t      calls\t    bytes\tactivity");
    EACH_ITEM (entry, profile) {
        if (entry_index == view->top || (entry_index && !is_shown(view, field_number(entry, "seconds"))))
            break;
        const double seconds = field_number(entry, "seconds");
        const double bytes = field_number(entry, "bytes_sent") + field_number(entry, "bytes_received");
        document_row(view->document, "%s\t%s\t%s\t%s\t%s\t%s\t%s",
                     phrase_percent(share_of_run(view, seconds)).text,
                     phrase_seconds(field_number(entry, "min_seconds")).text,
                     phrase_seconds(share_of(seconds, ranks)).text,
                     phrase_seconds(field_number(entry, "max_seconds")).text,
                     phrase_number(field_number(entry, "calls")).text,
                     bytes > 0 ? phrase_bytes(bytes).text : "-", phrase_activity(entry).text);
    }
}

static void put_call(const struct view *view, const json_t *site, double seconds)
{
    const double bytes = field_number(site, "bytes_sent") + field_number(site, "bytes_received");
    document_item(view->document, 0, "%s: %s in %s%s", phrase_site(site).text, phrase_seconds(seconds).text,
                  phrase_count(field_number(site, "calls"), "call").text,
                  bytes > 0 ? phrase(", %s", phrase_bytes(bytes).text).text : "");
}

void section_transfer(const struct view *view)
{
    const double seconds = result_seconds(view->result, "mpi") - rank_waiting(view->result);
    if (share_of_run(view, seconds) < TRANSFER_SHARE || result_is_profile(view->result))
        return;
    json_t *calls = json_array();
    EACH_ITEM (entry, field(view->result, "profile"))
        if (field_is(entry, "kind", "mpi"))
            json_array_append_new(
                calls, json_pack("{sfsO}", "seconds",
                                 field_number(entry, "seconds") - field_number(entry, "waiting_seconds"),
                                 "site", entry));
    list_sort(calls, "seconds");
    if (json_array_size(calls))
        document_heading(view->document, "Other MPI time: %s, %s of the run", phrase_seconds(seconds).text,
                         phrase_percent(share_of_run(view, seconds)).text);
    EACH_ITEM (call, calls)
        if (call_index < view->top && (!call_index || field_number(call, "seconds") >= 0.1 * seconds))
            put_call(view, field(call, "site"), field_number(call, "seconds"));
    json_decref(calls);
}

void section_polling(const struct view *view)
{
    const json_t *sites = field(view->result, "polling");
    const double seconds = list_sum(sites, "seconds");
    if (!is_shown(view, seconds))
        return;
    document_heading(view->document, "Polling: %s, %s of the run, in tests and probes that found nothing",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text);
    EACH_ITEM (site, sites)
        if (site_index < view->top && (!site_index || is_shown(view, field_number(site, "seconds"))))
            put_call(view, site, field_number(site, "seconds"));
}

static bool is_io(const json_t *entry)
{
    return strncmp(site_function(entry, 0), "MPI_File_", strlen("MPI_File_")) == 0;
}

void section_io(const struct view *view)
{
    const json_t *profile = field(view->result, "profile");
    double seconds = 0;
    double written = 0;
    double read = 0;
    EACH_ITEM (entry, profile)
        if (is_io(entry)) {
            seconds += field_number(entry, "seconds");
            written += field_number(entry, "bytes_sent");
            read += field_number(entry, "bytes_received");
        }
    if (seconds <= 0)
        return;
    document_heading(view->document, "MPI-IO: %s, %s of the run; %s written, %s read",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text,
                     phrase_bytes(written).text, phrase_bytes(read).text);
    size_t shown = 0;
    EACH_ITEM (entry, profile)
        if (is_io(entry) && is_shown(view, field_number(entry, "seconds")) && shown++ < view->top)
            put_call(view, entry, field_number(entry, "seconds"));
}

void guidelines_hint(const struct view *view)
{
    const struct costly_collectives costly = find_costly_collectives(view->result);
    const double seconds = costly.seconds;
    if (seconds <= 0)
        return;
    const char *trace = field_text(field(view->result, "run"), "trace");
    document_heading(view->document, "Collectives took %s (%s of the run) that was not waiting",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text);
    document_line(view->document, TONE_PLAIN, "To see whether the MPI library is at fault:");
    document_command(view->document, "mpirun -n %.0f tarry guidelines --from %s", costly.comm_size,
                     phrase_shell_word(*trace ? trace : "TRACE").text);
}

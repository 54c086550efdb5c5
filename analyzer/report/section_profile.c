/* Time that is not waiting: the profile, polling, MPI-IO and the collectives themselves. */
#include "analyzer/report/sections.h"

#include <string.h>

/* From this share on, the MPI time that is not waiting is broken down. */
#define TRANSFER_SHARE 0.2
#define LISTED_CALL 0.1 /* of that time */

void section_profile(const struct view *view)
{
    const struct saved_site_list *profile = &view->result->profile;
    const double ranks = reported_ranks(view->result);
    if (!profile->count)
        return;
    document_heading(view->document, "Where the time went");
    document_line(view->document, TONE_FAINT,
                  "Each activity's own time per rank; calls and bytes over all ranks.");
    document_table(view->document, "share\tmin\tmean\tmax\t      calls\t    bytes\tactivity");
    EACH (entry, profile) {
        if (entry_index == view->top || (entry_index && !is_shown(view, entry->seconds)))
            break;
        const double seconds = entry->seconds;
        const double bytes = entry->bytes_sent + entry->bytes_received;
        document_row(view->document, "%s\t%s\t%s\t%s\t%s\t%s\t%s",
                     phrase_percent(share_of_run(view, seconds)).text,
                     phrase_seconds(entry->min_seconds).text, phrase_seconds(share_of(seconds, ranks)).text,
                     phrase_seconds(entry->max_seconds).text, phrase_number(entry->calls).text,
                     bytes > 0 ? phrase_bytes(bytes).text : "-", phrase_activity(entry).text);
    }
}

static void put_call(const struct view *view, const struct saved_site *site, double seconds)
{
    const double bytes = site->bytes_sent + site->bytes_received;
    document_item(view->document, 0, "%s: %s in %s%s", phrase_site(site).text, phrase_seconds(seconds).text,
                  phrase_count(site->calls, "call").text,
                  bytes > 0 ? phrase(", %s", phrase_bytes(bytes).text).text : "");
}

static void put_costliest_function(const struct view *view)
{
    const struct saved_mpi_function *most = view->result->mpi_functions.at;
    EACH (function, &view->result->mpi_functions)
        if (function->seconds - function->waiting_seconds > most->seconds - most->waiting_seconds)
            most = function;
    document_item(view->document, 0, "%s, over %s: %s in %s", phrase_function(most->name).text,
                  phrase_count(most->call_paths, "call path").text,
                  phrase_seconds(most->seconds - most->waiting_seconds).text,
                  phrase_count(most->calls, "call").text);
}

void section_transfer(const struct view *view)
{
    const double seconds = view->result->seconds.mpi - rank_waiting(view->result);
    if (share_of_run(view, seconds) < TRANSFER_SHARE || result_is_profile(view->result))
        return;
    ranking calls = {0};
    EACH (entry, &view->result->profile)
        if (text_is(entry->kind, "mpi"))
            ranking_add(&calls, entry, entry->seconds - entry->waiting_seconds);
    ranking_sort(&calls);
    if (calls.count)
        document_heading(view->document, "Other MPI time: %s, %s of the run", phrase_seconds(seconds).text,
                         phrase_percent(share_of_run(view, seconds)).text);
    const bool is_scattered =
        calls.count && calls.at->value < LISTED_CALL * seconds && view->result->mpi_functions.count;
    if (is_scattered)
        put_costliest_function(view);
    EACH (call, &calls)
        if (!is_scattered && call_index < view->top && (!call_index || call->value >= LISTED_CALL * seconds))
            put_call(view, call->item, call->value);
    TABLE_FREE(&calls);
}

void section_polling(const struct view *view)
{
    const struct saved_site_list *sites = &view->result->polling;
    const double seconds = seconds_of_sites(sites);
    const struct saved_pattern *waits = saved_pattern_of(view->result, "wait_in_polling");
    if (!is_shown(view, seconds) || (view->brief && waits && waits->seconds > seconds / 2))
        return;
    document_heading(view->document, "Polling: %s, %s of the run, in tests and probes that found nothing",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text);
    EACH (site, sites)
        if (site_index < view->top && (!site_index || is_shown(view, site->seconds)))
            put_call(view, site, site->seconds);
}

static bool is_io(const struct saved_site *entry)
{
    return strncmp(site_function(entry, 0), "MPI_File_", strlen("MPI_File_")) == 0;
}

void section_io(const struct view *view)
{
    const struct saved_site_list *profile = &view->result->profile;
    double seconds = 0;
    double written = 0;
    double read = 0;
    EACH (entry, profile)
        if (is_io(entry)) {
            seconds += entry->seconds;
            written += entry->bytes_sent;
            read += entry->bytes_received;
        }
    if (seconds <= 0)
        return;
    document_heading(view->document, "MPI-IO: %s, %s of the run; %s written, %s read",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text,
                     phrase_bytes(written).text, phrase_bytes(read).text);
    size_t shown = 0;
    EACH (entry, profile)
        if (is_io(entry) && is_shown(view, entry->seconds) && shown++ < view->top)
            put_call(view, entry, entry->seconds);
}

void guidelines_hint(const struct view *view)
{
    const struct costly_collectives costly = find_costly_collectives(view->result);
    const double seconds = costly.seconds;
    if (seconds <= 0)
        return;
    const char *trace = view->result->run.trace;
    document_heading(view->document, "Collectives took %s (%s of the run) that was not waiting",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text);
    document_line(view->document, TONE_PLAIN, "To see whether the MPI library is at fault:");
    document_command(view->document, "mpirun -n %.0f tarry guidelines --from %s", costly.comm_size,
                     phrase_shell_word(*trace ? trace : "TRACE").text);
}

/* What ran, what part of it the trace covers, and how its time was spent. */
#include "analyzer/report/sections.h"

#include <math.h>

static void put_title(const struct view *view)
{
    const struct saved_result *result = view->result;
    const struct phrase programs = phrase_programs(result);
    const bool is_empty = !(result->seconds.total > 0);
    const double length = is_empty ? result->run.length : 0;
    const char *time =
        result->seconds.unrecorded > NOTABLE_SHARE * result->seconds.total ? "recorded time" : "time";
    const struct phrase run = phrase("%s on %s, %s", *programs.text ? programs.text : "A run",
                                     phrase_count((double)result->ranks, "rank").text,
                                     phrase_seconds(fmax(result->seconds.wall, length)).text);
    if (result->stuck.count)
        document_title(view->document, "%s: the job had not finished", run.text);
    else if (is_empty)
        document_title(view->document, "%s: nothing was recorded", run.text);
    else if (result_is_profile(result))
        document_title(view->document, "%s: %s of the %s was spent in MPI", run.text,
                       phrase_percent(share_of_run(view, result->seconds.mpi)).text, time);
    else if (thread_waiting(result) > 0)
        document_title(view->document, "%s: %s of the threads' %s was spent waiting", run.text,
                       phrase_percent(share_of_threads(view, result->seconds.waiting)).text, time);
    else if (device_waiting(result) > 0)
        document_title(view->document, "%s: %s of the %s was spent waiting for %s", run.text,
                       phrase_percent(share_of_run(view, result->ranks > 1 ? rank_waiting(result)
                                                                           : device_waiting(result)))
                           .text,
                       time,
                       result->ranks > 1
                           ? phrase("ranks, %s for devices",
                                    phrase_percent(share_of_run(view, device_waiting(result))).text)
                                 .text
                           : "the device");
    else
        document_title(view->document, "%s: %s of the %s was spent waiting", run.text,
                       phrase_percent(share_of_run(view, result->seconds.waiting)).text, time);
}

static void put_time_split(const struct view *view)
{
    const struct time_split split = split_time(view->result);
    struct phrase parts = phrase("%s computing", phrase_seconds(split.computing).text);
    if (split.for_threads > 0)
        phrase_append(&parts, ", %s waiting for other threads", phrase_seconds(split.for_threads).text);
    if (split.for_devices > 0)
        phrase_append(&parts, ", %s waiting for devices", phrase_seconds(split.for_devices).text);
    if (split.other_device_calls > 0)
        phrase_append(&parts, ", %s in %sdevice calls", phrase_seconds(split.other_device_calls).text,
                      split.for_devices > 0 ? "other " : "");
    if (result_is_profile(view->result))
        phrase_append(&parts, ", %s in MPI", phrase_seconds(view->result->seconds.mpi).text);
    else if (view->result->seconds.mpi > 0 || !view->result->has_devices)
        phrase_append(&parts, ", %s waiting for other ranks, %s other MPI",
                      phrase_seconds(split.for_ranks).text, phrase_seconds(split.other_mpi).text);
    if (split.absent > 0)
        phrase_append(&parts, ", %s before a rank began or after it ended",
                      phrase_seconds(split.absent).text);
    document_line(view->document, TONE_PLAIN, "Of %s over all %s: %s.", phrase_seconds(split.total).text,
                  split.for_threads > 0 ? "threads" : "ranks", parts.text);
}

static void put_efficiency(const struct view *view)
{
    const struct saved_efficiency *efficiency = &view->result->efficiency;
    const bool is_partial = thread_waiting(view->result) > 0 || view->result->has_devices;
    if (!efficiency->has_parallel || (is_partial && view->result->ranks == 1))
        return;
    struct phrase factors =
        phrase("load balance %s x communication %s", phrase_percent(efficiency->load_balance).text,
               phrase_percent(efficiency->communication).text);
    if (efficiency->has_serialization)
        phrase_append(&factors, " (serialization %s, transfer %s)",
                      phrase_percent(efficiency->serialization).text,
                      phrase_percent(efficiency->transfer).text);
    document_line(view->document, TONE_PLAIN, "Efficiency%s %s = %s.", is_partial ? " between ranks" : "",
                  phrase_percent(efficiency->parallel).text, factors.text);
}

static void put_tolerance(const struct view *view)
{
    const struct saved_tolerance *tolerance = &view->result->latency_tolerance;
    if (view->result->has_latency_tolerance && !view->result->stuck.count)
        document_line(view->document, TONE_PLAIN,
                      "Latency: %s more per message would slow the run by 1%%, and %s by 5%%.",
                      phrase_seconds(tolerance->one_percent).text,
                      phrase_seconds(tolerance->five_percent).text);
}

void section_efficiency(const struct view *view)
{
    const struct saved_efficiency *efficiency = &view->result->efficiency;
    const struct {
        bool is_known;
        double value;
        const char *meaning;
    } factors[] = {
        {true, efficiency->parallel,
         view->result->has_devices
             ? "Efficiency between ranks: time outside MPI, the product of the factors before offload"
             : "Parallel efficiency: time spent computing, the product of the rest"},
        {efficiency->has_load_balance, efficiency->load_balance,
         "Load balance: the mean rank's work against the busiest one's"},
        {efficiency->has_serialization, efficiency->serialization,
         "Serialization: falls when ranks wait for each other in turn"},
        {efficiency->has_transfer, efficiency->transfer, "Transfer: falls when moving the data takes time"},
        {!efficiency->has_transfer, efficiency->communication,
         "Communication: the busiest rank's time outside MPI"},
        {efficiency->has_offload, efficiency->offload,
         "Offload: the hosts' time outside MPI that is also outside device calls"},
        {efficiency->has_device, efficiency->device,
         "Device efficiency: time in kernels, the product of the next three"},
        {efficiency->has_device, efficiency->device_load_balance,
         "Device load balance: the mean device's kernel time against the busiest one's"},
        {efficiency->has_device, efficiency->device_communication,
         "Device communication: falls when copies do not overlap kernels"},
        {efficiency->has_device, efficiency->device_orchestration,
         "Device orchestration: falls when devices have no work"},
    };
    if (!efficiency->has_parallel)
        return;
    document_heading(view->document, "Efficiency");
    document_table(view->document, "value\tfactor, which is 100% when nothing is lost to it");
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++)
        if (factors[i].is_known)
            document_row(view->document, "%s\t%s", phrase_percent(factors[i].value).text, factors[i].meaning);
}

static struct phrase phrase_window(const struct saved_window *window)
{
    const double start = window->start;
    const double length = window->length;
    if (length > 0)
        return phrase("%s to %s after MPI_Init", phrase_seconds(start).text,
                      phrase_seconds(start + length).text);
    return phrase("the run from %s after MPI_Init", phrase_seconds(start).text);
}

static void put_unrecorded_share(const struct view *view)
{
    const struct saved_times *seconds = &view->result->seconds;
    const double share = view->result->has_survey
                             ? share_of(seconds->unrecorded, seconds->total + seconds->unrecorded)
                             : 1 - view->result->run.coverage;
    if (view->result->run.has_coverage && share >= NOTABLE_SHARE / 2)
        document_line(view->document, TONE_STRONG, "%s of the %s was %s. All figures are of the rest.",
                      share > 0.995 && share < 1 ? "Over 99%" : phrase_percent(share).text,
                      view->result->selection.has_window ? "window" : "run",
                      is_incomplete(view->result) ? "not recorded, or is lost" : "paused, and not recorded");
}

static void put_survey(const struct view *view)
{
    const struct saved_result *result = view->result;
    const double recorded =
        share_of(result->seconds.total, result->seconds.total + result->seconds.unrecorded);
    if (result->survey.bursts > 0 && result->run.coverage < (1 - NOTABLE_SHARE) * recorded)
        document_line(view->document, TONE_STRONG,
                      "These are estimates from a survey, whose %s cover %s of the run. The waiting is "
                      "uncertain by %s of "
                      "the run.",
                      phrase_count(result->survey.bursts, "burst").text,
                      phrase_percent(result->run.coverage).text,
                      phrase_percent(share_of_run(view, result->survey.uncertainty)).text);
}

static void put_coverage(const struct view *view)
{
    const struct saved_window *recorded = &view->result->run.recorded;
    const struct saved_selection *selection = &view->result->selection;
    const double left_out = view->result->counts.left_out;
    /* A profile has no times, so its pauses seem to lie at the end. */
    if (view->result->run.has_recorded && !result_is_profile(view->result))
        document_line(view->document, TONE_STRONG, "The trace covers only part of the run: %s.",
                      phrase_window(recorded).text);
    if (left_out > 0)
        document_line(view->document, TONE_PLAIN, "Left out at the edges of the recording: %s.",
                      phrase_count(left_out, "operation").text);
    if (*selection->ranks)
        document_line(view->document, TONE_STRONG, "This report is restricted to ranks %s.",
                      selection->ranks);
    if (*selection->phase)
        document_line(view->document, TONE_STRONG, "This report is restricted to the phase %s.",
                      selection->phase);
    if (selection->has_window)
        document_line(view->document, TONE_STRONG, "This report is restricted to %s.",
                      phrase_window(&selection->window).text);
}

static void put_recording(const struct view *view)
{
    const struct saved_run *run = &view->result->run;
    const double overhead = run->overhead_seconds;
    const size_t hosts = view->result->hosts.names.count;
    struct phrase facts =
        result_is_profile(view->result) ? phrase("A profile") : phrase_count(view->result->events, "event");
    if (hosts)
        phrase_append(&facts, " from %s", phrase_count((double)hosts, "host").text);
    if (*run->job)
        phrase_append(&facts, ", job %s", run->job);
    const bool threaded = view->result->seconds.thread_total > 0;
    const double share = threaded ? share_of_threads(view, overhead) : share_of_run(view, overhead);
    if (overhead > 0)
        phrase_append(
            &facts, "; estimated recording overhead %s %s (%s)",
            phrase_seconds(threaded ? overhead : share_of(overhead, reported_ranks(view->result))).text,
            threaded ? "over all threads" : "per rank", phrase_percent(share).text);
    document_line(view->document, share > 0.1 ? TONE_ALERT : TONE_FAINT, "%s.", facts.text);
}

static void put_warnings(const struct view *view)
{
    const struct saved_warning_list *warnings = &view->result->warnings;
    if (is_incomplete(view->result))
        document_line(view->document, TONE_ALERT,
                      "The trace is incomplete: these figures cover what could be read.");
    EACH (warning, warnings)
        document_item(view->document, 0, "Warning: %s", warning->text);
}

static void put_trace_estimate(const struct view *view)
{
    const double bytes = view->result->run.trace_bytes;
    if (result_is_profile(view->result))
        document_line(view->document, TONE_STRONG,
                      "Wait states need a trace: record without TARRY_MODE=profile.%s",
                      bytes > 0 ? phrase(" It would take about %s.", phrase_bytes(bytes).text).text : "");
}

void section_opening(const struct view *view)
{
    put_title(view);
    section_stuck(view);
    if (view->result->stuck.count)
        document_heading(view->document, "Until then, without the unfinished calls' waiting");
    if (view->result->seconds.total > 0) {
        put_survey(view);
        put_unrecorded_share(view);
        put_time_split(view);
        put_efficiency(view);
        devices_note(view);
        put_tolerance(view);
        mpi_note(view);
    }
    put_coverage(view);
    put_recording(view);
    clocks_note(view);
    put_trace_estimate(view);
    put_warnings(view);
}

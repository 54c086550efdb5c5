/* What ran on the devices, and where their hosts waited for them. */
#include "analyzer/report/sections.h"

void devices_note(const struct view *view)
{
    const struct saved_efficiency *factors = &view->result->efficiency;
    struct phrase line = {""};
    if (factors->has_device)
        line = phrase("Device efficiency %s = load balance %s x communication %s x orchestration %s.",
                      phrase_percent(factors->device).text, phrase_percent(factors->device_load_balance).text,
                      phrase_percent(factors->device_communication).text,
                      phrase_percent(factors->device_orchestration).text);
    if (factors->has_offload)
        phrase_append(&line, "%sOffload efficiency %s.", *line.text ? " " : "",
                      phrase_percent(factors->offload).text);
    if (*line.text)
        document_line(view->document, TONE_PLAIN, "%s", line.text);
}

static void put_work(const struct view *view)
{
    const struct saved_devices *devices = &view->result->devices;
    const double whole = devices->ranks * recorded_wall(view->result);
    if (devices->work.count)
        document_table(view->document, "share\ttime\t   launches\t    bytes\ton the devices");
    EACH (work, &devices->work)
        if (work_index < view->top && (!work_index || is_shown(view, work->site.seconds)))
            document_row(view->document, "%s\t%s\t%s\t%s\t%s",
                         phrase_percent(share_of(work->site.seconds, whole)).text,
                         phrase_seconds(work->site.seconds).text, phrase_number(work->site.calls).text,
                         work->site.bytes > 0 ? phrase_bytes(work->site.bytes).text : "-",
                         phrase_activity(&work->site).text);
}

static void put_idleness(const struct view *view)
{
    const struct saved_devices *devices = &view->result->devices;
    if (!is_shown(view, devices->idle_seconds))
        return;
    document_line(view->document, TONE_PLAIN, "Devices had no work for %s between their first and last%s%s",
                  phrase_seconds(devices->idle_seconds).text,
                  is_shown(view, devices->idle_waiting_seconds)
                      ? phrase(", %s of it while their hosts waited for others",
                               phrase_seconds(devices->idle_waiting_seconds).text)
                            .text
                      : "",
                  devices->starved.count && !view->brief ? ". Otherwise the hosts were in:" : ".");
    EACH (site, &devices->starved)
        if (!view->brief && site_index < view->top)
            document_item(view->document, 0, "%s: %s", phrase_seconds(site->seconds).text,
                          phrase_activity(site).text);
}

void section_devices(const struct view *view)
{
    const struct saved_result *result = view->result;
    if (!result->has_devices)
        return;
    document_heading(view->document, "Devices");
    put_device_patterns(view);
    if (result->devices.blocking_seconds > 0 && (!view->brief || !result->devices.work.count))
        document_line(view->document, TONE_PLAIN,
                      "Hosts spent %s in calls that block on a device, %s of the run.",
                      phrase_seconds(result->devices.blocking_seconds).text,
                      phrase_percent(share_of_run(view, result->devices.blocking_seconds)).text);
    put_idleness(view);
    put_work(view);
}

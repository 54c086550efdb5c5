/* The code that made other ranks wait, and the chain of work that set the run's length. */
#include "analyzer/report/sections.h"

/* A brief view leaves out causes below this share of the waiting. */
#define NOTABLE_CAUSE 0.05
#define NOTABLE_UNPLACED 0.02

static void put_gain(const struct view *view, const struct finding *finding)
{
    const double wall = finding->wall, unrecorded = view->result->seconds.wall - wall;
    if (finding->gain == GAIN_NONE)
        document_detail(view->document, "Gain",
                        "None from balancing this alone: other delays would take its place.");
    else if (finding->gain == GAIN_PREDICTED)
        document_detail(view->document, "Gain",
                        "Spread evenly over the ranks%s, the %s would take %s instead of %s (%s less).",
                        finding->is_in_team ? " and threads" : "",
                        unrecorded > NOTABLE_SHARE * wall ? "recorded part" : "run",
                        phrase_seconds(finding->predicted_wall).text, phrase_seconds(wall).text,
                        phrase_percent(share_of(wall - finding->predicted_wall, wall)).text);
}

static void put_finding(const struct view *view, const struct finding *finding, size_t number, bool advise)
{
    static const char *const openings[] = {[CAUSE_OTHER] = "",
                                           [CAUSE_COMPUTATION] = "The ",
                                           [CAUSE_LOCK] = "Holding the lock until ",
                                           [CAUSE_WAKING] = "Waking threads from ",
                                           [CAUSE_CALL] = "The time inside "};
    const struct saved_site *cause = finding->cause;
    const double seconds = cause->seconds;
    const double passed_on = cause->has_direct_seconds ? seconds - cause->direct_seconds : 0;
    const struct phrase ranks = phrase_main_ranks(view->result, &cause->by_rank);
    struct phrase cost = phrase("%s of waiting (%s)", phrase_seconds(seconds).text,
                                phrase_percent(share_of(seconds, view->result->seconds.waiting)).text);
    if (passed_on > 0.01 * seconds)
        phrase_append(&cost, ", %s of it passed on through other ranks%s", phrase_seconds(passed_on).text,
                      thread_waiting(view->result) > 0 ? " or threads" : "");
    document_item(view->document, number, "%s%s%s%s cost %s.", openings[finding->nature],
                  phrase_activity(cause).text, *ranks.text ? " on " : "", ranks.text, cost.text);
    if (!view->brief && *site_function(cause, 1))
        document_detail(view->document, "Path", "%s", phrase_path(cause).text);
    put_gain(view, finding);
    if (advise)
        document_detail(view->document, "Advice", "%s", finding->rule->advice);
}

void section_causes(const struct view *view)
{
    const double waiting = view->result->seconds.waiting;
    const struct rule *last_rule = NULL;
    double unplaced = 0;
    size_t shown = 0;
    EACH (cause, &view->result->causes) {
        const double seconds = cause->seconds;
        if (site_is_unplaced(cause)) {
            unplaced += seconds;
            continue;
        }
        if (seconds <= 0 || shown == view->top || (view->brief && shown && seconds < NOTABLE_CAUSE * waiting))
            continue;
        if (!shown)
            document_heading(view->document, "What to fix%s",
                             share_of_run(view, waiting) < NOTABLE_SHARE ? ": little, as ranks hardly waited"
                                                                         : "");
        const struct finding finding = finding_of(view->result, cause);
        put_finding(view, &finding, ++shown, finding.rule != last_rule);
        last_rule = finding.rule;
    }
    if (share_of(unplaced, waiting) >= NOTABLE_UNPLACED)
        document_line(view->document, TONE_FAINT, "No cause was found for %s of the waiting (%s).",
                      phrase_seconds(unplaced).text, phrase_percent(unplaced / waiting).text);
    host_verdict(view);
}

void section_critical_path(const struct view *view)
{
    const struct saved_critical_path *path = &view->result->critical_path;
    const struct saved_site_list *sites = &path->sites;
    const double length = path->seconds;
    if (!sites->count)
        return;
    const struct phrase ranks = phrase_main_ranks(view->result, &path->by_rank);
    if (view->brief) {
        const struct saved_site *largest = NULL;
        double recorded = length;
        EACH (site, sites) {
            recorded -= site_is_unrecorded(site) ? site->seconds : 0;
            largest = largest || site_is_unrecorded(site) ? largest : site;
        }
        if (largest)
            document_line(view->document, TONE_PLAIN,
                          "The chain of work that set the run time (critical path) is %s %s%s.",
                          phrase_percent(share_of(largest->seconds, recorded)).text,
                          phrase_activity(largest).text,
                          recorded < (1 - NOTABLE_SHARE) * length ? ", where it was recorded" : "");
        return;
    }
    document_heading(view->document, "Critical path");
    document_line(
        view->document, TONE_PLAIN,
        "This chain of work, %s long, set the run time%s%s. Imbalance is an activity's time on the chain "
        "less its mean time per rank.",
        phrase_seconds(length).text, *ranks.text ? "; it runs through " : "", ranks.text);
    document_table(view->document, "time\tshare\timbalance\tactivity");
    EACH (site, sites)
        if (site_index < view->top)
            document_row(view->document, "%s\t%s\t%s\t%s", phrase_seconds(site->seconds).text,
                         phrase_percent(share_of(site->seconds, length)).text,
                         phrase_seconds(site->imbalance_seconds).text, phrase_activity(site).text);
}

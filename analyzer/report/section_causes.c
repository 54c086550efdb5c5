/* The code that made other ranks wait, and the chain of work that set the run's length. */
#include "analyzer/report/sections.h"

/* A brief view leaves out findings below this share of the first one's gain. */
#define NOTABLE_FINDING 0.1
#define NOTABLE_UNPLACED 0.02

/* `last` is the finding above it, or NULL. */
static void put_finding(const struct view *view, const struct saved_finding_list *findings,
                        const struct saved_finding *finding, size_t number, const struct saved_finding *last)
{
    document_item(view->document, number, "%s", finding->text);
    if (!view->brief && finding->path.count > 1)
        document_detail(view->document, "Path", "%s",
                        phrase_path(&(struct saved_site){.path = finding->path}).text);
    if (*finding->evidence)
        document_detail(view->document, "Evidence", "%s", finding->evidence);
    if (*finding->course)
        document_detail(view->document, "Course", "%s",
                        last && text_is(finding->course, last->course) ? "The same." : finding->course);
    if (*finding->gain)
        document_detail(view->document, "Gain", "%s", finding->gain);
    if (!last || !text_is(finding->advice, last->advice))
        document_detail(view->document, "Advice", "%s", finding->advice);
    if (view->document->html)
        fprintf(view->document->out, "<a class=\"show-me\" href=\"#finding=%td\">Show me</a>\n",
                finding - findings->at + 1);
}

static bool is_small(const struct view *view, const struct saved_finding_list *findings,
                     const struct saved_finding *finding)
{
    return view->brief && finding->gain_seconds < NOTABLE_FINDING * findings->at[0].gain_seconds &&
           finding->seconds < NOTABLE_FINDING * caused_waiting(view->result);
}

static void put_findings(const struct view *view, const struct saved_finding_list *findings)
{
    const struct saved_finding *last = NULL;
    size_t shown = 0;
    EACH (finding, findings) {
        if (shown == view->top || is_small(view, findings, finding))
            continue;
        put_finding(view, findings, finding, ++shown, last);
        last = finding;
    }
    if (!view->document->html || shown == findings->count)
        return;
    document_fold(view->document, "%s",
                  phrase_count((double)(findings->count - shown), "smaller finding").text);
    size_t skipped = 0;
    EACH (finding, findings)
        if (skipped < view->top && !is_small(view, findings, finding))
            skipped++;
        else
            put_finding(view, findings, finding, ++shown, NULL);
    document_unfold(view->document);
}

/* The doubts of the findings that were shown, each once. */
static void put_doubts(const struct view *view, const struct saved_finding_list *findings)
{
    struct pool pool = {0};
    struct saved_warning_list doubts = {0};
    EACH (finding, findings)
        EACH (doubt, &finding->predicted.doubts) {
            bool is_new = finding_index < view->top && !is_small(view, findings, finding);
            EACH (known, &doubts)
                is_new &= !text_is(known->text, doubt->text);
            if (is_new)
                APPEND(&pool, &doubts, *doubt);
        }
    if (doubts.count)
        document_line(view->document, TONE_FAINT, "These gains are shaky: %s.", phrase_doubts(&doubts).text);
    pool_free(&pool);
}

static void put_predictions(const struct view *view, const struct saved_finding_list *findings)
{
    const struct saved_result *result = view->result;
    size_t predicted = 0, shown = 0;
    EACH (finding, findings) {
        predicted += finding->predicted.has_predicted_wall;
        shown += finding_index < view->top && !is_small(view, findings, finding);
    }
    const double gain = result->seconds.wall - result->all_findings.predicted_wall;
    if (predicted > 1 &&
        gain - (shown > 1 ? 0 : findings->at[0].gain_seconds) >= NOTABLE_SHARE * result->seconds.wall)
        document_line(
            view->document, TONE_PLAIN, "With the %zu largest findings fixed together, %s.", predicted,
            phrase_prediction(&result->all_findings, result->seconds.wall, recorded_wall(result)).text);
    put_doubts(view, findings);
}

void section_causes(const struct view *view)
{
    const struct saved_result *result = view->result;
    struct pool pool = {0};
    const struct saved_finding_list findings =
        result->has_findings ? result->findings : find_what_to_fix(result, &(remedy_table){0}, &pool);
    double unplaced = 0, caused = 0;
    EACH (cause, &result->causes)
        *(site_is_unplaced(cause) ? &unplaced : &caused) += cause->seconds;
    const bool is_little =
        share_of_run(view, caused + unplaced) < NOTABLE_SHARE &&
        (!findings.count || findings.at[0].gain_seconds < NOTABLE_SHARE * result->seconds.wall);
    if (findings.count || caused > 0)
        document_heading(view->document, "What to fix%s",
                         is_little ? ": little, as ranks hardly waited" : "");
    put_findings(view, &findings);
    put_predictions(view, &findings);
    if (!findings.count && caused > 0)
        document_line(view->document, TONE_PLAIN,
                      "No single cause is worth a change; together they cost %s of waiting.",
                      phrase_seconds(caused).text);
    if (share_of(unplaced, result->seconds.waiting) >= NOTABLE_UNPLACED)
        document_line(view->document, TONE_FAINT, "No cause was found for %s of the waiting (%s).",
                      phrase_seconds(unplaced).text, phrase_percent(unplaced / result->seconds.waiting).text);
    if (*result->sampling.missing)
        document_line(view->document, TONE_ALERT,
                      "Stack samples are missing, so functions may go unnamed: %s.",
                      result->sampling.missing);
    /* Samples tell more about a host than its share of the waiting does. */
    if (result->sampling.rate <= 0 && findings.count && !is_little)
        document_line(view->document, TONE_FAINT,
                      "Without Tarry's samples, work cannot be told from I/O, sleep or a lost core.");
    if (result->sampling.rate <= 0)
        host_verdict(view);
    pool_free(&pool);
}

void section_critical_path(const struct view *view)
{
    const struct saved_critical_path *path = &view->result->critical_path;
    const struct saved_site_list *sites = &path->sites;
    const double length = path->seconds;
    /* Beside a function, the whole time step would only distract. */
    if (!sites->count || (view->brief && view->result->excess.count))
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

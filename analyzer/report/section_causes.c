/* The code that made other ranks wait, and the chain of work that set the run's length. */
#include "analyzer/report/sections.h"

#include <string.h>

/* A brief view leaves out causes below this share of the waiting. */
#define NOTABLE_CAUSE 0.05
#define NOTABLE_UNPLACED 0.02

static bool is_same_activity(const json_t *a, const json_t *b)
{
    static const char *const keys[] = {"kind", "source", "source_end", "after", "before"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (!field_is(a, keys[i], field_text(b, keys[i])))
            return false;
    return json_equal(field(a, "path"), field(b, "path"));
}

/* Whether the ranks' totals of this activity are too even to explain its cost, so that the delay must move
 * from rank to rank. Work that stays uneven makes each rank wait for the busiest one's excess. */
static bool is_late_in_turn(const struct view *view, const json_t *cause)
{
    const double ranks = reported_ranks(view->result);
    if (main_rank_count(field(cause, "by_rank")) < 2)
        return false;
    EACH_ITEM (activity, field(view->result, "profile"))
        if (is_same_activity(activity, cause) && field(activity, "max_seconds"))
            return ranks * field_number(activity, "max_seconds") - field_number(activity, "seconds") <
                   field_number(cause, "seconds") / 2;
    return (double)main_rank_count(field(cause, "by_rank")) == ranks;
}

static bool is_lock_release(const json_t *cause)
{
    const char *call = site_function(cause, 0);
    return field_is(cause, "kind", "openmp") &&
           (strcmp(call, "omp_unset_lock") == 0 || (strstr(call, "omp end ") && !strstr(call, "taskgroup")));
}

static bool is_in_parallel_region(const json_t *cause)
{
    EACH_ITEM (function, field(cause, "path"))
        if (strcmp(value_text(function), "omp parallel") == 0)
            return true;
    return false;
}

/* NULL unless it was mostly the rank's own threads that waited for the cause. */
static const char *thread_advice(const json_t *cause)
{
    if (field_is(cause, "kind", "idle"))
        return "Threads were slow to start or wake: give each a core, and try OMP_WAIT_POLICY=active.";
    if (is_lock_release(cause))
        return "Hold this lock for less time, or split it so that threads need different ones.";
    if (field_is(cause, "kind", "openmp"))
        return "The OpenMP runtime itself took this time: use fewer and larger regions or tasks.";
    if (field_number(cause, "direct_thread_seconds") <= field_number(cause, "direct_seconds") / 2)
        return NULL;
    if (field_is(cause, "kind", "mpi"))
        return "The other threads stood still during this call: overlap it with their work, or move less "
               "data.";
    return is_in_parallel_region(cause)
               ? "Even out this work among the threads, as with schedule(dynamic) or smaller tasks."
               : "The other threads were idle meanwhile: run this code in parallel, or make it faster.";
}

static const char *cause_advice(const struct view *view, const json_t *cause)
{
    const size_t late = main_rank_count(field(cause, "by_rank"));
    if (field_is(cause, "kind", "flush"))
        return "This is not your code: set TARRY_TMPDIR to a fast local disk, or record less with "
               "TARRY_WINDOW.";
    if (strncmp(site_function(cause, 0), "MPI_Init", strlen("MPI_Init")) == 0)
        return "Ranks finished starting up at different times, which matters less in a longer run.";
    if (thread_advice(cause))
        return thread_advice(cause);
    if (field_is(cause, "kind", "mpi"))
        return "The transfer itself was slow: move less data in it, or overlap it with computation.";
    if (is_late_in_turn(view, cause))
        return "Ranks are late in turn: even out this work within each step, or synchronize less.";
    return late == 1 ? "Move some of this work from that rank to the others, or make it faster."
                     : "Move some of this work from those ranks to the others, or make it faster.";
}

static void put_gain(const struct view *view, const json_t *cause)
{
    const double wall = recorded_wall(view->result), unrecorded = result_seconds(view->result, "wall") - wall;
    const double predicted = field_number(cause, "predicted_wall") - unrecorded;
    /* The prediction is for the whole run. */
    if (predicted <= 0 || field(field(view->result, "selection"), "phase"))
        return;
    const double gain = share_of(wall - predicted, wall);
    if (gain < 0.005 && (field_is(cause, "kind", "mpi") || thread_advice(cause)))
        return;
    if (gain < 0.005)
        document_detail(view->document, "Gain",
                        "None from balancing this alone: other delays would take its place.");
    else
        document_detail(view->document, "Gain",
                        "Spread evenly over the ranks%s, the %s would take %s instead of %s (%s less).",
                        is_in_parallel_region(cause) ? " and threads" : "",
                        unrecorded > NOTABLE_SHARE * wall ? "recorded part" : "run",
                        phrase_seconds(predicted).text, phrase_seconds(wall).text, phrase_percent(gain).text);
}

static void put_cause(const struct view *view, const json_t *cause, size_t number, bool advise)
{
    const double seconds = field_number(cause, "seconds");
    const double passed_on =
        field(cause, "direct_seconds") ? seconds - field_number(cause, "direct_seconds") : 0;
    const bool computation = field_is(cause, "kind", "between") || field_is(cause, "kind", "region");
    const struct phrase ranks = phrase_main_ranks(view->result, field(cause, "by_rank"));
    struct phrase cost =
        phrase("%s of waiting (%s)", phrase_seconds(seconds).text,
               phrase_percent(share_of(seconds, result_seconds(view->result, "waiting"))).text);
    if (passed_on > 0.01 * seconds)
        phrase_append(&cost, ", %s of it passed on through other ranks%s", phrase_seconds(passed_on).text,
                      thread_waiting(view->result) > 0 ? " or threads" : "");
    document_item(view->document, number, "%s%s%s%s cost %s.",
                  computation                       ? "The "
                  : is_lock_release(cause)          ? "Holding the lock until "
                  : field_is(cause, "kind", "idle") ? "Waking threads from "
                  : field_is(cause, "kind", "mpi") || field_is(cause, "kind", "openmp") ? "The time inside "
                                                                                        : "",
                  phrase_activity(cause).text, *ranks.text ? " on " : "", ranks.text, cost.text);
    if (!view->brief && *site_function(cause, 1))
        document_detail(view->document, "Path", "%s", phrase_path(cause).text);
    put_gain(view, cause);
    if (advise)
        document_detail(view->document, "Advice", "%s", cause_advice(view, cause));
}

void section_causes(const struct view *view)
{
    const double waiting = result_seconds(view->result, "waiting");
    const char *last_advice = NULL;
    double unplaced = 0;
    size_t shown = 0;
    EACH_ITEM (cause, field(view->result, "causes")) {
        const double seconds = field_number(cause, "seconds");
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
        put_cause(view, cause, ++shown, cause_advice(view, cause) != last_advice);
        last_advice = cause_advice(view, cause);
    }
    if (share_of(unplaced, waiting) >= NOTABLE_UNPLACED)
        document_line(view->document, TONE_FAINT, "No cause was found for %s of the waiting (%s).",
                      phrase_seconds(unplaced).text, phrase_percent(unplaced / waiting).text);
    host_verdict(view);
}

void section_critical_path(const struct view *view)
{
    const json_t *path = field(view->result, "critical_path");
    const json_t *sites = field(path, "sites");
    const double length = field_number(path, "seconds");
    if (!json_array_size(sites))
        return;
    const struct phrase ranks = phrase_main_ranks(view->result, field(path, "by_rank"));
    if (view->brief) {
        const json_t *largest = NULL;
        double recorded = length;
        EACH_ITEM (site, sites) {
            recorded -= site_is_unrecorded(site) ? field_number(site, "seconds") : 0;
            largest = largest || site_is_unrecorded(site) ? largest : site;
        }
        if (largest)
            document_line(view->document, TONE_PLAIN,
                          "The chain of work that set the run time (critical path) is %s %s%s.",
                          phrase_percent(share_of(field_number(largest, "seconds"), recorded)).text,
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
    EACH_ITEM (site, sites)
        if (site_index < view->top)
            document_row(view->document, "%s\t%s\t%s\t%s", phrase_seconds(field_number(site, "seconds")).text,
                         phrase_percent(share_of(field_number(site, "seconds"), length)).text,
                         phrase_seconds(field_number(site, "imbalance_seconds")).text,
                         phrase_activity(site).text);
}

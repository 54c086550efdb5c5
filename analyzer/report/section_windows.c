/* One-sided communication: by window, and within each by MPI function and by target. */
#include "analyzer/report/sections.h"

#include <math.h>

static struct phrase phrase_mean(double sum, double count)
{
    const double mean = share_of(sum, count);
    return mean < 10 ? phrase("%.2g", mean) : phrase_number(round(mean));
}

/* The size that half of the operations do not pass, rounded up to a power of two. */
static double median_size(const struct saved_rma_window *window)
{
    double smaller = 0;
    EACH (count, &window->by_size) {
        smaller += *count;
        if (2 * smaller >= window->all.operations)
            return exp2((double)count_index);
    }
    return 0;
}

static struct phrase phrase_traffic(const struct saved_rma_window *window)
{
    const struct saved_window_use *all = &window->all;
    if (all->operations <= 0)
        return phrase("no operations");
    struct phrase traffic =
        phrase("%s with %s, half of them up to %s", phrase_count(all->operations, "operation").text,
               phrase_bytes(all->bytes).text, phrase_bytes(median_size(window)).text);
    if (window->flushes > 0)
        phrase_append(&traffic, "; %s per flush", phrase_mean(all->operations, window->flushes).text);
    if (window->epochs > 0)
        phrase_append(&traffic, "; %s per epoch", phrase_mean(all->operations, window->epochs).text);
    return traffic;
}

static void put_use(const struct view *view, const struct saved_window_use *use, const char *name)
{
    const bool issues = use->operations > 0;
    document_row(view->document, "%s\t%s\t%s\t%s\t%s\t%s\t%s", phrase_seconds(use->seconds).text,
                 phrase_seconds(use->waiting_seconds).text, phrase_number(use->calls).text,
                 issues ? phrase_number(use->operations).text : "-",
                 issues ? phrase_bytes(use->bytes).text : "-",
                 use->has_completed ? phrase_mean(use->completed, use->calls).text : "-", name);
}

static void put_window(const struct view *view, const struct saved_rma_window *window)
{
    document_line(view->document, TONE_STRONG, "%s %s: %s, %s of it waiting",
                  window->windows > 1 ? phrase_count(window->windows, "window").text : "The window",
                  phrase_rma_window(window->name, &window->site).text,
                  phrase_seconds(window->all.seconds).text, phrase_seconds(window->all.waiting_seconds).text);
    document_line(view->document, TONE_PLAIN, "It had %s.", phrase_traffic(window).text);
    document_table(view->document,
                   "time\twaiting\t      calls\t operations\t    bytes\tcompletes\tfunction, then target");
    EACH (use, &window->functions)
        if (use_index < view->top)
            put_use(view, use, phrase_function(use->function).text);
    EACH (use, &window->targets)
        if (use_index < view->top)
            put_use(view, use, phrase("to %s", phrase_rank(view->result, use->rank).text).text);
}

static void put_partners(const struct view *view, const struct saved_numbers_list *partners)
{
    size_t shown = 0;
    EACH (targets, partners) {
        if (!targets->count || shown++ >= view->top)
            continue;
        if (shown == 1) {
            document_line(view->document, TONE_STRONG, "Groups that would do in place of the fences");
            document_table(view->document, "rank\taccesses, and is in the exposure groups of");
        }
        document_row(view->document, "%zu\t%s", targets_index, phrase_rank_list(targets).text);
    }
    if (shown > view->top)
        document_line(view->document, TONE_FAINT, "%s more; --top shows them.",
                      phrase_count((double)(shown - view->top), "rank").text);
}

void section_windows(const struct view *view)
{
    const struct saved_rma_window_list *windows = &view->result->windows;
    double seconds = 0, waiting = 0, operations = 0;
    EACH (window, windows) {
        seconds += window->all.seconds;
        waiting += window->all.waiting_seconds;
        operations += window->all.operations;
    }
    if (!windows->count || (view->brief && share_of_run(view, seconds) < MAJOR_SHARE))
        return;
    document_heading(view->document, "One-sided: %s, %s of the run, %s of it waiting; %s",
                     phrase_seconds(seconds).text, phrase_percent(share_of_run(view, seconds)).text,
                     phrase_seconds(waiting).text, phrase_count(operations, "operation").text);
    if (view->brief) {
        document_item(
            view->document, 0, "%s on %s %s: %s", phrase_seconds(windows->at->all.seconds).text,
            windows->at->windows > 1 ? phrase_count(windows->at->windows, "window").text : "the window",
            phrase_rma_window(windows->at->name, &windows->at->site).text, phrase_traffic(windows->at).text);
        return;
    }
    EACH (window, windows)
        if (window_index < view->top)
            put_window(view, window);
    EACH (flaw, &view->result->flaws)
        put_partners(view, &flaw->partners);
}

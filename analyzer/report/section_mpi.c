/* Time by MPI function, whatever the call path. */
#include "analyzer/model/mpi_rollup.h"
#include "analyzer/report/sections.h"

/* A caller below this share of a function's time gets no row. */
#define LISTED_CALLER 0.05
#define UNLISTED_SHARE 0.001

void mpi_note(const struct view *view)
{
    struct pool pool = {0};
    const struct saved_mpi_function_list functions = mpi_functions_of(&pool, view->result);
    const struct saved_mpi_function *largest = functions.at;
    /* A single call path is named by the lists of sites. */
    if (functions.count && largest->call_paths > 1 && share_of_run(view, largest->seconds) >= MAJOR_SHARE)
        document_line(view->document, TONE_PLAIN, "The largest MPI cost is %s: %s of the run, in %s.",
                      phrase_function(largest->name).text,
                      phrase_percent(share_of_run(view, largest->seconds)).text,
                      phrase_count(largest->call_paths, "call path").text);
    pool_free(&pool);
}

static void put_function(const struct view *view, const struct saved_mpi_function *function)
{
    document_row(view->document, "%s\t%s\t%s\t%s\t%s\t%s", phrase_seconds(function->seconds).text,
                 phrase_percent(share_of_run(view, function->seconds)).text,
                 function->has_waiting_seconds ? phrase_seconds(function->waiting_seconds).text : "-",
                 function->has_calls ? phrase_number(function->calls).text : "-",
                 function->has_call_paths ? phrase_number(function->call_paths).text : "-",
                 phrase_function(function->name).text);
    EACH (caller, &function->callers)
        if (caller_index < view->top && caller->seconds >= LISTED_CALLER * function->seconds)
            document_row(view->document, "%s\t\t\t\t\t" CALLER_MARK "%s",
                         phrase_seconds(caller->seconds).text,
                         phrase_code_at(caller->name, caller->source).text);
}

void section_mpi(const struct view *view)
{
    struct pool pool = {0};
    const struct saved_mpi_function_list functions = mpi_functions_of(&pool, view->result);
    const double mpi = view->result->seconds.mpi;
    double unlisted = mpi;
    EACH (function, &functions) {
        unlisted -= function->seconds;
        if (!function_index) {
            document_heading(view->document, "MPI functions: %s, %s of the run", phrase_seconds(mpi).text,
                             phrase_percent(share_of_run(view, mpi)).text);
            document_table(
                view->document,
                "time\tshare\twaiting\t      calls\tcall paths\tfunction, and its largest callers");
        }
        if (function_index < view->top)
            put_function(view, function);
    }
    if (functions.count && unlisted > UNLISTED_SHARE * mpi)
        document_line(view->document, TONE_FAINT,
                      "These sums lack %s in call paths that the saved result does not list; 'tarry analyze' "
                      "writes one that has them.",
                      phrase_seconds(unlisted).text);
    pool_free(&pool);
}

#include "analyzer/pipeline/analysis.h"

#include "analyzer/clocks/clocks.h"
#include "analyzer/export/perfetto.h"
#include "analyzer/findings/findings.h"
#include "analyzer/hang/hang.h"
#include "analyzer/result/result.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/memory_limit.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "common/diagnostics.h"

/* A trace, as far as every use of it goes. */
struct replayed {
    struct trace trace;
    struct clocks clocks;
    struct selection selection;
    struct replay replay;
    struct graph graph;
    struct hang hang;
};

/* `run` must be all zeros, and must be finished either way. `needs_times` names what a profile cannot serve.
 */
static bool replay_trace(struct replayed *run, const struct analysis_options *options,
                         const char *needs_times)
{
    progress_start(options->verbose);
    if (options->memory)
        memory_limit_start(options->memory, options->scratch);
    struct trace *trace = &run->trace;
    if (!none_failed() || !trace_load(trace, options->trace))
        return false;
    if (!trace->measures.is_profile)
        clocks_correct(&run->clocks, trace, options->correct_clocks);
    else if (needs_times)
        fail_later("%s needs a trace, and this is a profile (TARRY_MODE=profile)", needs_times);
    selection_make(&run->selection, trace, options->ranks, options->window_start, options->window_length);
    if (!none_failed())
        return false;
    replay_run(&run->replay, trace, &run->selection);
    hang_diagnose(&run->hang, &run->replay);
    trace_free_traffic(trace);
    replay_settle(&run->replay, &run->graph);
    replay_gather(&run->replay);
    return true;
}

static void finish(struct replayed *run)
{
    hang_free(&run->hang);
    graph_free(&run->graph);
    replay_free(&run->replay);
    selection_free(&run->selection);
    trace_free(&run->trace);
    exchange_free_buffers();
    memory_limit_stop();
    progress_phase(NULL);
}

static struct result result_of(const struct replayed *run)
{
    return (struct result){.graph = &run->graph,
                           .trace = &run->trace,
                           .selection = &run->selection,
                           .replay = &run->replay,
                           .clocks = &run->clocks,
                           .hang = &run->hang};
}

static struct saved_result *diagnose(const struct replayed *run)
{
    struct profile profile = {0};
    struct sampled_profile sampled = {0};
    struct causes causes = {0};
    prediction_table predictions = {0};
    struct result parts = result_of(run);
    parts.profile = &profile;
    parts.sampled = &sampled;
    parts.predictions = &predictions;
    progress_phase("adding up the profile");
    profile_make(&profile, &run->graph, &run->selection);
    sampled_profile_make(&sampled, &run->graph, &run->selection);
    if (!run->trace.measures.is_profile) {
        causes_find(&causes, &run->graph, &run->selection);
        parts.causes = &causes;
        progress_phase("predicting gains");
        choose_scenarios(&predictions, &run->trace, &causes);
        simulate(&predictions, &run->graph, &run->selection, &profile);
    }
    progress_phase("gathering the result");
    struct saved_result *result = result_build(&parts);
    if (result)
        SET(result, findings, find_what_to_fix(result, result_pool(result)));
    TABLE_FREE(&predictions);
    causes_free(&causes);
    profile_free(&profile);
    sampled_profile_free(&sampled);
    return result;
}

bool analyze_trace(const struct analysis_options *options, struct saved_result **result)
{
    *result = NULL;
    struct replayed run = {0};
    const bool replayed = replay_trace(&run, options, options->window_length > 0 ? "--window" : NULL);
    if (replayed)
        *result = diagnose(&run);
    finish(&run);
    return replayed;
}

static void say_warnings(struct result parts)
{
    parts.saved = result_new();
    parts.pool = result_pool(parts.saved);
    add_warnings(&parts);
    if (is_root_process())
        EACH (warning, &parts.saved->warnings)
            say("%s", warning->text);
    result_free(parts.saved);
}

bool export_trace(const struct analysis_options *options, FILE *out)
{
    struct replayed run = {0};
    const bool replayed = replay_trace(&run, options, "a timeline");
    if (replayed) {
        write_perfetto(out, &run.graph, &run.selection);
        progress_phase(NULL);
        say_warnings(result_of(&run));
    }
    finish(&run);
    return replayed;
}

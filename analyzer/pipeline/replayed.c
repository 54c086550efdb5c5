#include "analyzer/pipeline/replayed.h"

#include "analyzer/load/sampled_visits.h"
#include "analyzer/replay/polling.h"
#include "analyzer/support/exchange.h"
#include "analyzer/support/memory_limit.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"

static bool select_and_match(struct replayed *run, const struct analysis_options *options)
{
    selection_make(&run->selection, &run->trace, options->ranks, options->window_start,
                   options->window_length);
    if (!none_failed())
        return false;
    if (!options->shows_bursts)
        survey_weigh(&run->survey, &run->trace);
    replay_run(&run->replay, &run->trace, &run->selection);
    return true;
}

bool replay_trace(struct replayed *run, const struct analysis_options *options, const char *needs_times)
{
    progress_start(options->verbose);
    if (options->memory)
        memory_limit_start(options->memory, options->scratch);
    struct trace *trace = &run->trace;
    if (!none_failed() || !trace_load(trace, options->trace, &options->symbols))
        return false;
    spread_samples_of_short_visits(trace);
    const bool clocks_follow = clocks_can_follow_replay(trace, options->correct_clocks);
    if (trace->measures.is_profile && needs_times)
        fail_later("%s needs a trace, and this is a profile (TARRY_MODE=profile)", needs_times);
    if (!trace->measures.is_profile && !clocks_follow)
        clocks_correct(&run->clocks, trace, options->correct_clocks);
    if (!select_and_match(run, options))
        return false;
    if (clocks_follow && clocks_correct_after(&run->clocks, trace, &run->replay)) {
        replay_free(&run->replay);
        selection_free(&run->selection);
        if (!select_and_match(run, options))
            return false;
    }
    hang_diagnose(&run->hang, &run->replay);
    join_polling_loops(trace, &run->replay);
    survey_stretch(&run->survey, trace, &run->replay);
    replay_settle(&run->replay);
    survey_find_uncertainty(&run->survey, &run->replay);
    windows_examine(&run->windows, &run->replay);
    trace_free_traffic(trace);
    replay_make_graph(&run->replay, &run->graph);
    replay_gather(&run->replay);
    return true;
}

void replayed_finish(struct replayed *run)
{
    hang_free(&run->hang);
    survey_free(&run->survey);
    windows_free(&run->windows);
    graph_free(&run->graph);
    replay_free(&run->replay);
    selection_free(&run->selection);
    trace_free(&run->trace);
    exchange_free_buffers();
    memory_limit_stop();
    progress_phase(NULL);
}

struct result result_of(const struct replayed *run)
{
    return (struct result){.graph = &run->graph,
                           .trace = &run->trace,
                           .selection = &run->selection,
                           .replay = &run->replay,
                           .survey = &run->survey,
                           .windows = &run->windows,
                           .clocks = &run->clocks,
                           .hang = &run->hang};
}

struct result warnings_of(const struct replayed *run)
{
    struct result parts = result_of(run);
    parts.saved = result_new();
    parts.pool = result_pool(parts.saved);
    SET(parts.saved, complete, true);
    add_warnings(&parts);
    return parts;
}

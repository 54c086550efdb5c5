#include "analyzer/analysis.h"

#include "analyzer/clocks/clocks.h"
#include "analyzer/hang/hang.h"
#include "analyzer/result/result.h"
#include "analyzer/support/progress.h"
#include "analyzer/support/spill.h"
#include "analyzer/support/team.h"

static json_t *analyze_loaded(const struct analysis_options *options, struct trace *trace,
                              const struct selection *selection, const struct clocks *clocks)
{
    struct replay replay;
    replay_run(&replay, trace, selection);
    struct hang hang;
    hang_diagnose(&hang, &replay);
    trace_free_traffic(trace);
    replay_settle(&replay);
    struct causes causes;
    causes_find(&causes, &replay);

    progress_phase("gathering the result");
    json_t *root = result_build(&(struct result){.options = options,
                                                 .trace = trace,
                                                 .selection = selection,
                                                 .replay = &replay,
                                                 .causes = &causes,
                                                 .clocks = clocks,
                                                 .hang = &hang});
    hang_free(&hang);
    causes_free(&causes);
    replay_free(&replay);
    return root;
}

bool analyze_trace(const struct analysis_options *options, json_t **result)
{
    *result = NULL;
    progress_start(options->verbose);
    if (options->memory)
        spill_start(options->memory, options->scratch);
    struct trace trace = {0};
    struct selection selection = {0};
    struct clocks clocks = {0};
    bool analyzed = team_agree() && trace_load(&trace, options->anchor);
    if (analyzed) {
        if (!trace.measures.is_profile)
            clocks_correct(&clocks, &trace, options->correct_clocks);
        selection_make(&selection, &trace, options->ranks, options->window_start, options->window_length);
        if (trace.measures.is_profile && options->window_length > 0)
            team_fail("--window needs a trace, and this is a profile (TARRY_MODE=profile)");
        analyzed = team_agree();
    }
    if (analyzed)
        *result = analyze_loaded(options, &trace, &selection, &clocks);
    selection_free(&selection);
    trace_free(&trace);
    spill_stop();
    progress_phase(NULL);
    return analyzed;
}

#include "analyzer/analysis.h"

#include "analyzer/clocks/clocks.h"
#include "analyzer/export/perfetto.h"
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
    replay_settle(&run->replay);
    return true;
}

static void finish(struct replayed *run)
{
    hang_free(&run->hang);
    replay_free(&run->replay);
    selection_free(&run->selection);
    trace_free(&run->trace);
    exchange_free_buffers();
    memory_limit_stop();
    progress_phase(NULL);
}

static struct result result_of(struct replayed *run, const struct analysis_options *options)
{
    return (struct result){.options = options,
                           .trace = &run->trace,
                           .selection = &run->selection,
                           .replay = &run->replay,
                           .clocks = &run->clocks,
                           .hang = &run->hang};
}

bool analyze_trace(const struct analysis_options *options, json_t **result)
{
    *result = NULL;
    struct replayed run = {0};
    const bool replayed = replay_trace(&run, options, options->window_length > 0 ? "--window" : NULL);
    if (replayed) {
        struct causes causes;
        causes_find(&causes, &run.replay);
        progress_phase("gathering the result");
        struct result parts = result_of(&run, options);
        parts.causes = &causes;
        *result = result_build(&parts);
        causes_free(&causes);
    }
    finish(&run);
    return replayed;
}

static void say_warnings(struct result parts)
{
    parts.root = json_pack("{s:[]}", "warnings");
    gather_warnings(&parts);
    size_t i;
    const json_t *warning;
    json_array_foreach (is_root_process() ? json_object_get(parts.root, "warnings") : NULL, i, warning)
        say("%s", json_string_value(json_object_get(warning, "text")));
    json_decref(parts.root);
}

bool export_trace(const struct analysis_options *options, FILE *out)
{
    struct replayed run = {0};
    const bool replayed = replay_trace(&run, options, "a timeline");
    if (replayed) {
        write_perfetto(out, &run.replay);
        progress_phase(NULL);
        say_warnings(result_of(&run, options));
    }
    finish(&run);
    return replayed;
}

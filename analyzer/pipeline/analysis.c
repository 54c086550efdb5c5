#include "analyzer/pipeline/analysis.h"

#include "analyzer/export/perfetto.h"
#include "analyzer/findings/course.h"
#include "analyzer/pipeline/gains.h"
#include "analyzer/pipeline/replayed.h"
#include "analyzer/pipeline/typical_waits.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "common/diagnostics.h"

struct saved_result *diagnose(const struct replayed *run, struct kept_diagnosis *kept)
{
    struct profile profile = {0};
    struct sampled_profile sampled = {0};
    struct period_times period_times;
    struct causes causes = {0};
    struct devices devices = {0};
    struct result parts = result_of(run);
    parts.profile = &profile;
    parts.sampled = &sampled;
    progress_phase("adding up the profile");
    profile_make(&profile, &run->graph, &run->selection);
    sampled_profile_make(&sampled, &run->graph, &run->selection);
    if (uses_devices(&run->trace)) {
        devices_examine(&devices, &run->graph, &run->selection);
        parts.devices = &devices;
    }
    if (!run->trace.measures.is_profile) {
        period_times_make(&period_times, &run->graph, &run->selection);
        causes_find(&causes, &run->graph, &run->selection, &period_times.periods, kept ? &kept->path : NULL);
        parts.period_times = &period_times;
        parts.causes = &causes;
    }
    progress_phase("gathering the result");
    struct saved_result *result = result_build(&parts);
    if (result && result->has_course)
        SET(&result->course, stages, find_stages(result, parts.pool));
    progress_phase("predicting gains");
    add_findings(&parts, result);
    add_chains(&parts, result);
    if (kept)
        kept->cause_activities = parts.cause_activities;
    else
        TABLE_FREE(&parts.cause_activities);
    causes_free(&causes);
    devices_free(&devices);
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
        *result = diagnose(&run, NULL);
    replayed_finish(&run);
    return replayed;
}

static void say_warnings(const struct replayed *run)
{
    const struct result parts = warnings_of(run);
    if (is_root_process())
        EACH (warning, &parts.saved->warnings)
            say("%s", warning->text);
    result_free(parts.saved);
}

bool export_trace(const struct analysis_options *options, FILE *out)
{
    struct replayed run = {0};
    struct analysis_options as_recorded = *options;
    as_recorded.shows_bursts = true;
    const bool replayed = replay_trace(&run, &as_recorded, "a timeline");
    if (replayed) {
        write_perfetto(out, &run.graph, &run.selection);
        progress_phase(NULL);
        say_warnings(&run);
    }
    replayed_finish(&run);
    return replayed;
}

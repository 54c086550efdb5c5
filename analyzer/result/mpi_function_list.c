/* `mpi_functions`, from all activities: `profile` keeps only the largest. */
#include "analyzer/model/mpi_rollup.h"
#include "analyzer/result/values.h"

/* An OpenMP construct is no caller; the function around it is. */
static saved_text caller_of(struct result *result, uint32_t call_path)
{
    const struct path *paths = result->trace->activities.paths.at;
    for (uint32_t path = paths[call_path].parent; path != ROOT_PATH; path = paths[path].parent)
        if (result->roles.at[paths[path].name] == PATH_FUNCTION)
            return name_value(result, paths[path].name);
    return "";
}

void add_mpi_functions(struct result *result)
{
    const struct profile *profile = result->profile;
    struct mpi_rollup rollup = {.pool = result->pool};
    for (uint32_t id = FIXED_ACTIVITIES; id < result->trace->activities.all.count; id++) {
        const struct activity *activity = &result->trace->activities.all.at[id];
        if (activity->kind != ACTIVITY_CALL || !(profile->time.at[id] || has_only_joined_polls(result, id)))
            continue;
        mpi_rollup_add(
            &rollup,
            &(struct mpi_call_site){
                .function = activity_name(result, id),
                .caller = caller_of(result, activity->path),
                .source = activity->source.file != NO_TEXT ? source_value(result, activity->source) : "",
                .seconds = seconds_value(result, (double)profile->time.at[id]),
                .calls = (double)activity_calls(result, id),
                .waiting_seconds = seconds_value(result, (double)profile->waiting.at[id]),
                .has_calls = knows_calls(result),
                .has_waiting = result->causes != NULL,
            });
    }
    SET(result->saved, mpi_functions, mpi_rollup_finish(&rollup));
}

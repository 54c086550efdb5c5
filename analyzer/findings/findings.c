#include "analyzer/findings/findings.h"

#include <string.h>

/* Shares of the run. */
#define NOTABLE_GAIN 0.005
#define NOTABLE_COLLECTIVES 0.1

static bool is_lock_release(const json_t *cause)
{
    const char *call = site_function(cause, 0);
    return field_is(cause, "kind", "openmp") &&
           (strcmp(call, "omp_unset_lock") == 0 || (strstr(call, "omp end ") && !strstr(call, "taskgroup")));
}

bool is_in_parallel_region(const json_t *cause)
{
    EACH_ITEM (function, field(cause, "path"))
        if (strcmp(value_text(function), "omp parallel") == 0)
            return true;
    return false;
}

enum cause_nature nature_of(const json_t *cause)
{
    if (field_is(cause, "kind", "between") || field_is(cause, "kind", "region"))
        return CAUSE_COMPUTATION;
    if (is_lock_release(cause))
        return CAUSE_LOCK;
    if (field_is(cause, "kind", "idle"))
        return CAUSE_WAKING;
    return field_is(cause, "kind", "mpi") || field_is(cause, "kind", "openmp") ? CAUSE_CALL : CAUSE_OTHER;
}

struct finding finding_of(const json_t *result, const json_t *cause)
{
    struct finding finding = {.cause = cause,
                              .rule = rule_for(result, cause),
                              .nature = nature_of(cause),
                              .is_in_team = is_in_parallel_region(cause),
                              .wall = recorded_wall(result)};
    finding.predicted_wall =
        field_number(cause, "predicted_wall") - (result_seconds(result, "wall") - finding.wall);
    /* The prediction is for the whole run. */
    if (finding.predicted_wall <= 0 || field(field(result, "selection"), "phase"))
        finding.gain = GAIN_UNKNOWN;
    else if (share_of(finding.wall - finding.predicted_wall, finding.wall) >= NOTABLE_GAIN)
        finding.gain = GAIN_PREDICTED;
    else
        finding.gain = finding.rule->is_about_balance ? GAIN_NONE : GAIN_UNKNOWN;
    return finding;
}

struct costly_collectives find_costly_collectives(const json_t *result)
{
    struct costly_collectives found = {0};
    double largest = 0;
    EACH_ITEM (use, field(result, "collective_use")) {
        /* No guideline covers a barrier, or a collective with oneself. */
        if (strcmp(site_function(use, 0), "MPI_Barrier") == 0 || field_number(use, "comm_size") < 2)
            continue;
        found.seconds += field_number(use, "seconds");
        if (field_number(use, "seconds") > largest) {
            largest = field_number(use, "seconds");
            found.comm_size = field_number(use, "comm_size");
        }
    }
    return share_of(found.seconds, result_seconds(result, "total")) < NOTABLE_COLLECTIVES
               ? (struct costly_collectives){0}
               : found;
}

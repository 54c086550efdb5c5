#include "analyzer/findings/findings.h"

#include "analyzer/model/roles.h"

#include <string.h>

/* Shares of the run. */
#define NOTABLE_GAIN 0.005
#define NOTABLE_COLLECTIVES 0.1

bool is_in_parallel_region(const struct saved_site *cause)
{
    for (size_t up = 0; up < cause->path.count; up++)
        if (site_role(cause, up) == PATH_TEAM)
            return true;
    return false;
}

enum cause_nature nature_of(const struct saved_site *cause)
{
    if (text_is(cause->kind, "between") || text_is(cause->kind, "region"))
        return CAUSE_COMPUTATION;
    if (text_is(cause->kind, "openmp") && site_role(cause, 0) == PATH_RELEASE)
        return CAUSE_LOCK;
    if (text_is(cause->kind, "idle"))
        return CAUSE_WAKING;
    return text_is(cause->kind, "mpi") || text_is(cause->kind, "openmp") ? CAUSE_CALL : CAUSE_OTHER;
}

struct finding finding_of(const struct saved_result *result, const struct saved_site *cause)
{
    struct finding finding = {.cause = cause,
                              .rule = rule_for(result, cause),
                              .nature = nature_of(cause),
                              .is_in_team = is_in_parallel_region(cause),
                              .wall = recorded_wall(result)};
    finding.predicted_wall = cause->predicted_wall - (result->seconds.wall - finding.wall);
    /* The prediction is for the whole run. */
    if (finding.predicted_wall <= 0 || result->selection.has_phase)
        finding.gain = GAIN_UNKNOWN;
    else if (share_of(finding.wall - finding.predicted_wall, finding.wall) >= NOTABLE_GAIN)
        finding.gain = GAIN_PREDICTED;
    else
        finding.gain = finding.rule->is_about_balance ? GAIN_NONE : GAIN_UNKNOWN;
    return finding;
}

struct costly_collectives find_costly_collectives(const struct saved_result *result)
{
    struct costly_collectives found = {0};
    double largest = 0;
    EACH (use, &result->collective_use) {
        /* No guideline covers a barrier, or a collective with oneself. */
        if (strcmp(site_function(use, 0), "MPI_Barrier") == 0 || use->comm_size < 2)
            continue;
        found.seconds += use->seconds;
        if (use->seconds > largest) {
            largest = use->seconds;
            found.comm_size = (double)use->comm_size;
        }
    }
    return share_of(found.seconds, result->seconds.total) < NOTABLE_COLLECTIVES
               ? (struct costly_collectives){0}
               : found;
}

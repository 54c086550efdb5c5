/* Why ranks were ready to run and had no core. */
#include "analyzer/findings/cost_groups.h"
#include "common/quantity.h"

#include <math.h>

#define EXPLAINED_BY_THROTTLING 0.3 /* of the time without a core */

enum { MAX_CPUS = 8192 };

struct cpu_set {
    bool has[MAX_CPUS];
    size_t count;
};

/* Returns whether the set had any of them. */
static bool visit_cpus(struct cpu_set *set, const char *list, bool adds)
{
    bool had = false;
    for (uint32_t first, last; *list && next_rank_range(&list, &first, &last);)
        for (uint32_t cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++) {
            had |= set->has[cpu];
            set->count += adds && !set->has[cpu];
            set->has[cpu] |= adds;
        }
    return had;
}

/* The ranks that may run where one does. */
struct sharing {
    struct rank_ranges ranks;
    double threads;
    size_t cores;
};

static struct sharing sharing_with(const struct saved_result *result, size_t rank)
{
    const struct saved_labels *cpus = &result->sampling.cpus;
    struct cpu_set own = {0}, all = {0};
    struct sharing sharing = {0};
    visit_cpus(&own, rank_label(cpus, rank), true);
    for (size_t other = 0; other < cpus->by_rank.count; other++)
        if (text_is(rank_label(&result->hosts, other), rank_label(&result->hosts, rank)) &&
            visit_cpus(&own, rank_label(cpus, other), false)) {
            rank_ranges_add(&sharing.ranks, other);
            sharing.threads += fmax(number_at(&result->sampling.busy_threads, other), 1);
            visit_cpus(&all, rank_label(cpus, other), true);
        }
    sharing.cores = all.count;
    return sharing;
}

void word_preemption(const struct saved_result *result, const struct cost_group *group,
                     struct wording *wording)
{
    const struct saved_sampling *sampling = &result->sampling;
    const double threshold = main_threshold(&group->by_rank);
    double lost = 0, recorded = 0;
    size_t worst = 0;
    EACH (seconds, &group->by_rank) {
        lost += *seconds >= threshold ? number_at(&sampling->preempted_by_rank, seconds_index) : 0;
        recorded += *seconds >= threshold ? recorded_wall_of(result, seconds_index) : 0;
        worst = *seconds > group->by_rank.at[worst] ? seconds_index : worst;
    }
    wording->claim = phrase_late_ranks(result, group, "lost its core", "lost their cores");
    if (!result->selection.has_phase)
        phrase_append(&wording->claim, " for %s of the time", phrase_percent(share_of(lost, recorded)).text);
    wording->remedy = "With the cores to itself";

    const struct sharing sharing = sharing_with(result, worst);
    const double throttled = number_at(&sampling->throttled_by_rank, worst);
    if (sharing.ranks.count > 1 && sharing.threads > (double)sharing.cores) {
        wording->id = "shared_cores";
        wording->evidence =
            phrase("%s, of %s, shared %s.", phrase_count(sharing.threads, "busy thread").text,
                   phrase_ranges(&sharing.ranks).text, phrase_count((double)sharing.cores, "core").text);
        wording->advice = "The code is not at fault: start no more ranks and threads than there are cores, "
                          "and bind each to its own.";
    } else if (sharing.threads > (double)sharing.cores) {
        wording->id = "too_many_threads";
        wording->evidence =
            phrase("Rank %zu had %s, and was bound to %s (%s).", worst,
                   phrase_count(sharing.threads, "busy thread").text,
                   phrase_count((double)sharing.cores, "core").text, rank_label(&sampling->cpus, worst));
        wording->advice = "The code is not at fault: give each rank a core for every thread (mpirun --map-by "
                          "slot:PE=N, srun -c N), or lower OMP_NUM_THREADS.";
    } else if (throttled > 0 &&
               throttled >= EXPLAINED_BY_THROTTLING * number_at(&sampling->preempted_by_rank, worst)) {
        wording->id = "throttled";
        wording->evidence =
            phrase("The control group of rank %zu ran out of its CPU quota, and was stopped for %s.", worst,
                   phrase_seconds(throttled).text);
        wording->advice = "The code is not at fault: raise the CPU limit of the container or job, or start "
                          "fewer ranks in it.";
    } else {
        wording->id = "preempted";
        wording->evidence =
            phrase("Rank %zu was ready to run for %s without a core, although the job has one for every busy "
                   "thread.",
                   worst, phrase_seconds(number_at(&sampling->preempted_by_rank, worst)).text);
        wording->advice = "The code is not at fault: something else ran there. Look for other processes or "
                          "virtual machines, or ask for whole nodes.";
    }
}

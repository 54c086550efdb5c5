#include "analyzer/guidelines/savings.h"

#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"

#include <limits.h>
#include <math.h>

/* The benchmark does not reflect a run whose calls were this many times faster. */
#define MISMATCH 4

static bool subject_named(const char *name, size_t ranks, double bytes, struct subject *subject)
{
    const struct operation *operation = operation_find(name);
    if (!operation || ranks < 2 || ranks > INT_MAX || bytes < 1 || bytes > UINT32_MAX)
        return false;
    *subject = (struct subject){(int)(operation - operations), (int)ranks, (uint64_t)bytes};
    return true;
}

bool subject_of_use(const struct saved_site *use, struct subject *subject)
{
    return subject_named(site_function(use, 0), use->comm_size, use->bytes, subject);
}

static bool concerns(const struct saved_check *violation, const struct saved_site *use)
{
    struct subject violated;
    struct subject used;
    return subject_named(violation->slower, (size_t)violation->comm_size, violation->bytes, &violated) &&
           subject_of_use(use, &used) && same_subject(violated, used);
}

/* Summed over ranks, by the benchmark's times alone. */
static double benchmark_saving(const struct saved_check *violation, const struct saved_site *use)
{
    return use->calls * (violation->slower_seconds - violation->than_seconds);
}

/* The same, but never a larger share of the time that the calls took in the run than of the benchmark's. */
static double saving(const struct saved_check *violation, const struct saved_site *use)
{
    return fmin(benchmark_saving(violation, use), use->seconds * (1 - 1 / violation->ratio));
}

static void add_sites(struct pool *pool, struct saved_check *violation, const struct saved_site_list *uses,
                      double ranks)
{
    struct saved_site_saving_list *sites = PUT(violation, sites);
    EACH (use, uses) {
        if (!concerns(violation, use))
            continue;
        struct saved_site_saving site = {.code = code_of(use)};
        struct saved_saving *const sums[] = {&site.saving, &violation->saving};
        for (size_t i = 0; i < 2; i++) {
            ADD(sums[i], calls, use->calls);
            ADD(sums[i], traced_seconds, use->seconds / ranks);
            ADD(sums[i], saved_seconds, saving(violation, use) / ranks);
            ADD(sums[i], benchmark_saved_seconds, benchmark_saving(violation, use) / ranks);
        }
        APPEND(pool, sites, site);
    }
    SORT_FALLING(site, sites, site->saving.saved_seconds);
}

/* Violations of one call are alternatives, so only the best one counts. */
static double total_saving(const struct saved_check_list *violations, const struct saved_site_list *uses)
{
    double total = 0;
    EACH (use, uses) {
        double best = 0;
        EACH (violation, violations)
            if (concerns(violation, use))
                best = fmax(best, saving(violation, use));
        total += best;
    }
    return total;
}

static void warn_of_mismatch(struct pool *pool, struct saved_guidelines *result)
{
    EACH (violation, &result->violations) {
        const double factor =
            share_of(violation->saving.benchmark_saved_seconds, violation->saving.saved_seconds);
        if (factor < MISMATCH)
            continue;
        add_guideline_warning(pool, result, "unlike_the_run",
                              phrase("%s took %s times as long here as in the trace, so savings are scaled "
                                     "down; use the run's library, settings and placement",
                                     violation->slower, phrase_number(factor).text)
                                  .text);
        return;
    }
}

void add_savings(struct pool *pool, struct saved_guidelines *result, const struct saved_result *report)
{
    const struct saved_site_list *uses = &report->collective_use;
    const double ranks = (double)report->ranks;
    struct saved_check_list *violations = &result->violations;
    for (size_t i = 0; i < violations->count; i++)
        add_sites(pool, &violations->at[i], uses, ranks);
    SORT_FALLING(violation, violations, violation->saving.saved_seconds);
    warn_of_mismatch(pool, result);
    SET(result, trace,
        (struct saved_traced_run){.ranks = ranks,
                                  .wall = report->seconds.wall,
                                  .collective_seconds = seconds_of_sites(uses) / ranks,
                                  .saved_seconds = total_saving(violations, uses) / ranks});
}

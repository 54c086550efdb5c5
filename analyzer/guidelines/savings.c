#include "analyzer/guidelines/savings.h"

#include "analyzer/guidelines/verdicts.h"
#include "analyzer/model/queries.h"
#include "analyzer/report/phrase.h"
#include "analyzer/support/json_tree.h"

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

static bool concerns(const json_t *violation, const struct saved_site *use)
{
    struct subject violated;
    struct subject used;
    return subject_named(field_text(violation, "slower"), count_of(field(violation, "comm_size")),
                         field_number(violation, "bytes"), &violated) &&
           subject_of_use(use, &used) && same_subject(violated, used);
}

/* Summed over ranks, by the benchmark's times alone. */
static double benchmark_saving(const json_t *violation, const struct saved_site *use)
{
    return use->calls * (field_number(violation, "slower_seconds") - field_number(violation, "than_seconds"));
}

/* The same, but never a larger share of the time that the calls took in the run than of the benchmark's. */
static double saving(const json_t *violation, const struct saved_site *use)
{
    return fmin(benchmark_saving(violation, use), use->seconds * (1 - 1 / field_number(violation, "ratio")));
}

static void add_sites(json_t *violation, const struct saved_site_list *uses, double ranks)
{
    json_t *sites = json_array();
    EACH (use, uses) {
        if (!concerns(violation, use))
            continue;
        json_t *site = json_object();
        copy_site(site, use);
        json_t *const owners[] = {site, violation};
        for (size_t i = 0; i < sizeof owners / sizeof(json_t *); i++) {
            field_add(owners[i], "calls", use->calls);
            field_add(owners[i], "traced_seconds", use->seconds / ranks);
            field_add(owners[i], "saved_seconds", saving(violation, use) / ranks);
            field_add(owners[i], "benchmark_saved_seconds", benchmark_saving(violation, use) / ranks);
        }
        json_array_append_new(sites, site);
    }
    list_sort(sites, "saved_seconds");
    json_object_set_new(violation, "sites", sites);
}

/* Violations of one call are alternatives, so only the best one counts. */
static double total_saving(const json_t *violations, const struct saved_site_list *uses)
{
    double total = 0;
    EACH (use, uses) {
        double best = 0;
        EACH_ITEM (violation, violations)
            if (concerns(violation, use))
                best = fmax(best, saving(violation, use));
        total += best;
    }
    return total;
}

static void warn_of_mismatch(json_t *result)
{
    EACH_ITEM (violation, field(result, "violations")) {
        const double factor = share_of(field_number(violation, "benchmark_saved_seconds"),
                                       field_number(violation, "saved_seconds"));
        if (factor < MISMATCH)
            continue;
        add_guideline_warning(result, "unlike_the_run",
                              phrase("%s took %s times as long here as in the trace, so savings are scaled "
                                     "down; use the run's library, settings and placement",
                                     field_text(violation, "slower"), phrase_number(factor).text)
                                  .text);
        return;
    }
}

void add_savings(json_t *result, const struct saved_result *report)
{
    const struct saved_site_list *uses = &report->collective_use;
    const double ranks = (double)report->ranks;
    json_t *violations = field(result, "violations");
    for (size_t i = 0; i < json_array_size(violations); i++)
        add_sites(json_array_get(violations, i), uses, ranks);
    list_sort(violations, "saved_seconds");
    warn_of_mismatch(result);
    json_object_set_new(result, "trace",
                        json_pack("{sf sf sf sf}", "ranks", ranks, "wall", report->seconds.wall,
                                  "collective_seconds", seconds_of_sites(uses) / ranks, "saved_seconds",
                                  total_saving(violations, uses) / ranks));
}

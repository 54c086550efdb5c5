#include "analyzer/guidelines/guidelines.h"

#include "analyzer/guidelines/measure.h"
#include "analyzer/guidelines/savings.h"
#include "analyzer/guidelines/verdicts.h"
#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "common/string_table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { RESULT_FORMAT = 1, BUFFERS = 3 };

/* Powers of two, each after a size a little below it: libraries are tuned for the former. */
static const uint64_t default_sizes[] = {8,    16,    48,    64,    200,   256,    800,    1024,   3200,
                                         4096, 12800, 16384, 51200, 65536, 204800, 262144, 800000, 1048576};

static uint64_t next_power_of_two(uint64_t bytes)
{
    uint64_t power = 1;
    while (power <= bytes)
        power *= 2;
    return power;
}

static void plan_subject(struct checks *checks, const struct guideline_options *options,
                         struct subject subject, uint64_t larger_bytes)
{
    if (options->self_check)
        checks_add_self(checks, subject);
    else
        checks_add_guidelines(checks, subject, larger_bytes);
}

static void plan_sizes(struct checks *checks, const struct guideline_options *options)
{
    const uint64_t *sizes = options->size_count ? options->sizes : default_sizes;
    const size_t count =
        options->size_count ? options->size_count : sizeof default_sizes / sizeof *default_sizes;
    for (size_t i = 0; i < count; i++)
        for (int operation = 0; operation < OPERATION_COUNT; operation++)
            if (!options->left_out[operation])
                plan_subject(checks, options, (struct subject){operation, process_count(), sizes[i]},
                             i + 1 < count ? sizes[i + 1] : next_power_of_two(sizes[i]));
}

static void warn_of_unchecked(struct pool *pool, struct saved_guidelines *result,
                              const struct saved_result *report, const struct string_table *uncovered)
{
    struct phrase names = {""};
    EACH (name, &uncovered->strings)
        phrase_append(&names, "%s%s", *names.text ? ", " : "", phrase_function(name->bytes).text);
    if (*names.text)
        add_guideline_warning(pool, result, "not_covered",
                              phrase("the run also used %s, which no guideline covers", names.text).text);
    if (is_incomplete(report))
        add_guideline_warning(pool, result, "incomplete_trace",
                              "the trace is incomplete, so savings count only the part that was analyzed");
}

/* On the root: the different ways in which the run called collectives, the costliest first. */
static size_t list_subjects(const struct guideline_options *options, struct subject *subjects,
                            struct pool *pool, struct saved_guidelines *result)
{
    size_t count = 0;
    int ranks_needed = 0;
    struct string_table uncovered = {0};
    EACH (use, &options->report->collective_use) {
        const char *name = site_function(use, 0);
        if (!operation_find(name) && use->bytes > 0)
            require_memory(string_table_add(&uncovered, name) != ID_NONE);
        struct subject subject;
        if (!subject_of_use(use, &subject) || options->left_out[subject.operation])
            continue;
        ranks_needed = MAX(ranks_needed, subject.ranks);
        size_t at = 0;
        while (at < count && !same_subject(subjects[at], subject))
            at++;
        if (at == count && subject.ranks <= process_count())
            subjects[count++] = subject;
    }
    warn_of_unchecked(pool, result, options->report, &uncovered);
    string_table_free(&uncovered);

    const struct phrase too_few =
        phrase("the run's collectives on more than %d ranks cannot be checked; start this with mpirun -n %d",
               process_count(), ranks_needed);
    if (ranks_needed > process_count() && !count)
        fail_later("%s", too_few.text);
    else if (ranks_needed > process_count())
        add_guideline_warning(pool, result, "too_few_ranks", too_few.text);
    return count;
}

static void plan_trace(struct checks *checks, const struct guideline_options *options, struct pool *pool,
                       struct saved_guidelines *result)
{
    const size_t most =
        all_reduce_one(REDUCE_MAX, is_root_process() ? options->report->collective_use.count : 0);
    struct subject *subjects = allocate(most, sizeof *subjects);
    const size_t count =
        all_reduce_one(REDUCE_MAX, is_root_process() ? list_subjects(options, subjects, pool, result) : 0);
    broadcast_from_root(subjects, count * sizeof *subjects);
    for (size_t i = 0; i < count; i++)
        plan_subject(checks, options, subjects[i], next_power_of_two(subjects[i].bytes));
    free(subjects);
}

static void warn_of_memory(struct pool *pool, struct saved_guidelines *result, const struct checks *checks)
{
    if (!checks->too_large)
        return;
    const struct phrase text = phrase("%s would need buffers of more than %s in each process%s",
                                      phrase_count((double)checks->too_large, "check").text,
                                      phrase_bytes((double)checks->span_limit * BUFFERS).text,
                                      checks->span_limit < INT_MAX ? "; raise --memory to include them" : "");
    if (checks->all.count)
        add_guideline_warning(pool, result, "too_large", text.text);
    else
        fail_later("%s", text.text);
}

static void warn_of_crowding(struct pool *pool, struct saved_guidelines *result)
{
    const struct crowding crowding = find_crowding();
    if (crowding.ranks)
        add_guideline_warning(pool, result, "oversubscribed",
                              phrase("ranks outnumber cores (%d on %d), so these times say more about the "
                                     "scheduler than about the library",
                                     crowding.ranks, crowding.cores)
                                  .text);
}

/* "Open MPI v4.1.4": the start of a text that can run to many lines. */
static const char *library_name(struct pool *pool)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab = strchr(version, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    return pool_text(pool, version);
}

bool check_guidelines(const struct guideline_options *options, struct pool *pool,
                      struct saved_guidelines *result)
{
    *result = (struct saved_guidelines){.format = RESULT_FORMAT,
                                        .library = library_name(pool),
                                        .ranks = process_count(),
                                        .effect = options->effect,
                                        .significance = SIGNIFICANCE};
    /* MPI counts are ints. */
    struct checks checks = {.span_limit = MIN(options->memory / BUFFERS, INT_MAX)};
    if (options->from_trace)
        plan_trace(&checks, options, pool, result);
    else
        plan_sizes(&checks, options);
    warn_of_memory(pool, result, &checks);
    warn_of_crowding(pool, result);

    const bool planned = none_failed();
    if (planned)
        result->seconds = measure_checks(&checks, 1 + options->effect, options->budget);
    if (planned && is_root_process()) {
        add_verdicts(pool, result, &checks, 1 + options->effect);
        if (options->from_trace)
            add_savings(pool, result, options->report);
        record_finish(&shape_guidelines, result);
    }
    checks_free(&checks);
    return planned;
}

#include "analyzer/model/mpi_rollup.h"

#include "analyzer/model/queries.h"
#include "analyzer/model/roles.h"
#include "analyzer/support/allocate.h"

#include <stdlib.h>

enum { KEPT_CALLERS = 5 };

static size_t number_of(struct string_table *table, const char *text)
{
    const uint32_t number = string_table_add(table, text);
    require_memory(number != ID_NONE);
    return number;
}

static void add_caller(struct mpi_rollup *rollup, size_t function, const struct mpi_call_site *site)
{
    char *key = format_text("%zu %s", function, site->caller);
    const size_t number = number_of(&rollup->pairs, key);
    free(key);
    while (number >= rollup->callers.count)
        TABLE_PUSH(&rollup->callers, (struct rolled_caller){function, .share.name = site->caller});
    struct rolled_caller *caller = &rollup->callers.at[number];
    caller->share.seconds += site->seconds;
    if (*site->source && site->seconds > caller->largest) {
        caller->largest = site->seconds;
        SET(&caller->share, source, site->source);
    }
}

void mpi_rollup_add(struct mpi_rollup *rollup, const struct mpi_call_site *site)
{
    const size_t number = number_of(&rollup->names, site->function);
    while (number >= rollup->functions.count)
        APPEND(rollup->pool, &rollup->functions,
               (struct saved_mpi_function){.name = site->function, .has_callers = true});
    struct saved_mpi_function *function = &rollup->functions.at[number];
    function->seconds += site->seconds;
    ADD(function, call_paths, 1);
    if (site->has_calls)
        ADD(function, calls, site->calls);
    if (site->has_waiting)
        ADD(function, waiting_seconds, site->waiting_seconds);
    if (*site->caller)
        add_caller(rollup, number, site);
}

struct saved_mpi_function_list mpi_rollup_finish(struct mpi_rollup *rollup)
{
    struct saved_mpi_function_list functions = rollup->functions;
    SORT_FALLING(caller, &rollup->callers, caller->share.seconds);
    TABLE_EACH (caller, &rollup->callers)
        if (functions.at[caller->function].callers.count < KEPT_CALLERS)
            APPEND(rollup->pool, &functions.at[caller->function].callers, caller->share);
    SORT_FALLING(function, &functions, function->seconds);
    record_finish(&shape_mpi_function_list, &functions);
    TABLE_FREE(&rollup->callers);
    string_table_free(&rollup->names);
    string_table_free(&rollup->pairs);
    return functions;
}

/* An OpenMP construct is no caller; the function around it is. */
static const char *caller_of(const struct saved_site *site)
{
    size_t up = 1;
    while (site_role(site, up) != PATH_FUNCTION)
        up++;
    return site_function(site, up);
}

struct saved_mpi_function_list mpi_functions_of(struct pool *pool, const struct saved_result *result)
{
    if (result->has_mpi_functions)
        return result->mpi_functions;
    struct mpi_rollup rollup = {.pool = pool};
    EACH (site, &result->profile)
        if (text_is(site->kind, "mpi"))
            mpi_rollup_add(&rollup, &(struct mpi_call_site){.function = site_function(site, 0),
                                                            .caller = caller_of(site),
                                                            .source = site->source,
                                                            .seconds = site->seconds,
                                                            .calls = site->calls,
                                                            .waiting_seconds = site->waiting_seconds,
                                                            .has_calls = site->has_calls,
                                                            .has_waiting = !result_is_profile(result)});
    return mpi_rollup_finish(&rollup);
}

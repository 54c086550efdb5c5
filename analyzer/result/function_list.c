/* `functions` and `files`: the sampled profile. */
#include "analyzer/result/values.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

enum { MAX_FUNCTIONS = 2000, MAX_CALLERS = 8, MAX_FILES = 200 };

struct function_sums {
    double self, inclusive, caused;
    double hottest; /* ticks at `line` */
    uint32_t line;  /* a context */
    uint32_t visit; /* the walk that counted it last, so that recursion counts once */
};

struct listing {
    struct result *result;
    const struct functions *functions;
    TABLE(struct function_sums) sums;
    struct sparse_sums calls; /* rows are functions, and columns the calling ones */
    struct id_map call_sites; /* a context, by the pair of functions */
    uint32_t walks;
};

static bool is_first_visit(struct listing *listing, uint32_t function)
{
    const bool is_first = listing->sums.at[function].visit != listing->walks;
    listing->sums.at[function].visit = listing->walks;
    return is_first;
}

static void add_stack(struct listing *listing, uint32_t context, uint64_t ticks)
{
    const struct functions *functions = listing->functions;
    const struct context *contexts = listing->result->trace->definitions.contexts.at;
    listing->sums.at[functions->nodes.at[node_of_context(functions, context)].function].self += (double)ticks;
    listing->walks++;
    for (uint32_t node; (node = node_of_context(functions, context)) != ROOT_NODE;) {
        const uint32_t function = functions->nodes.at[node].function,
                       line = functions->of_context.at[context].context;
        while (node_of_context(functions, context) == node)
            context = contexts[context].parent;
        if (!is_first_visit(listing, function))
            continue;
        struct function_sums *sums = &listing->sums.at[function];
        const uint32_t caller = functions->nodes.at[node_of_context(functions, context)].function;
        sums->inclusive += (double)ticks;
        if ((double)ticks > sums->hottest) {
            sums->hottest = (double)ticks;
            sums->line = line;
        }
        if (caller == NO_FUNCTION || caller >= 1U << COLUMN_BITS)
            continue;
        sums_add(&listing->calls, function, caller, whole_ticks(ticks), 0);
        if (id_map_get(&listing->call_sites, id_pair(function, caller)) == ID_NONE)
            require_memory(id_map_put(&listing->call_sites, id_pair(function, caller),
                                      functions->of_context.at[context].context));
    }
}

/* What no function explains goes to those around the activity. */
static void add_caused(struct listing *listing)
{
    const struct functions *functions = listing->functions;
    const struct activities *activities = &listing->result->trace->activities;
    const struct causes *causes = listing->result->causes;
    const struct excess *excess = &causes->excess;
    for (uint32_t first = 1; first < excess->caused.count; first++) {
        listing->walks++;
        for (uint32_t node = first; excess->caused.at[first] != 0 && node != ROOT_NODE;
             node = functions->nodes.at[node].parent)
            if (is_first_visit(listing, functions->nodes.at[node].function))
                listing->sums.at[functions->nodes.at[node].function].caused += excess->caused.at[first];
    }
    size_t next = 0;
    for (struct sums_row row = {0}; sums_next_row(&causes->costs, &row);) {
        double rest = ticks_in(row.sum);
        for (; next < excess->shares.count && excess->shares.at[next].activity <= row.row; next++)
            rest -= excess->entries.at[excess->shares.at[next].entry].function == NO_FUNCTION
                        ? 0
                        : excess->shares.at[next].ticks;
        listing->walks++;
        for (uint32_t path = activities->all.at[row.row].path; path != ROOT_PATH;
             path = activities->paths.at[path].parent) {
            const uint32_t function = id_map_get(&functions->by_name, activities->paths.at[path].name);
            if (function != ID_NONE && is_first_visit(listing, function))
                listing->sums.at[function].caused += rest;
        }
    }
}

static struct saved_function function_value(struct listing *listing, uint32_t function)
{
    struct result *result = listing->result;
    const struct function_sums *sums = &listing->sums.at[function];
    struct saved_function saved = {.name = function_name(result, function),
                                   .seconds = seconds_value(result, sums->inclusive)};
    SET(&saved, source, context_source(result, sums->line));
    if (*saved.source)
        SET(&saved, file, name_value(result, result->trace->definitions.contexts.at[sums->line].file));
    SET(&saved, self_seconds, seconds_value(result, sums->self));
    if (result->causes)
        SET(&saved, caused_seconds, seconds_value(result, sums->caused));
    const struct sums_row calls = sums_find_row(&listing->calls, function);
    struct saved_share_list *callers = PUT(&saved, callers);
    for (const struct cell *call = calls.cells; call != calls.end; call++) {
        struct saved_share caller = {.name = function_name(result, cell_column(call)),
                                     .seconds = seconds_value(result, ticks_in(call->sum))};
        SET(&caller, source,
            context_source(result, id_map_get(&listing->call_sites, id_pair(function, cell_column(call)))));
        APPEND(result->pool, callers, caller);
    }
    SORT_FALLING(caller, callers, caller->seconds);
    callers->count = min_u64(callers->count, MAX_CALLERS);
    return saved;
}

static struct saved_function_list function_list(struct result *result)
{
    struct listing listing = {.result = result, .functions = &result->trace->functions};
    TABLE_ZEROS(&listing.sums, listing.functions->all.count);
    for (uint32_t context = 0; context < result->sampled->of_context.count; context++)
        if (result->sampled->of_context.at[context])
            add_stack(&listing, context, result->sampled->of_context.at[context]);
    if (result->causes)
        add_caused(&listing);
    SORT(listing.calls.cells.at, listing.calls.cells.count, leading_u64, NULL);
    ranking largest = {0};
    TABLE_EACH (sums, &listing.sums)
        if (sums->inclusive > 0)
            ranking_add(&largest, sums, sums->inclusive);
    ranking_sort(&largest);
    struct saved_function_list list = {0};
    RESERVE(result->pool, &list, min_u64(largest.count, MAX_FUNCTIONS));
    for (size_t i = 0; i < largest.count && i < MAX_FUNCTIONS; i++)
        APPEND(result->pool, &list,
               function_value(
                   &listing, (uint32_t)((const struct function_sums *)largest.at[i].item - listing.sums.at)));
    SORT_FALLING(function, &list, function->self_seconds);
    TABLE_FREE(&largest);
    TABLE_FREE(&listing.sums);
    sums_free(&listing.calls);
    id_map_free(&listing.call_sites);
    return list;
}

struct saved_file file_value(struct result *result, uint32_t name, const struct saved_numbers *by_rank,
                             double least)
{
    struct saved_file file = {.name = name == NO_TEXT ? "(other files)" : name_value(result, name)};
    double ticks = 0;
    double *const figures[FILE_FIGURES] = {PUT(&file, bytes_read), PUT(&file, reads),
                                           PUT(&file, bytes_written), PUT(&file, writes), &ticks};
    for (size_t figure = 0; figure < FILE_FIGURES; figure++) {
        const struct sums_row row =
            sums_find_row(&result->sampled->files, (uint64_t)name * FILE_FIGURES + figure);
        for (const struct cell *cell = row.cells; cell != row.end; cell++)
            if (!by_rank || number_at(by_rank, cell_column(cell)) >= least) {
                *figures[figure] += (double)cell->count;
                ADD(&file, ranks, figure == FILE_TICKS);
            }
    }
    file.seconds = seconds_value(result, ticks);
    return file;
}

void add_functions(struct result *result)
{
    if (!result->trace->samples.rate)
        return;
    SET(result->saved, functions, function_list(result));
    struct saved_file_list *files = PUT(result->saved, files);
    for (struct sums_row row = {0}; sums_next_row(&result->sampled->files, &row);)
        if (row.row % FILE_FIGURES == FILE_TICKS)
            APPEND(result->pool, files, file_value(result, (uint32_t)(row.row / FILE_FIGURES), NULL, 0));
    SORT_FALLING(file, files, file->bytes_read + file->bytes_written);
    SORT_FALLING(file, files, file->seconds);
    files->count = min_u64(files->count, MAX_FILES);
}

#include "analyzer/result/values.h"

#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <stdlib.h>

/* Of a deeper path, only the two ends are kept. */
enum { LONGEST_PATH = 256 };

saved_text text_value(struct pool *pool, const char *text)
{
    struct text_buffer clean;
    text_buffer_open(&clean);
    while (*text) {
        uint32_t code;
        const size_t length = utf8_decode(text, &code);
        if (code == INVALID_CODE)
            fputs(REPLACEMENT_CHARACTER, clean.stream);
        else
            fwrite_unlocked(text, 1, length, clean.stream);
        text += length;
    }
    const char *copy = pool_text(pool, text_buffer_close(&clean));
    free(clean.text);
    return copy;
}

saved_text name_value(struct result *result, uint32_t string)
{
    if (!result->names.at[string])
        result->names.at[string] = text_value(result->pool, text_of(&result->trace->definitions, string));
    return result->names.at[string];
}

double seconds_value(const struct result *result, double ticks)
{
    return ticks > 0 ? seconds_of(result->trace, ticks) : 0;
}

static struct saved_numbers zeros(const struct result *result, size_t count)
{
    return (struct saved_numbers){pool_allocate(result->pool, count, sizeof(saved_number)), count, count};
}

struct saved_numbers seconds_list(const struct result *result, const uint64_t *ticks, size_t count)
{
    const struct saved_numbers list = zeros(result, count);
    for (size_t i = 0; i < count; i++)
        list.at[i] = seconds_value(result, (double)ticks[i]);
    return list;
}

struct saved_numbers row_list(const struct result *result, const struct sums_row *row, size_t count)
{
    const struct saved_numbers list = zeros(result, count);
    const struct cell *cell = row->cells;
    for (size_t column = 0; column < count; column++)
        if (cell != row->end && cell_column(cell) == column)
            list.at[column] = seconds_value(result, ticks_in(cell++->sum));
    return list;
}

size_t bin_count(const struct result *result)
{
    return (result->trace->definitions.ranks.count + result->selection->bin_ranks - 1) /
           result->selection->bin_ranks;
}

const char *activity_label(uint32_t activity)
{
    static const char *const labels[] = {"(not recorded)", "(damaged)", "(recorder flush)", "(computation)"};
    return labels[min_u64(activity, SUMMED)];
}

static void set_path(struct result *result, struct saved_site *site, uint32_t activity)
{
    const struct activities *activities = &result->trace->activities;
    id_table names = {0}; /* from the innermost */
    for (uint32_t path = activities->all.at[activity].path; path != ROOT_PATH;
         path = activities->paths.at[path].parent)
        TABLE_PUSH(&names, activities->paths.at[path].name);
    const size_t length = min_u64(names.count, LONGEST_PATH + 1);
    SET(site, path,
        (struct saved_texts){pool_allocate(result->pool, length, sizeof(saved_text)), length, length});
    for (size_t i = 0; i < length; i++) {
        const bool is_gap = i == LONGEST_PATH / 2 && names.count > LONGEST_PATH;
        const uint32_t name = names.at[(i < LONGEST_PATH / 2 ? names.count : length) - 1 - i];
        site->path.at[i] = is_gap ? "..." : name_value(result, name);
        site_set_role(result->pool, site, i, is_gap ? PATH_FUNCTION : result->roles.at[name]);
    }
    if (!length)
        APPEND(result->pool, &site->path, activity_label(activity));
    TABLE_FREE(&names);
}

saved_text source_value(struct result *result, struct source_line source)
{
    const char *file = name_value(result, source.file);
    const char *slash = strrchr(file, '/');
    char *text = format_text("%s:%u", slash ? slash + 1 : file, source.line);
    const char *copy = pool_text(result->pool, text);
    free(text);
    return copy;
}

saved_text context_source(struct result *result, uint32_t context)
{
    const struct context *frame =
        context == ID_NONE ? NULL : &result->trace->definitions.contexts.at[context];
    return frame && frame->file != NO_TEXT && frame->line
               ? source_value(result, (struct source_line){frame->file, frame->line})
               : "";
}

saved_text function_name(struct result *result, uint32_t function)
{
    return name_value(result, result->trace->functions.all.at[function].name);
}

struct saved_site site_value(struct result *result, uint32_t id)
{
    const struct source_line source = result->trace->activities.all.at[id].source;
    struct saved_site site = {0};
    set_path(result, &site, id);
    SET_OR_NULL(&site, source, source.file != NO_TEXT, source_value(result, source));
    if (source.file != NO_TEXT)
        SET(&site, file, name_value(result, source.file));
    return site;
}

const char *activity_kind_name(enum activity_kind kind)
{
    static const char *const kinds[] = {[ACTIVITY_UNKNOWN] = "other",
                                        [ACTIVITY_FLUSH] = "flush",
                                        [ACTIVITY_CALL] = "mpi",
                                        [ACTIVITY_REGION] = "region",
                                        [ACTIVITY_BETWEEN] = "between",
                                        [ACTIVITY_OPENMP] = "openmp",
                                        [ACTIVITY_IDLE] = "idle",
                                        [ACTIVITY_DEVICE_CALL] = "device_call",
                                        [ACTIVITY_KERNEL] = "kernel",
                                        [ACTIVITY_COPY] = "copy",
                                        [ACTIVITY_STREAM_IDLE] = "stream_idle"};
    return kinds[kind];
}

struct saved_site activity_value(struct result *result, uint32_t id)
{
    const struct activity *activity = &result->trace->activities.all.at[id];
    struct saved_site site = site_value(result, id);
    SET(&site, kind, activity_kind_name(activity->kind));
    if (activity->kind == ACTIVITY_BETWEEN) {
        SET_OR_NULL(&site, source_end, activity->source_end.file != NO_TEXT,
                    source_value(result, activity->source_end));
        SET_OR_NULL(&site, after, activity->after, name_value(result, activity->after));
        SET_OR_NULL(&site, before, activity->before, name_value(result, activity->before));
    }
    return site;
}

struct saved_site label_value(const struct result *result, const char *label)
{
    struct saved_site site = {0};
    APPEND(result->pool, PUT(&site, path), label);
    SET_NULL(&site, source);
    SET(&site, kind, "other");
    return site;
}

saved_text activity_name(struct result *result, uint32_t activity)
{
    const struct activities *activities = &result->trace->activities;
    const uint32_t path = activities->all.at[activity].path;
    return path == ROOT_PATH ? activity_label(activity) : name_value(result, activities->paths.at[path].name);
}

static int by_falling_sum(const void *one, const void *other)
{
    const struct sums_row *a = one;
    const struct sums_row *b = other;
    if (a->sum != b->sum)
        return a->sum < b->sum ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

void rank_rows(const struct sparse_sums *sums, uint64_t first, uint64_t last, size_t columns, row_table *rows,
               struct sparse_sums *rest)
{
    for (struct sums_row row = {0}; sums_next_row(sums, &row) && row.row <= last;)
        if (row.row >= first && row.sum)
            TABLE_PUSH(rows, row);
    if (rows->count)
        qsort(rows->at, rows->count, sizeof *rows->at, by_falling_sum);
    const size_t room = min_u64(max_u64(LIST_NUMBERS / columns, SHORTEST_LIST), LONGEST_LIST);
    for (; rows->count > room; rows->count--)
        for (const struct cell *cell = TABLE_LAST(rows)->cells; cell < TABLE_LAST(rows)->end; cell++)
            sums_add(rest, 0, cell_column(cell), cell->sum, cell->count);
    SORT(rest->cells.at, rest->cells.count, leading_u64, NULL);
}

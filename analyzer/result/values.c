#include "analyzer/result/values.h"

#include "analyzer/support/escape.h"
#include "analyzer/support/sort.h"
#include "common/min_max.h"

#include <stdlib.h>

/* Of a deeper path, only the two ends are kept. */
enum { LONGEST_PATH = 256 };

void set_field(json_t *object, const char *key, json_t *value)
{
    require_memory(json_object_set_new(object, key, value) == 0);
}

void append_item(json_t *array, json_t *value)
{
    require_memory(json_array_append_new(array, value) == 0);
}

json_t *text_value(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    TABLE(char) clean = {0};
    while (*text) {
        uint32_t code;
        const size_t length = utf8_decode(text, &code);
        const char *bytes = code == INVALID_CODE ? REPLACEMENT_CHARACTER : text;
        for (size_t i = 0; i < (code == INVALID_CODE ? strlen(bytes) : length); i++)
            TABLE_PUSH(&clean, bytes[i]);
        text += length;
    }
    value = json_stringn(clean.at, clean.count);
    TABLE_FREE(&clean);
    require_memory(value != NULL);
    return value;
}

json_t *name_value(struct result *result, uint32_t string)
{
    if (!result->names.at[string])
        result->names.at[string] = text_value(text_of(&result->trace->definitions, string));
    return json_incref(result->names.at[string]);
}

json_t *seconds_value(const struct result *result, double ticks)
{
    return ticks > 0 ? json_real(seconds_of(result->trace, ticks)) : json_incref(result->zero);
}

json_t *seconds_list(const struct result *result, const uint64_t *ticks, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        append_item(list, seconds_value(result, (double)ticks[i]));
    return list;
}

json_t *row_list(const struct result *result, const struct sums_row *row, size_t count)
{
    json_t *list = json_array();
    const struct cell *cell = row->cells;
    for (size_t column = 0; column < count; column++)
        append_item(list, seconds_value(result, cell != row->end && cell_column(cell) == column
                                                    ? ticks_in(cell++->sum)
                                                    : 0));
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

static json_t *path_value(struct result *result, uint32_t activity)
{
    const struct activities *activities = &result->trace->activities;
    id_table names = {0};
    for (uint32_t path = activities->all.at[activity].path; path != ROOT_PATH;
         path = activities->paths.at[path].parent)
        TABLE_PUSH(&names, activities->paths.at[path].name);
    json_t *list = json_array();
    for (size_t left = names.count; left--;) {
        append_item(list, name_value(result, names.at[left]));
        if (names.count - left == LONGEST_PATH / 2 && left > LONGEST_PATH / 2) {
            append_item(list, json_string("..."));
            left = LONGEST_PATH / 2;
        }
    }
    if (!names.count)
        append_item(list, json_string(activity_label(activity)));
    TABLE_FREE(&names);
    return list;
}

static json_t *source_value(struct result *result, struct source_line source)
{
    if (source.file == NO_TEXT)
        return json_null();
    json_t *file = name_value(result, source.file);
    const char *slash = strrchr(json_string_value(file), '/');
    json_t *text = json_sprintf("%s:%u", slash ? slash + 1 : json_string_value(file), source.line);
    json_decref(file);
    return text;
}

json_t *site_value(struct result *result, uint32_t id)
{
    const struct activity *activity = &result->trace->activities.all.at[id];
    json_t *site = json_object();
    set_field(site, "path", path_value(result, id));
    set_field(site, "source", source_value(result, activity->source));
    if (activity->source.file != NO_TEXT)
        set_field(site, "file", name_value(result, activity->source.file));
    return site;
}

const char *activity_kind_name(enum activity_kind kind)
{
    static const char *const kinds[] = {
        [ACTIVITY_UNKNOWN] = "other", [ACTIVITY_FLUSH] = "flush",     [ACTIVITY_CALL] = "mpi",
        [ACTIVITY_REGION] = "region", [ACTIVITY_BETWEEN] = "between", [ACTIVITY_OPENMP] = "openmp",
        [ACTIVITY_IDLE] = "idle"};
    return kinds[kind];
}

json_t *activity_value(struct result *result, uint32_t id)
{
    const struct activity *activity = &result->trace->activities.all.at[id];
    json_t *value = site_value(result, id);
    set_field(value, "kind", json_string(activity_kind_name(activity->kind)));
    if (activity->kind == ACTIVITY_BETWEEN) {
        set_field(value, "source_end", source_value(result, activity->source_end));
        set_field(value, "after", activity->after ? name_value(result, activity->after) : json_null());
        set_field(value, "before", activity->before ? name_value(result, activity->before) : json_null());
    }
    return value;
}

json_t *label_value(const char *label)
{
    return json_pack("{s:[s], s:n, s:s}", "path", label, "source", "kind", "other");
}

json_t *activity_name(struct result *result, uint32_t activity)
{
    const struct activities *activities = &result->trace->activities;
    const uint32_t path = activities->all.at[activity].path;
    return path == ROOT_PATH ? json_string(activity_label(activity))
                             : name_value(result, activities->paths.at[path].name);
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

void insert_by_seconds(json_t *list, json_t *entry)
{
    const double seconds = json_number_value(json_object_get(entry, "seconds"));
    size_t place = json_array_size(list);
    while (place && json_number_value(json_object_get(json_array_get(list, place - 1), "seconds")) < seconds)
        place--;
    require_memory(json_array_insert_new(list, place, entry) == 0);
}

#include "analyzer/model/fields.h"

#include "analyzer/support/allocate.h"
#include "patterns/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t count_of(const json_t *value)
{
    const double number = json_number_value(value);
    return number > 0 && number <= INT32_MAX ? (size_t)number : 0;
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(field_text(object, key), text) == 0;
}

double list_sum(const json_t *list, const char *key)
{
    double sum = 0;
    EACH_ITEM (item, list)
        sum += field_number(item, key);
    return sum;
}

const json_t *list_find(const json_t *list, const char *key, const char *text)
{
    EACH_ITEM (item, list)
        if (field_is(item, key, text))
            return item;
    return NULL;
}

struct sort_entry {
    json_t *item;
    double value;
    size_t position;
};

static int compare_entries(const void *left, const void *right)
{
    const struct sort_entry *a = left;
    const struct sort_entry *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

void list_sort(json_t *list, const char *key)
{
    const size_t count = json_array_size(list);
    struct sort_entry *entries = allocate(count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_incref(json_array_get(list, i));
        entries[i] = (struct sort_entry){item, field_number(item, key), i};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(list, i, entries[i].item);
    free(entries);
}

void field_add(json_t *object, const char *key, double amount)
{
    json_object_set_new(object, key, json_real(field_number(object, key) + amount));
}

size_t result_ranks(const json_t *result)
{
    return count_of(field(result, "ranks"));
}

double reported_ranks(const json_t *result)
{
    const char *list = field_text(field(result, "selection"), "ranks");
    const size_t ranks = result_ranks(result);
    /* Ranges may overlap and come in any order, so each round counts the one that starts lowest of those
     * left. */
    size_t count = 0;
    for (size_t counted_to = 0; counted_to < ranks;) {
        size_t start = ranks;
        size_t stop = ranks;
        char *end;
        for (const char *at = list; *at; at = end + (*end != '\0')) {
            const size_t first = strtoul(at, &end, 10);
            const size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
            if (last >= counted_to && last >= first && first < start) {
                start = first;
                stop = MIN(last, ranks - 1) + 1;
            }
        }
        count += stop - MAX(start, counted_to);
        counted_to = stop;
    }
    return (double)(count ? count : ranks);
}

bool result_is_profile(const json_t *result)
{
    return field_is(field(result, "run"), "mode", "profile");
}

double result_seconds(const json_t *result, const char *key)
{
    return field_number(field(result, "seconds"), key);
}

double result_count(const json_t *result, const char *key)
{
    return field_number(field(result, "counts"), key);
}

const char *rank_label(const json_t *labels, size_t rank)
{
    const json_t *index = json_array_get(field(labels, "by_rank"), rank);
    return json_is_number(index) ? value_text(json_array_get(field(labels, "names"), count_of(index))) : "";
}

bool pattern_is_waiting(const json_t *entry)
{
    const struct pattern *pattern = pattern_find(field_text(entry, "id"));
    return !*field_text(entry, "parent") && !(pattern && pattern->completion) && !pattern_is_threads(entry);
}

bool pattern_is_threads(const json_t *entry)
{
    const struct pattern *pattern = pattern_find(field_text(entry, "id"));
    return pattern && pattern->between_threads;
}

double thread_waiting(const json_t *result)
{
    double seconds = 0;
    EACH_ITEM (entry, field(result, "patterns"))
        seconds += pattern_is_threads(entry) ? field_number(entry, "seconds") : 0;
    return seconds;
}

double rank_waiting(const json_t *result)
{
    const double seconds = result_seconds(result, "waiting") - thread_waiting(result);
    return seconds > 1e-9 * thread_waiting(result) ? seconds : 0;
}

double main_thread_seconds(const json_t *activity)
{
    return field_number(activity, field(activity, "main_thread_seconds") ? "main_thread_seconds" : "seconds");
}

const char *pattern_title(const char *id)
{
    const struct pattern *pattern = pattern_find(id);
    return pattern ? pattern->title : id;
}

const char *site_function(const json_t *site, size_t up)
{
    const json_t *path = field(site, "path");
    return up < json_array_size(path) ? value_text(json_array_get(path, json_array_size(path) - 1 - up)) : "";
}

bool site_is_unplaced(const json_t *site)
{
    return strcmp(site_function(site, 0), "(unplaced)") == 0;
}

char *site_path_joined(const json_t *site, const char *separator)
{
    struct text_buffer path;
    text_buffer_open(&path);
    EACH_ITEM (function, field(site, "path"))
        fprintf(path.stream, "%s%s", function_index ? separator : "", value_text(function));
    return text_buffer_close(&path);
}

size_t source_file_length(const char *source)
{
    const char *colon = strrchr(source, ':');
    return colon ? (size_t)(colon - source) : strlen(source);
}

size_t site_line(const json_t *site, const char *key)
{
    const char *source = field_text(site, key);
    const char *colon = source + source_file_length(source);
    const long line = *colon ? strtol(colon + 1, NULL, 10) : 0;
    return line > 0 && line <= INT32_MAX ? (size_t)line : 0;
}

void copy_site(json_t *to, const json_t *site)
{
    static const char *const keys[] = {"path", "source", "source_end", "kind", "after", "before"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (field(site, keys[i]))
            json_object_set(to, keys[i], field(site, keys[i]));
}

double recorded_wall(const json_t *result)
{
    return result_seconds(result, "wall") -
           share_of(result_seconds(result, "unrecorded"), reported_ranks(result));
}

double recorded_wall_of(const json_t *result, size_t rank)
{
    return result_seconds(result, "wall") - number_at(field(result, "unrecorded_by_rank"), rank);
}

bool site_is_unrecorded(const json_t *site)
{
    return strcmp(site_function(site, 0), "(not recorded)") == 0 ||
           strcmp(site_function(site, 0), "(damaged)") == 0;
}

double main_threshold(const json_t *by_rank)
{
    double largest = 0;
    EACH_ITEM (value, by_rank)
        largest = fmax(largest, json_number_value(value));
    return largest > 0 ? largest / 2 : INFINITY;
}

size_t main_rank_count(const json_t *by_rank)
{
    const double threshold = main_threshold(by_rank);
    size_t count = 0;
    EACH_ITEM (value, by_rank)
        count += json_number_value(value) >= threshold;
    return count;
}

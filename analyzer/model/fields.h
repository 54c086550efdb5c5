/* Reads the tree of report.json. A field that is absent or of the wrong type reads as 0, "" or an empty
 * list, and every parent may be NULL, so that no view can be broken by a damaged file. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define EACH_ITEM(item, list)                                                                 \
    for (const json_t *item##_list = (list), *(item) = NULL; item##_list; item##_list = NULL) \
        for (size_t item##_index = 0; ((item) = json_array_get(item##_list, item##_index)); item##_index++)

static inline json_t *field(const json_t *object, const char *key)
{
    return json_object_get(object, key);
}

static inline double field_number(const json_t *object, const char *key)
{
    return json_number_value(field(object, key));
}

static inline double number_at(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static inline const char *value_text(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline const char *field_text(const json_t *object, const char *key)
{
    return value_text(field(object, key));
}

/* part / whole, and 0 when there is no whole. */
static inline double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* A count or an index; 0 when it is negative or absurd. */
size_t count_of(const json_t *value);
bool field_is(const json_t *object, const char *key, const char *text);
double list_sum(const json_t *list, const char *key);
/* The first item whose `key` is `text`, or NULL. */
const json_t *list_find(const json_t *list, const char *key, const char *text);
/* Reorders a list of objects by their number `key`, largest first; ties keep their order. */
void list_sort(json_t *list, const char *key);
/* Adds to the number `key` of an object. */
void field_add(json_t *object, const char *key, double amount);

size_t result_ranks(const json_t *result);
/* How many ranks the times are summed over: fewer than all after `analyze --ranks`. */
double reported_ranks(const json_t *result);
/* Made with TARRY_MODE=profile, and so without wait states. */
bool result_is_profile(const json_t *result);
/* A member of `seconds` or `counts`. */
double result_seconds(const json_t *result, const char *key);
double result_count(const json_t *result, const char *key);
/* `wall` less what was not recorded: as a mean over the ranks, and for one. */
double recorded_wall(const json_t *result);
double recorded_wall_of(const json_t *result, size_t rank);
/* A rank's entry in `hosts` or `executables`; "" when it is unknown. */
const char *rank_label(const json_t *labels, size_t rank);
/* Whether an entry of `patterns` is waiting between ranks, and neither a share of
 * another nor completion. */
bool pattern_is_waiting(const json_t *entry);
/* Whether it is waiting between the threads of a rank, in thread-seconds. */
bool pattern_is_threads(const json_t *entry);
/* The sum of those, and the rest of `seconds.waiting`. */
double thread_waiting(const json_t *result);
double rank_waiting(const json_t *result);
/* The time of an entry of `profile` on the ranks' main threads, where it adds up to the run. */
double main_thread_seconds(const json_t *activity);
const char *pattern_title(const char *id);

/* The function `up` steps from the end of a site's path; "" beyond its start. */
const char *site_function(const json_t *site, size_t up);
bool site_is_unplaced(const json_t *site);
bool site_is_unrecorded(const json_t *site);
/* The caller frees it. */
char *site_path_joined(const json_t *site, const char *separator);
/* The 42 of "solve.c:42" under this key; 0 when there is none. */
size_t site_line(const json_t *site, const char *key);
/* The length of "solve.c" in "solve.c:42". */
size_t source_file_length(const char *source);
/* Copies the fields that say which code a site is. */
void copy_site(json_t *to, const json_t *site);

/* A rank is among the main ones of a `by_rank` list when it has at least half of the largest value. */
double main_threshold(const json_t *by_rank);
size_t main_rank_count(const json_t *by_rank);

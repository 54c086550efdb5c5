/* Reads and builds the trees that diff, scaling and guidelines write. A field that is absent or of the wrong
 * type reads as 0, "" or an empty list, and every parent may be NULL. */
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

static inline const char *value_text(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline const char *field_text(const json_t *object, const char *key)
{
    return value_text(field(object, key));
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

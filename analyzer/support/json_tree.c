#include "analyzer/support/json_tree.h"

#include "analyzer/support/ranking.h"

#include <string.h>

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

void list_sort(json_t *list, const char *key)
{
    ranking ranked = {0};
    EACH_ITEM (item, list)
        ranking_add(&ranked, json_incref((json_t *)item), field_number(item, key));
    ranking_sort(&ranked);
    for (size_t i = 0; i < ranked.count; i++)
        json_array_set_new(list, i, (json_t *)ranked.at[i].item);
    TABLE_FREE(&ranked);
}

void field_add(json_t *object, const char *key, double amount)
{
    json_object_set_new(object, key, json_real(field_number(object, key) + amount));
}

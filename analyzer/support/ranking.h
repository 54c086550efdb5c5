/* Orders things by a number, largest first; ties keep their order. */
#pragma once

#include "analyzer/support/table.h"

#include <stdlib.h>

struct ranked {
    const void *item;
    double value;
    size_t position;
};

typedef TABLE(struct ranked) ranking;

static inline void ranking_add(ranking *list, const void *item, double value)
{
    const struct ranked entry = {item, value, list->count};
    TABLE_PUSH(list, entry);
}

static inline int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static inline void ranking_sort(ranking *list)
{
    if (list->count)
        qsort(list->at, list->count, sizeof *list->at, compare_ranked);
}

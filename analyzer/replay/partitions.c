#include "analyzer/replay/partitions.h"

#include "analyzer/support/sort.h"

static uint64_t time_of(const void *readiness, const void *context)
{
    (void)context;
    return ((const struct readiness *)readiness)->ready.time;
}

void sort_readiness(readiness_table *table)
{
    SORT(table->at, table->count, leading_u32, NULL);
}

struct moment latest_ready(const readiness_table *table, uint32_t receive, struct moment last, tick time)
{
    if (last.segment && last.time <= time)
        return last;
    const size_t first = COUNT_BELOW(table->at, table->count, receive, leading_u32, NULL);
    const size_t end = COUNT_UP_TO(table->at, table->count, receive, leading_u32, NULL);
    const size_t count = first < end ? COUNT_UP_TO(table->at + first, end - first, time, time_of, NULL) : 0;
    return count ? table->at[first + count - 1].ready : (struct moment){0};
}

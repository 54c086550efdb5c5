#include "analyzer/hang/hang.h"

#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"

#include <stdlib.h>

static int compare_standings(const void *one, const void *other)
{
    const struct standing *a = one;
    const struct standing *b = other;
    const uint64_t keys[] = {id_pair(a->rank, a->scope), id_pair(b->rank, b->scope)};
    return keys[0] != keys[1] ? (keys[0] > keys[1]) - (keys[0] < keys[1])
                              : (a->peer > b->peer) - (a->peer < b->peer);
}

struct standing standing_of(const struct hang *hang, uint32_t rank, uint32_t scope, uint32_t peer)
{
    const struct standing none = {rank, scope, peer, .lock = ACCESS_UNLOCK};
    const struct standing *found =
        hang->standings.count
            ? bsearch(&none, hang->standings.at, hang->standings.count, sizeof none, compare_standings)
            : NULL;
    return found ? *found : none;
}

const struct position *position_of(const struct hang *hang, const struct open_item *item)
{
    const uint64_t key = thread_order(item, NULL);
    const size_t count = COUNT_UP_TO(hang->positions.at, hang->positions.count, key, thread_order, NULL);
    return count && thread_order(&hang->positions.at[count - 1], NULL) == key ? &hang->positions.at[count - 1]
                                                                              : NULL;
}

uint32_t close_crowd(struct hang *hang)
{
    const struct crowd crowd = {hang->crowds.count ? TABLE_LAST(&hang->crowds)->end : 0,
                                hang->crowd_ranks.count};
    if (crowd.first < crowd.end)
        SORT(hang->crowd_ranks.at + crowd.first, crowd.end - crowd.first, leading_u32, NULL);
    TABLE_PUSH(&hang->crowds, crowd);
    return (uint32_t)hang->crowds.count - 1;
}

void hang_diagnose(struct hang *hang, const struct replay *replay)
{
    *hang = (struct hang){.trace = replay->trace};
    if (!any_rank_is(replay->trace, RANK_UNFINISHED))
        return;
    gather_standstill(hang, replay);
    if (!is_root_process())
        return;
    if (hang->standings.count)
        qsort(hang->standings.at, hang->standings.count, sizeof *hang->standings.at, compare_standings);
    find_awaited_messages(hang);
    find_awaited_collectives(hang);
    find_awaited_epochs(hang);
    find_cycles(hang);
}

void hang_free(struct hang *hang)
{
    TABLE_FREE(&hang->positions);
    TABLE_FREE(&hang->items);
    TABLE_FREE(&hang->standings);
    TABLE_FREE(&hang->unreceived);
    TABLE_FREE(&hang->unanswered);
    TABLE_FREE(&hang->crowds);
    TABLE_FREE(&hang->crowd_ranks);
    TABLE_FREE(&hang->near_misses);
    TABLE_FREE(&hang->cycles);
}

/* Finds the peers that still owe a one-sided call their post or complete, and the holders of its lock. */
#include "analyzer/hang/hang.h"
#include "analyzer/support/sort.h"

static bool has_answered(const struct hang *hang, const struct open_item *item, enum call_role role)
{
    const struct standing own = standing_of(hang, item->rank, item->scope, item->peer);
    const struct standing peer = standing_of(hang, item->peer, item->scope, item->rank);
    if (role == ROLE_WIN_START || role == ROLE_WIN_COMPLETE)
        return peer.posts >= own.starts + (role == ROLE_WIN_START);
    return peer.completes >= own.posts;
}

static bool is_in_call_on(const struct hang *hang, uint32_t rank, const struct open_item *item)
{
    size_t i = COUNT_BELOW(hang->items.at, hang->items.count, rank, leading_u32, NULL);
    for (; i < hang->items.count && hang->items.at[i].rank == rank; i++) {
        const struct open_item *other = &hang->items.at[i];
        if (other->note == NOTE_PENDING_EPOCH && other->awaited && other->scope == item->scope &&
            other->peer == item->peer)
            return true;
    }
    return false;
}

/* A rank that stands in a call on that target may have only asked for its lock. */
static uint32_t lock_holders(struct hang *hang, const struct open_item *item, bool *exclusive)
{
    TABLE_EACH (standing, &hang->standings)
        if (standing->lock != ACCESS_UNLOCK && standing->scope == item->scope &&
            (standing->peer == item->peer || standing->peer == ID_NONE) &&
            is_recorded_to_end(hang, standing->rank) && !is_in_call_on(hang, standing->rank, item)) {
            TABLE_PUSH(&hang->crowd_ranks, standing->rank);
            *exclusive |= standing->lock == ACCESS_LOCK_EXCLUSIVE;
        }
    return close_crowd(hang);
}

/* Without a rival, the call can only be waiting for its target. */
static void follow_lock(struct hang *hang, struct id_map *known, struct open_item *item)
{
    const uint64_t key = id_pair(item->scope, item->peer);
    if (id_map_get(known, key) == ID_NONE) {
        bool exclusive = false;
        const uint32_t holders = lock_holders(hang, item, &exclusive);
        require_memory(id_map_put(known, key, holders << 1 | exclusive));
    }
    const uint32_t holders = id_map_get(known, key) >> 1;
    const bool held_exclusively = id_map_get(known, key) & 1;
    const bool shares = standing_of(hang, item->rank, item->scope, item->peer).lock == ACCESS_LOCK_SHARED ||
                        standing_of(hang, item->rank, item->scope, ID_NONE).lock == ACCESS_LOCK_SHARED;
    item->certain =
        hang->crowds.at[holders].first < hang->crowds.at[holders].end && (held_exclusively || !shares);
    item->crowd = item->certain ? holders : ID_NONE;
}

void find_awaited_epochs(struct hang *hang)
{
    struct id_map holders = {0};
    TABLE_EACH (item, &hang->items) {
        const struct position *position = position_of(hang, item);
        if (item->note != NOTE_PENDING_EPOCH || !item->awaited || !position)
            continue;
        const enum call_role role = hang->trace->activities.all.at[position->call].role;
        if (role < ROLE_WIN_START || role > ROLE_WIN_TEST) {
            follow_lock(hang, &holders, item);
            continue;
        }
        const uint64_t states =
            hang->trace->rank_states.at[item->rank] | hang->trace->rank_states.at[item->peer];
        item->certain = !(states & (RANK_WAS_PAUSED | RANK_ENDS_PAUSED | RANK_DAMAGED));
        item->matched = item->certain && has_answered(hang, item, role);
    }
    id_map_free(&holders);
}

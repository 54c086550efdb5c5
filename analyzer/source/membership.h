/* Between world ranks and the ranks of a communicator or window. */
#pragma once

#include "analyzer/source/definitions.h"

struct member {
    uint32_t rank, position;
};

/* Set `definitions`, and leave the rest zero. A group is indexed when it is first asked about. */
struct membership {
    const struct definitions *definitions;
    TABLE(size_t) index_of_group; /* one more than its start in `sorted` */
    TABLE(struct member) sorted;
};

void membership_free(struct membership *membership);
/* For member_position. */
uint32_t search_position(struct membership *membership, uint32_t scope, int side, uint32_t rank);

/* The rank's position in one side of the scope, or ID_NONE. */
static inline uint32_t member_position(struct membership *membership, uint32_t scope, int side, uint32_t rank)
{
    const struct definitions *definitions = membership->definitions;
    const struct group *group = scope_group(definitions, scope, side);
    if (group->self)
        return 0;
    if (rank < group->size && definitions->members.at[group->first + rank] == rank)
        return rank;
    return search_position(membership, scope, side, rank);
}

/* 0 or 1, or -1 when the rank is no member. */
static inline int member_side(struct membership *membership, uint32_t scope, uint32_t rank)
{
    if (member_position(membership, scope, 0, rank) != ID_NONE)
        return 0;
    if (scope_is_inter(membership->definitions, scope) &&
        member_position(membership, scope, 1, rank) != ID_NONE)
        return 1;
    return -1;
}

/* The world rank that `rank` means by `peer` in an event, or ID_NONE. */
static inline uint32_t world_peer(struct membership *membership, uint32_t scope, uint32_t rank, uint32_t peer)
{
    const struct definitions *definitions = membership->definitions;
    if (scope == ID_NONE)
        return ID_NONE;
    const int side = scope_is_inter(definitions, scope) && member_side(membership, scope, rank) == 0;
    const struct group *group = scope_group(definitions, scope, side);
    if (group->self)
        return peer == 0 ? rank : ID_NONE;
    if (group->world_peers)
        return peer < definitions->ranks.count ? peer : ID_NONE;
    return peer < group->size ? definitions->members.at[group->first + peer] : ID_NONE;
}

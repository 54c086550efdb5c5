#include "analyzer/source/membership.h"

#include "analyzer/support/sort.h"

static const struct member *sorted_members(struct membership *membership, uint32_t group_id)
{
    const struct definitions *definitions = membership->definitions;
    if (!membership->index_of_group.count)
        TABLE_ZEROS(&membership->index_of_group, definitions->groups.count);
    size_t *index = &membership->index_of_group.at[group_id];
    if (!*index) {
        const struct group *group = &definitions->groups.at[group_id];
        *index = membership->sorted.count + 1;
        for (uint32_t i = 0; i < group->size; i++)
            TABLE_PUSH(&membership->sorted, (struct member){definitions->members.at[group->first + i], i});
        SORT(&membership->sorted.at[*index - 1], group->size, leading_u32, NULL);
    }
    return &membership->sorted.at[*index - 1];
}

uint32_t search_position(struct membership *membership, uint32_t scope, int side, uint32_t rank)
{
    const struct definitions *definitions = membership->definitions;
    const struct group *group = scope_group(definitions, scope, side);
    if (!group->size)
        return ID_NONE;
    const struct member *members = sorted_members(membership, definitions->scopes.at[scope].groups[side]);
    const size_t count = COUNT_UP_TO(members, group->size, rank, leading_u32, NULL);
    return count && members[count - 1].rank == rank ? members[count - 1].position : ID_NONE;
}

void membership_free(struct membership *membership)
{
    TABLE_FREE(&membership->index_of_group);
    TABLE_FREE(&membership->sorted);
}

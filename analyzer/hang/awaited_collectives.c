/* Finds the members that are missing from each open collective, or stand in another one. */
#include "analyzer/hang/hang.h"
#include "analyzer/support/sort.h"

/* The items of one function at one place in a scope's sequence. */
struct instance_key {
    uint32_t scope, number, function;
};

static bool is_numbered(const struct hang *hang, const struct open_item *item)
{
    return item->number != ID_NONE && is_recorded_to_end(hang, item->rank);
}

/* The member's item in the same place as `item`: one of the same function, if it has that. */
static const struct open_item *counterpart(const struct hang *hang, const struct open_item *item,
                                           uint32_t member)
{
    const struct open_item *found = NULL;
    size_t i = COUNT_BELOW(hang->items.at, hang->items.count, member, leading_u32, NULL);
    for (; i < hang->items.count && hang->items.at[i].rank == member; i++) {
        const struct open_item *other = &hang->items.at[i];
        if (other->note != NOTE_PENDING_COLLECTIVE || other->scope != item->scope ||
            (is_numbered(hang, item) && is_numbered(hang, other) && other->number != item->number))
            continue;
        if (!found || other->function == item->function)
            found = other;
    }
    return found;
}

static bool has_passed(const struct hang *hang, const struct open_item *item, uint32_t member)
{
    return is_numbered(hang, item) &&
           standing_of(hang, member, item->scope, ID_NONE).collectives > item->number;
}

static uint32_t missing_members(struct hang *hang, const struct open_item *item)
{
    const struct definitions *definitions = &hang->trace->definitions;
    const struct open_item *differing = NULL;
    for (int side = 0; side <= scope_is_inter(definitions, item->scope); side++) {
        const struct group *group = scope_group(definitions, item->scope, side);
        for (uint32_t i = 0; i < group->size && !group->self; i++) {
            const uint32_t member = definitions->members.at[group->first + i];
            const struct open_item *other = counterpart(hang, item, member);
            if (other ? other->function != item->function : !has_passed(hang, item, member))
                TABLE_PUSH(&hang->crowd_ranks, member);
            if (other && other->function != item->function && (!differing || other < differing))
                differing = other;
        }
    }
    if (differing && differing < item)
        TABLE_PUSH(&hang->near_misses,
                   (struct near_miss){MISS_COLLECTIVE, (uint32_t)(differing - hang->items.at),
                                      (uint32_t)(item - hang->items.at)});
    return close_crowd(hang);
}

void find_awaited_collectives(struct hang *hang)
{
    struct string_table instances = {0};
    id_table crowds = {0};
    TABLE_EACH (item, &hang->items) {
        if (item->note != NOTE_PENDING_COLLECTIVE)
            continue;
        const struct instance_key key = {item->scope, is_numbered(hang, item) ? item->number : ID_NONE,
                                         item->function};
        const uint32_t id = string_table_add_bytes(&instances, &key, sizeof key);
        require_memory(id != ID_NONE);
        if (id >= crowds.count)
            TABLE_PUSH(&crowds, missing_members(hang, item));
        item->crowd = crowds.at[id];
        item->matched = hang->crowds.at[item->crowd].first == hang->crowds.at[item->crowd].end;
        /* Which members are its neighbours is not known. */
        item->certain = item->function == ID_NONE ||
                        !strcasestr(text_of(&hang->trace->definitions, item->function), "neighbor");
    }
    string_table_free(&instances);
    TABLE_FREE(&crowds);
}

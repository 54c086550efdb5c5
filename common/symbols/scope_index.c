#include "common/symbols/scope_index.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 64 };

static bool read_address(Dwarf_Die *die, unsigned kind, uint64_t *address)
{
    Dwarf_Attribute attribute;
    return dwarf_formaddr(dwarf_attr(die, kind, &attribute), address) == 0;
}

/* DWARF 5 and the GNU extension before it say the same under different names. */
static bool add_call(scope_parts *parts, Dwarf_Die *die)
{
    uint64_t address;
    if (read_address(die, DW_AT_call_return_pc, &address) || read_address(die, DW_AT_low_pc, &address))
        address--;
    else if (!read_address(die, DW_AT_call_pc, &address))
        return true;
    const bool is_jump = dwarf_hasattr(die, DW_AT_call_tail_call) || dwarf_hasattr(die, DW_AT_GNU_tail_call);
    return VECTOR_PUSH(parts,
                       (struct scope_part){address, address + 1, *die, is_jump ? PART_JUMP : PART_CALL});
}

static bool add_ranges(scope_parts *parts, Dwarf_Die *die)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        if (!VECTOR_PUSH(parts, (struct scope_part){low, high, *die, PART_SCOPE}))
            return false;
    return true;
}

/* A block without code of its own only groups its children. */
static bool add_children(scope_parts *parts, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    if (depth > MAX_NESTING || dwarf_child(scope, &child) != 0)
        return true;
    bool added = true;
    do {
        const int tag = dwarf_tag(&child);
        const size_t before = parts->count;
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            added = add_call(parts, &child);
        else if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            added = add_ranges(parts, &child);
        if (added && tag == DW_TAG_lexical_block && parts->count == before)
            added = add_children(parts, &child, depth + 1);
    } while (added && dwarf_siblingof(&child, &child) == 0);
    return added;
}

scope_parts scope_parts_of(struct scope_index *index, Dwarf_Die *scope)
{
    const uint32_t known = id_map_get(&index->by_die, (uintptr_t)scope->addr);
    if (known != ID_NONE)
        return index->scopes.at[known];
    scope_parts parts = {0};
    if (add_children(&parts, scope, 0) && VECTOR_RESERVE(&index->scopes, index->scopes.count + 1) &&
        id_map_put(&index->by_die, (uintptr_t)scope->addr, (uint32_t)index->scopes.count))
        return index->scopes.at[index->scopes.count++] = parts;
    free(parts.at);
    return (scope_parts){0};
}

void scope_index_free(struct scope_index *index)
{
    for (size_t i = 0; i < index->scopes.count; i++)
        free(index->scopes.at[i].at);
    free(index->scopes.at);
    id_map_free(&index->by_die);
    *index = (struct scope_index){0};
}

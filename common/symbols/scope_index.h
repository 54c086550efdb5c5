/* What lies directly within a function, an inlined call or a block. Samples fall into the same few scopes
 * thousands of times, and libdw would decode all their children each time. */
#pragma once

#include "common/id_map.h"
#include "common/vector.h"

#include <elfutils/libdw.h>

enum scope_part_kind {
    PART_SCOPE, /* one range of an inlined call or a block */
    PART_CALL,  /* one address within the instruction */
    PART_JUMP,  /* the same, for a tail call */
};

struct scope_part {
    uint64_t low, high;
    Dwarf_Die die;
    enum scope_part_kind kind;
};

typedef VECTOR(struct scope_part) scope_parts;

/* All zeros is empty. */
struct scope_index {
    struct id_map by_die;
    VECTOR(scope_parts) scopes;
};

/* In the order of the debug information. They last as long as the index, and are none when memory ran out. */
scope_parts scope_parts_of(struct scope_index *index, Dwarf_Die *scope);
void scope_index_free(struct scope_index *index);

static inline bool part_holds(const struct scope_part *part, uint64_t address)
{
    return part->low <= address && address < part->high;
}

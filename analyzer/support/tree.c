#include "analyzer/support/tree.h"

#include "analyzer/support/parallel.h"

#include <string.h>

bool receive_from_child(uint32_t *child, byte_table *bytes)
{
    uint32_t children[MAX_TREE_CHILDREN];
    const size_t count = tree_children((uint32_t)process_index(), (uint32_t)process_count(), children);
    size_t next = 0;
    while (next < count && children[next] <= *child)
        next++;
    if (next == count)
        return false;
    *child = children[next];
    receive_table(*child, bytes);
    return true;
}

void send_to_parent(const void *bytes, size_t size)
{
    if (is_root_process())
        return;
    const uint32_t parent = tree_parent((uint32_t)process_index());
    send_bytes(parent, &size, sizeof size);
    send_bytes(parent, bytes, size);
}

void gather_bytes(const void *bytes, size_t size, byte_table *all)
{
    byte_table passed_on = {0};
    byte_table *subtree = is_root_process() ? all : &passed_on;
    if (size)
        memcpy(table_room(subtree, size), bytes, size);
    for (uint32_t child = 0; receive_from_child(&child, subtree);)
        continue;
    send_to_parent(passed_on.at, passed_on.count);
    TABLE_FREE(&passed_on);
}

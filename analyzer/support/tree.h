/* Brings data to the root along the tree of processes. Each takes in its children's, which come in the order
 * of the processes, and passes on what it has made of them. */
#pragma once

#include "analyzer/support/table.h"

#include <stdbool.h>
#include <stdint.h>

/* Appends the bytes of the child after `*child`, which starts at 0 and becomes that one. False after the
 * last.
 */
bool receive_from_child(uint32_t *child, byte_table *bytes);
/* Does nothing on the root. */
void send_to_parent(const void *bytes, size_t size);

/* Collective. Appends everyone's bytes to the root's `all`, in process order, for what cannot be reduced. */
void gather_bytes(const void *bytes, size_t size, byte_table *all);

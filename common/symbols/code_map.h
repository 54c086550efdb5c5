/* Divides a file's machine code into functions without their names. */
#pragma once

#include "common/vector.h"

#include <libelf.h>
#include <stdint.h>

struct code_span {
    uint64_t low, high;
};

/* All zeros is an empty map. */
struct code_map {
    VECTOR(struct code_span) functions; /* the unwind entries, sorted */
    VECTOR(uint64_t) edges;             /* where any other code may begin, sorted */
    VECTOR(struct code_span) stubs;     /* the sections of jumps to other libraries */
};

void code_map_read(struct code_map *map, Elf *elf);
void code_map_free(struct code_map *map);

/* The start of the unwind entry that covers the address. Without one, the start of the stretch between the
 * entries, symbols and sections around it. */
uint64_t code_map_start(const struct code_map *map, uint64_t address);
bool code_map_is_stub(const struct code_map *map, uint64_t address);

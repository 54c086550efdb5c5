/* Turns the numbers that callpath_capture gave into names and lines, from the announced records alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What it takes to name a frame later, from a file with debug information. */
struct code_place {
    const char *module; /* the build id, a space and the path; NULL where there is nothing more to learn */
    uint64_t address;   /* as the module's file counts it */
    bool caller_only;   /* as STACK_CALLER_ONLY */
};

struct source_frame {
    const char *function; /* demangled; else the symbol; else "module+0x1a2b", where the function starts */
    const char *file;     /* full path, or NULL */
    uint32_t line;        /* of the call in this function, or 0 */
    struct code_place place;
};

/* One table serves one thread. NULL when memory ran out. */
struct stack_table *stack_table_new(void);
void stack_table_free(struct stack_table *table);

/* Forgets the records, to take another process's, but keeps what was read from the program's files. */
void stack_table_restart(struct stack_table *table);

/* Takes the records in their order of announcement, at any alignment. False for a damaged one, or when memory
 * ran out; later records are then refused too. */
bool stack_table_add(struct stack_table *table, const void *record, size_t size);

/* The frames of a call path, outermost first, inlined ones included; 0 for an unknown number. The array
 * lasts until the next call, and the strings as long as the table. Equal strings have equal addresses. */
size_t stack_table_frames(struct stack_table *table, uint32_t callpath, const struct source_frame **frames);

/* The first file that was missing or rebuilt when stack_table_frames needed it, or NULL. */
const char *stack_table_lost_module(const struct stack_table *table);

/* The source-level frames behind one address in machine code. */
#pragma once

#include "common/string_table.h"
#include "common/symbols/module_file.h"
#include "common/symbols/stack_table.h"

typedef VECTOR(struct source_frame) source_frames;

/* The table's copy of the text; NULL for NULL, or when memory ran out. */
const char *kept_text(struct string_table *strings, const char *text);

/* Appends the function at the address and those inlined there, outermost first; nothing if it has no name. */
void source_frames_at(struct module_file *file, uint64_t address, struct string_table *strings,
                      source_frames *frames);

/* The linker's name of the function at the address, or "". */
const char *linker_name_at(struct module_file *file, uint64_t address);
/* GCC splits a function in two and inlines the first half. The second must not look like recursion. */
bool is_split_off(struct module_file *file, uint64_t address);

/* "module+0x1a2b", for code without a symbol. The path is NULL for code in no file. */
const char *offset_name(struct string_table *strings, const char *module_path, uint64_t address);
/* Whether it belongs to tarry.h or the Fortran module, which are compiled into the program. */
bool is_marking_function(const char *function);
/* Whether call paths leave it out. */
bool is_hidden_function(const char *function, bool is_outermost);

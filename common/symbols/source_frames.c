#include "common/symbols/source_frames.h"

#include "common/symbols/demangle.h"

#include <dwarf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *kept_text(struct string_table *strings, const char *text)
{
    const uint32_t id = text ? string_table_add(strings, text) : ID_NONE;
    return id == ID_NONE ? NULL : string_table_text(strings, id);
}

static const char *kept_demangled(struct string_table *strings, const char *symbol)
{
    char *name = symbol ? demangle(symbol) : NULL;
    const char *kept = kept_text(strings, name);
    free(name);
    return kept;
}

/* Only mangled names tell the class, namespace or module. */
static bool is_qualified(const char *symbol)
{
    return symbol && (strncmp(symbol, "_Z", 2) == 0 || strncmp(symbol, "_QM", 3) == 0 ||
                      strstr(symbol, "_MOD_") || strstr(symbol, "_mp_"));
}

static const char *function_name(Dwarf_Die *function, const char *symbol, struct string_table *strings)
{
    const char *linked = linker_name(function);
    if (is_qualified(linked))
        return kept_demangled(strings, linked);
    if (!linked || is_qualified(symbol) || !dwarf_diename(function))
        return kept_demangled(strings, symbol ? symbol : linked);
    return kept_text(strings, dwarf_diename(function));
}

static const char *full_path(Dwarf_Die *unit, const char *file, struct string_table *strings)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    /* libdw has already joined the two where the folder is relative, as in Debian's packages. */
    if (!file || *file == '/' || !folder || *folder != '/')
        return kept_text(strings, file);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return kept_text(strings, path);
}

static void place_at_address(struct source_frame *frame, Dwarf_Die *unit, uint64_t address,
                             struct string_table *strings)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0 || line <= 0)
        return;
    frame->file = full_path(unit, dwarf_linesrc(row, NULL, NULL), strings);
    frame->line = (uint32_t)line;
}

static void place_at_inlined_call(struct source_frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined,
                                  struct string_table *strings)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 || !line ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    frame->file = full_path(unit, dwarf_filesrc(files, file, NULL, NULL), strings);
    frame->line = (uint32_t)line;
}

/* Moves `scope` to the block or inlined call directly within it that holds the address. */
static bool narrow(struct module_file *file, Dwarf_Die *scope, uint64_t address)
{
    const scope_parts parts = module_file_scope(file, scope);
    for (size_t i = 0; i < parts.count; i++)
        if (parts.at[i].kind == PART_SCOPE && part_holds(&parts.at[i], address)) {
            *scope = parts.at[i].die;
            return true;
        }
    return false;
}

/* GCC may split a function and inline the second half into the first, at the place of its declaration. */
static bool is_second_half(Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line, column;
    int declared_line, declared_column;
    return dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0 &&
           dwarf_formudata(dwarf_attr(inlined, DW_AT_call_column, &attribute), &column) == 0 &&
           dwarf_decl_line(inlined, &declared_line) == 0 &&
           dwarf_decl_column(inlined, &declared_column) == 0 && line == (Dwarf_Word)declared_line &&
           column == (Dwarf_Word)declared_column;
}

static bool append(source_frames *frames, struct source_frame frame)
{
    return !frame.function || VECTOR_PUSH(frames, frame);
}

void source_frames_at(struct module_file *file, uint64_t address, struct string_table *strings,
                      source_frames *frames)
{
    const char *symbol = module_file_symbol(file, address);
    struct debug_function function = {0};
    const bool described = module_file_function(file, address, &function);
    struct source_frame frame = {.function = described ? function_name(&function.die, symbol, strings)
                                                       : kept_demangled(strings, symbol)};
    for (Dwarf_Die scope = function.die; described && narrow(file, &scope, address);) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        const char *inlined = function_name(&scope, NULL, strings);
        if (inlined == frame.function && is_second_half(&scope))
            continue;
        place_at_inlined_call(&frame, &function.unit, &scope, strings);
        if (!append(frames, frame))
            return;
        frame = (struct source_frame){.function = inlined};
    }
    if (described)
        place_at_address(&frame, &function.unit, address, strings);
    append(frames, frame);
}

const char *linker_name_at(struct module_file *file, uint64_t address)
{
    struct debug_function function;
    const char *name = module_file_function(file, address, &function) ? linker_name(&function.die)
                                                                      : module_file_symbol(file, address);
    return name ? name : "";
}

bool is_split_off(struct module_file *file, uint64_t address)
{
    const char *symbol = module_file_symbol(file, address);
    return symbol && strstr(symbol, ".part.");
}

const char *offset_name(struct string_table *strings, const char *module_path, uint64_t address)
{
    char name[NAME_MAX + 32];
    snprintf(name, sizeof name, "%.*s+0x%" PRIx64, NAME_MAX,
             module_path ? basename(module_path) : "(generated code)", address);
    return kept_text(strings, name);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool is_marking_function(const char *function)
{
    static const char *const prefixes[] = {"tarry::", "tarry_send_mark", "tarry_region_", "tarry_phase_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(function, prefixes[i]))
            return true;
    return false;
}

/* Headers put MPI's C++ binding, our marks and a std::thread's start into the program's own file. */
bool is_hidden_function(const char *function, bool is_outermost)
{
    return starts_with(function, "MPI::") || is_marking_function(function) ||
           (is_outermost && starts_with(function, "std::"));
}

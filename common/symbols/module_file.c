#include "common/symbols/module_file.h"

#include "common/id_map.h"
#include "common/symbols/address_order.h"
#include "common/symbols/build_id.h"
#include "common/symbols/debug_sections.h"
#include "common/vector.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEBUG_ROOT "/usr/lib/debug"

enum { MAX_NESTING = 64 };

struct code_range {
    uint64_t low, high;
    Dwarf_Die die;
};

typedef VECTOR(struct code_range) code_ranges;

struct unit {
    Dwarf_Die die;
    Dwarf_Die contents; /* differs from `die` under -gsplit-dwarf */
    enum { NOT_INDEXED, OUTER_FUNCTIONS, ALL_FUNCTIONS } indexed;
    code_ranges functions;
};

struct symbol {
    uint64_t low, high;
    const char *name;
    bool global;
};

struct module_file {
    Elf *elf, *debug_elf, *shared_elf;
    Dwarf *dwarf, *shared_dwarf;
    struct code_map code;
    bool has_code;
    debug_sections expanded;
    VECTOR(struct symbol) symbols; /* sorted by address */
    VECTOR(struct unit) units;
    code_ranges unit_ranges; /* sorted by address */
    struct scope_index scopes;
    struct id_map unit_by_offset;
};

static Elf *open_debug_file(Elf *elf, const char *path, const char *build_id)
{
    char place[PATH_MAX];
    Elf *found = NULL;
    if (strlen(build_id) > 2) {
        snprintf(place, sizeof place, DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
        found = open_elf_with_build_id(place, build_id);
    }
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    const char *slash = strrchr(path, '/');
    static const char *const around[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_ROOT, ""}};
    for (size_t i = 0; !found && link && slash && i < sizeof around / sizeof *around; i++) {
        snprintf(place, sizeof place, "%s%.*s%s/%s", around[i][0], (int)(slash - path), path, around[i][1],
                 link);
        found = open_elf_with_build_id(place, build_id);
    }
    return found;
}

static void add_symbols(struct module_file *file, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || !entry.st_size)
                continue;
            const struct symbol symbol = {entry.st_value, entry.st_value + entry.st_size,
                                          elf_strptr(elf, header.sh_link, entry.st_name),
                                          GELF_ST_BIND(entry.st_info) != STB_LOCAL};
            if (symbol.name && *symbol.name && !VECTOR_PUSH(&file->symbols, symbol))
                return;
        }
    }
}

/* Of several names for one address, the one that users know comes last: global, and with few underscores. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    if (a->global != b->global)
        return a->global - b->global;
    const int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores ? underscores : strcmp(b->name, a->name);
}

static void add_ranges(code_ranges *ranges, Dwarf_Die *die)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        /* The linker moves the code that it discarded to address 0. */
        if (low && !VECTOR_PUSH(ranges, (struct code_range){low, high, *die}))
            return;
}

static struct code_range *find_range(const code_ranges *ranges, uint64_t address)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (ranges->at[i].low <= address && address < ranges->at[i].high)
            return &ranges->at[i];
    return NULL;
}

/* Several units may claim the one copy of an inline function. The first of them comes last. */
static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left;
    const struct code_range *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return (a->die.addr < b->die.addr) - (a->die.addr > b->die.addr);
}

/* Asks the units themselves, since Clang writes no .debug_aranges. */
static void add_units(struct module_file *file)
{
    struct unit unit = {0};
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(file->dwarf, at, &at, NULL, &type, &unit.die, &unit.contents) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        if (!unit.contents.addr)
            unit.contents = unit.die;
        if (!VECTOR_PUSH(&file->units, unit) ||
            !id_map_put(&file->unit_by_offset, dwarf_dieoffset(&unit.die), (uint32_t)file->units.count - 1))
            return;
        add_ranges(&file->unit_ranges, &unit.die);
    }
}

/* libdw itself looks only where the shared file would be installed. */
static void open_shared_part(struct module_file *file, file_finder *find, void *context)
{
    const char *name;
    const void *bytes;
    const ssize_t count = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &name, &bytes);
    if (count <= 0)
        return;
    build_id_text build_id;
    build_id_format(bytes, (size_t)count, build_id);
    const char *path = find(context, build_id);
    if (path && (file->shared_elf = open_elf_with_build_id(path, build_id)) &&
        (file->shared_dwarf = debug_sections_open(file->shared_elf, &file->expanded)))
        dwarf_setalt(file->dwarf, file->shared_dwarf);
}

/* Every job has samples there, and nobody wants its lines. Unpacking them would take longer than all else
 * that a rank does in MPI_Finalize. */
static bool is_c_library(const char *path)
{
    return fnmatch("*/@(lib[cm]?(-2.+([0-9])).so|ld-linux)*([!/])", path, FNM_EXTMATCH) == 0;
}

struct module_file *module_file_open(const char *path, const char *build_id)
{
    return module_file_open_with(path, build_id, NULL, NULL);
}

struct module_file *module_file_open_with(const char *path, const char *build_id, file_finder *find,
                                          void *context)
{
    Elf *elf = open_elf_with_build_id(path, build_id);
    struct module_file *file = elf ? calloc(1, sizeof *file) : NULL;
    if (!file) {
        elf_end(elf);
        return NULL;
    }
    file->elf = elf;
    file->dwarf = debug_sections_open(elf, &file->expanded);
    if (!file->dwarf && (file->debug_elf = open_debug_file(elf, path, build_id)) && !is_c_library(path))
        file->dwarf = debug_sections_open(file->debug_elf, &file->expanded);
    if (file->dwarf && find)
        open_shared_part(file, find, context);
    if (file->dwarf)
        add_units(file);
    SORT_BY_ADDRESS(&file->unit_ranges, compare_ranges);
    add_symbols(file, elf);
    add_symbols(file, file->debug_elf);
    SORT_BY_ADDRESS(&file->symbols, compare_symbols);
    return file;
}

void module_file_close(struct module_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->units.count; i++)
        free(file->units.at[i].functions.at);
    free(file->units.at);
    free(file->unit_ranges.at);
    free(file->symbols.at);
    id_map_free(&file->unit_by_offset);
    scope_index_free(&file->scopes);
    code_map_free(&file->code);
    dwarf_end(file->dwarf);
    dwarf_end(file->shared_dwarf);
    elf_end(file->shared_elf);
    elf_end(file->debug_elf);
    elf_end(file->elf);
    debug_sections_free(&file->expanded);
    free(file);
}

bool module_file_has_lines(const struct module_file *file)
{
    return file->units.count > 0;
}

const struct code_map *module_file_code(struct module_file *file)
{
    if (!file->has_code)
        code_map_read(&file->code, file->elf);
    file->has_code = true;
    return &file->code;
}

const char *module_file_symbol(struct module_file *file, uint64_t address)
{
    const size_t after = COUNT_UP_TO_ADDRESS(&file->symbols, address);
    return after && address < file->symbols.at[after - 1].high ? file->symbols.at[after - 1].name : NULL;
}

bool module_file_find_symbol(struct module_file *file, const char *symbol, uint64_t *address)
{
    for (size_t i = 0; i < file->symbols.count; i++)
        if (file->symbols.at[i].global && strcmp(file->symbols.at[i].name, symbol) == 0) {
            *address = file->symbols.at[i].low;
            return true;
        }
    return false;
}

/* Most functions lie in the unit itself or in a namespace. Looking within classes and other functions for the
 * rest means reading the whole unit, so that waits until one is missed. */
static void index_functions(struct unit *unit, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    if (depth > MAX_NESTING || dwarf_child(scope, &child) != 0)
        return;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_ranges(&unit->functions, &child);
        if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
            (unit->indexed == ALL_FUNCTIONS && tag != DW_TAG_inlined_subroutine))
            index_functions(unit, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

/* False when there is nothing more to find. */
static bool index_further(struct unit *unit)
{
    if (unit->indexed == ALL_FUNCTIONS)
        return false;
    unit->indexed++;
    unit->functions.count = 0;
    index_functions(unit, &unit->contents, 0);
    return true;
}

static struct unit *unit_at(struct module_file *file, uint64_t address)
{
    const size_t before = COUNT_UP_TO_ADDRESS(&file->unit_ranges, address);
    /* Ranges seldom overlap, so the nearest is nearly always the one. */
    struct code_range *range = before && address < file->unit_ranges.at[before - 1].high
                                   ? &file->unit_ranges.at[before - 1]
                                   : find_range(&file->unit_ranges, address);
    return range ? &file->units.at[id_map_get(&file->unit_by_offset, dwarf_dieoffset(&range->die))] : NULL;
}

bool module_file_function(struct module_file *file, uint64_t address, struct debug_function *function)
{
    struct unit *unit = unit_at(file, address);
    if (!unit)
        return false;
    const struct code_range *range = find_range(&unit->functions, address);
    while (!range && index_further(unit))
        range = find_range(&unit->functions, address);
    /* Assembly and a lost .dwo file leave lines without functions. */
    *function = (struct debug_function){range ? range->die : unit->die, unit->die};
    return true;
}

bool module_file_neighbour(struct module_file *file, uint64_t address, const char *name,
                           struct debug_function *function)
{
    struct unit *unit = unit_at(file, address);
    while (unit && index_further(unit))
        continue;
    for (size_t i = 0; unit && i < unit->functions.count; i++) {
        const char *candidate = linker_name(&unit->functions.at[i].die);
        if (candidate && strcmp(candidate, name) == 0) {
            *function = (struct debug_function){unit->functions.at[i].die, unit->die};
            return true;
        }
    }
    return false;
}

scope_parts module_file_scope(struct module_file *file, Dwarf_Die *scope)
{
    return scope_parts_of(&file->scopes, scope);
}

const char *linker_name(Dwarf_Die *function)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    for (size_t i = 0; !name && i < sizeof kinds / sizeof *kinds; i++) {
        Dwarf_Attribute attribute;
        name = dwarf_formstring(dwarf_attr_integrate(function, kinds[i], &attribute));
    }
    return dwarf_tag(function) == DW_TAG_compile_unit ? NULL : name;
}

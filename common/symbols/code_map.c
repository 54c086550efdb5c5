#include "common/symbols/code_map.h"

#include "common/symbols/address_order.h"
#include "common/symbols/unwind_entries.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

static void add_edges(struct code_map *map, uint64_t low, uint64_t high)
{
    (void)(VECTOR_PUSH(&map->edges, low) && VECTOR_PUSH(&map->edges, high));
}

static void add_function(void *context, uint64_t low, uint64_t high)
{
    struct code_map *map = context;
    (void)(VECTOR_PUSH(&map->functions, (struct code_span){low, high}) && VECTOR_PUSH(&map->edges, high));
}

/* A symbol without a size covers nothing, but a function begins there. */
static void add_symbol_edges(struct code_map *map, Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++)
        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF)
            add_edges(map, entry.st_value, entry.st_value + entry.st_size);
}

void code_map_read(struct code_map *map, Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            continue;
        const struct code_span span = {header.sh_addr, header.sh_addr + header.sh_size};
        if (strcmp(name, ".eh_frame") == 0)
            unwind_entries_each(elf, section, add_function, map);
        else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            add_symbol_edges(map, section);
        else if (header.sh_flags & SHF_EXECINSTR && strncmp(name, ".plt", strlen(".plt")) == 0)
            (void)VECTOR_PUSH(&map->stubs, span);
        else if (header.sh_flags & SHF_EXECINSTR)
            add_edges(map, span.low, span.high);
    }
    SORT_BY_ADDRESS(&map->functions, compare_addresses);
    SORT_BY_ADDRESS(&map->edges, compare_addresses);
}

void code_map_free(struct code_map *map)
{
    free(map->functions.at);
    free(map->edges.at);
    free(map->stubs.at);
    *map = (struct code_map){0};
}

uint64_t code_map_start(const struct code_map *map, uint64_t address)
{
    size_t before = COUNT_UP_TO_ADDRESS(&map->functions, address);
    if (before && address < map->functions.at[before - 1].high)
        return map->functions.at[before - 1].low;
    before = COUNT_UP_TO_ADDRESS(&map->edges, address);
    return before ? map->edges.at[before - 1] : address;
}

bool code_map_is_stub(const struct code_map *map, uint64_t address)
{
    for (size_t i = 0; i < map->stubs.count; i++)
        if (map->stubs.at[i].low <= address && address < map->stubs.at[i].high)
            return true;
    return false;
}

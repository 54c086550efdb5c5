#include "recorder/loader/loaded_file.h"

#include "recorder/process.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

static const ElfW(Phdr) * segment_at(const struct loaded_file *file, unsigned type, uintptr_t address)
{
    for (const ElfW(Phdr) *part = file->segments; part < file->segments + file->segment_count; part++)
        if (part->p_type == type && address - (file->base + part->p_vaddr) < part->p_memsz)
            return part;
    return NULL;
}

struct search {
    struct loaded_file *file;
    bool (*test)(const struct loaded_file *, const void *context);
    const void *context;
};

static int try_file(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    struct loaded_file *file = search->file;
    *file = (struct loaded_file){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum, NULL};
    for (const ElfW(Phdr) *part = file->segments; part < file->segments + file->segment_count; part++)
        if (part->p_type == PT_DYNAMIC)
            file->dynamic = (const ElfW(Dyn) *)(file->base + part->p_vaddr);
    return file->dynamic && search->test(file, search->context);
}

bool find_loaded_file(struct loaded_file *file, bool (*test)(const struct loaded_file *, const void *context),
                      const void *context)
{
    return dl_iterate_phdr(try_file, &(struct search){file, test, context});
}

bool file_holds(const struct loaded_file *file, const void *address)
{
    return segment_at(file, PT_LOAD, (uintptr_t)address);
}

static void *table_of(const struct loaded_file *file, int tag)
{
    return dynamic_table(file->dynamic, file->base, tag);
}

static size_t number_of(const struct loaded_file *file, int tag)
{
    const ElfW(Dyn) *entry = file->dynamic;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* Older versions of a symbol are hidden. */
static ElfW(Sym) * symbol_if_named(const struct loaded_file *file, size_t index, const char *name)
{
    enum { HIDDEN = 0x8000 };
    ElfW(Sym) *symbol = (ElfW(Sym) *)table_of(file, DT_SYMTAB) + index;
    if (symbol->st_shndx == SHN_UNDEF ||
        strcmp((char *)table_of(file, DT_STRTAB) + symbol->st_name, name) != 0)
        return NULL;
    const ElfW(Versym) *versions = table_of(file, DT_VERSYM);
    return versions && versions[index] & HIDDEN ? NULL : symbol;
}

/* Walks the name's chain, whose last entry is odd. */
static ElfW(Sym) * find_by_gnu_hash(const struct loaded_file *file, const uint32_t *hash, const char *name)
{
    enum { BUCKETS, FIRST_SYMBOL, FILTER_WORDS, HEADER_WORDS = 4 };
    const uint32_t *buckets = hash + HEADER_WORDS + hash[FILTER_WORDS] * (sizeof(ElfW(Addr)) / sizeof *hash);
    const uint32_t *chains = buckets + hash[BUCKETS];
    uint32_t key = 5381;
    for (const char *letter = name; *letter; letter++)
        key = key * 33 + (unsigned char)*letter;
    for (uint32_t index = buckets[key % hash[BUCKETS]]; index && index >= hash[FIRST_SYMBOL]; index++) {
        const uint32_t chain = chains[index - hash[FIRST_SYMBOL]];
        ElfW(Sym) *symbol = (chain | 1) == (key | 1) ? symbol_if_named(file, index, name) : NULL;
        if (symbol || chain & 1)
            return symbol;
    }
    return NULL;
}

static ElfW(Sym) * find_symbol(const struct loaded_file *file, const char *name)
{
    const uint32_t *gnu_hash = table_of(file, DT_GNU_HASH), *old_hash = table_of(file, DT_HASH);
    if (gnu_hash)
        return find_by_gnu_hash(file, gnu_hash, name);
    ElfW(Sym) *symbol = NULL;
    for (size_t index = 0; old_hash && !symbol && index < old_hash[1]; index++)
        symbol = symbol_if_named(file, index, name);
    return symbol;
}

uintptr_t file_symbol(const struct loaded_file *file, const char *name)
{
    const ElfW(Sym) *symbol = find_symbol(file, name);
    return symbol ? file->base + symbol->st_value : 0;
}

static uintptr_t page_of(uintptr_t address)
{
    return address - address % (uintptr_t)getpagesize();
}

bool open_symbols(const struct loaded_file *file, bool is_open)
{
    const ElfW(Phdr) *part = segment_at(file, PT_LOAD, (uintptr_t)table_of(file, DT_SYMTAB));
    if (!part || part->p_flags & PF_W)
        return part;
    const uintptr_t start = file->base + part->p_vaddr;
    return mprotect((void *)page_of(start), start + part->p_memsz - page_of(start),
                    PROT_READ | (is_open ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0)) == 0;
}

void redirect_symbol(const struct loaded_file *file, const char *name, uintptr_t address)
{
    ElfW(Sym) *symbol = find_symbol(file, name);
    if (symbol)
        symbol->st_value = address - file->base;
}

/* The loader protects only the whole pages of the part that is read-only after relocation. */
static bool store(const struct loaded_file *file, uintptr_t place, uintptr_t value)
{
    const ElfW(Phdr) *part = segment_at(file, PT_GNU_RELRO, place);
    const bool is_protected = part && place < page_of(file->base + part->p_vaddr + part->p_memsz);
    if (is_protected && mprotect((void *)page_of(place), 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n((uintptr_t *)place, value, __ATOMIC_RELEASE);
    return !is_protected || mprotect((void *)page_of(place), 1, PROT_READ) == 0;
}

/* A sanitizer does not know that the loader's tables lie between the program's variables. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t word_at(uintptr_t place)
{
    return *(const uintptr_t *)place;
}

static bool rebind_table(const struct loaded_file *file, int table, int size, size_t skipped,
                         const struct id_map *old, const uintptr_t *new)
{
    const ElfW(Rela) *relocations = table_of(file, table);
    const size_t count = relocations ? number_of(file, size) / sizeof *relocations : 0;
    bool done = true;
    for (size_t i = skipped; i < count; i++) {
        const uintptr_t place = file->base + relocations[i].r_offset;
        const ElfW(Phdr) *part = place % sizeof place ? NULL : segment_at(file, PT_LOAD, place);
        const uint32_t index = part && part->p_flags & PF_W ? id_map_get(old, word_at(place)) : ID_NONE;
        if (index != ID_NONE)
            done &= store(file, place, new[index]);
    }
    return done;
}

bool rebind(const struct loaded_file *file, const struct id_map *old, const uintptr_t *new)
{
    /* The first relocations name no symbol. */
    const bool data_done = rebind_table(file, DT_RELA, DT_RELASZ, number_of(file, DT_RELACOUNT), old, new);
    return rebind_table(file, DT_JMPREL, DT_PLTRELSZ, 0, old, new) && data_done;
}
// NOLINTEND(performance-no-int-to-ptr)

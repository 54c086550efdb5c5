#include "recorder/mpi/redirect.h"

#include "recorder/process.h"
#include "recorder/settings.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TABLE_COUNT = 3 };
static const struct redirect *const tables[TABLE_COUNT] = {lifecycle_redirects, session_redirects,
                                                           wrapper_redirects};

struct library {
    void *handle;
    uintptr_t base;
    ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *hash; /* DT_GNU_HASH */
    /* The pages of the segment with the symbols. */
    uintptr_t first_page, size;
    int protection;
};

static int find_segment(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct library *library = data;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        const uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type != PT_LOAD || (uintptr_t)library->symbols - start >= part->p_memsz)
            continue;
        library->first_page = start - start % (uintptr_t)getpagesize();
        library->size = start + part->p_memsz - library->first_page;
        library->protection =
            PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0);
        return 1;
    }
    return 0;
}

/* Only one that stands behind us: one before us has bound some of its callers already. */
static bool find_library(struct library *library)
{
    Dl_info info;
    struct link_map *map = NULL;
    const void *unwrapped = dlsym(RTLD_NEXT, "PMPI_Comm_rank");
    if (!unwrapped || !dladdr1(unwrapped, &info, (void **)&map, RTLD_DL_LINKMAP))
        return false;
    *library = (struct library){.handle = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD),
                                .base = map->l_addr,
                                .symbols = dynamic_table(map->l_ld, map->l_addr, DT_SYMTAB),
                                .names = dynamic_table(map->l_ld, map->l_addr, DT_STRTAB),
                                .hash = dynamic_table(map->l_ld, map->l_addr, DT_GNU_HASH)};
    return library->handle && library->symbols && library->names && library->hash &&
           dl_iterate_phdr(find_segment, library);
}

/* Walks the name's chain in the GNU hash table, whose last entry is odd. Older versions of the symbol stay.
 */
static void redirect_symbol(const struct library *library, const char *name, any_function entry)
{
    enum { BUCKETS, FIRST_SYMBOL, FILTER_WORDS, HEADER_WORDS = 4 };
    const uint32_t *hash = library->hash;
    const uint32_t *buckets = hash + HEADER_WORDS + hash[FILTER_WORDS] * (sizeof(ElfW(Addr)) / sizeof *hash);
    const uint32_t *chains = buckets + hash[BUCKETS];
    const uintptr_t current = (uintptr_t)dlsym(library->handle, name);
    uint32_t key = 5381;
    for (const char *letter = name; *letter; letter++)
        key = key * 33 + (unsigned char)*letter;
    for (uint32_t index = buckets[key % hash[BUCKETS]]; index >= hash[FIRST_SYMBOL]; index++) {
        ElfW(Sym) *symbol = &library->symbols[index];
        if (library->base + symbol->st_value == current &&
            strcmp(library->names + symbol->st_name, name) == 0)
            symbol->st_value = (uintptr_t)entry - library->base;
        if (chains[index - hash[FIRST_SYMBOL]] & 1)
            break;
    }
}

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static bool redirect_all(void)
{
    struct library library;
    if (!find_library(&library) ||
        mprotect((void *)library.first_page, library.size, library.protection | PROT_WRITE) != 0)
        return false;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        for (const struct redirect *redirect = tables[i]; redirect->name; redirect++)
            if ((*redirect->library = (any_function)dlsym(library.handle, redirect->name))) {
                redirect_symbol(&library, redirect->name, redirect->entry);
                redirect_symbol(&library, redirect->name + 1, redirect->entry);
            }
    mprotect((void *)library.first_page, library.size, library.protection);
    return true;
}
// NOLINTEND(performance-no-int-to-ptr)

bool redirect_library(void)
{
    static bool tried, done;
    if (!tried) {
        done = redirect_all();
        dlerror(); /* or the program would find our failure there */
    }
    tried = true;
    return done;
}

any_function redirect_undone(any_function address)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        for (const struct redirect *redirect = tables[i]; redirect->name; redirect++)
            if (redirect->entry == address)
                return *redirect->library;
    return address;
}

/* Before the program can look anything up. */
__attribute__((constructor)) static void redirect_at_start(void)
{
    if (recording_is_wanted())
        redirect_library();
}

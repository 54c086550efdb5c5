#include "common/symbols/tail_calls.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_CHAIN = 4, MAX_NESTING = 64, MAX_VISITS = 256 };

#define ALL_JUMPS UINT64_MAX

struct call_site {
    uint64_t address; /* within the instruction */
    const char *target;
};

typedef VECTOR(struct call_site) call_sites;

struct search {
    struct module_file *file;
    const char *callee;
    uint64_t chain[MAX_CHAIN]; /* the jumps on the way being tried */
    uint64_t found[MAX_CHAIN]; /* those on the first way that arrived */
    size_t found_length;
    size_t shared; /* how many of them are on every way that arrived */
    bool ambiguous;
    int visits;
};

static const char *read_target(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, DW_AT_call_origin, &attribute), &target) &&
        !dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &target))
        return NULL;
    return linker_name(&target);
}

/* `wanted` is the address of one call, or ALL_JUMPS. */
static void list_call_sites(struct module_file *file, Dwarf_Die *scope, uint64_t wanted, call_sites *sites,
                            int depth)
{
    if (depth > MAX_NESTING)
        return;
    const scope_parts parts = module_file_scope(file, scope);
    const void *visited = NULL; /* the ranges of one scope follow each other */
    for (size_t i = 0; i < parts.count; i++) {
        struct scope_part *part = &parts.at[i];
        if ((wanted != ALL_JUMPS && !part_holds(part, wanted)) || part->die.addr == visited)
            continue;
        visited = part->die.addr;
        if (part->kind == PART_SCOPE) {
            list_call_sites(file, &part->die, wanted, sites, depth + 1);
        } else if (part->kind == (wanted == ALL_JUMPS ? PART_JUMP : PART_CALL)) {
            const struct call_site site = {part->low, read_target(&part->die)};
            if (site.target && !VECTOR_PUSH(sites, site))
                return;
        }
    }
}

static bool arrives(const struct search *search, const char *target)
{
    if (search->callee)
        return strcmp(target, search->callee) == 0;
    const char *unprofiled = target + (*target == 'P' || *target == 'p');
    return strncasecmp(unprofiled, "MPI_", 4) == 0 || strncasecmp(unprofiled, "MPIX_", 5) == 0 ||
           strncmp(target, "__kmpc_", 7) == 0 || strncasecmp(target + (*target == 'G'), "omp_", 4) == 0;
}

static void note_way(struct search *search, size_t length)
{
    if (!search->found_length) {
        memcpy(search->found, search->chain, sizeof search->found);
        search->found_length = search->shared = length;
        return;
    }
    search->ambiguous = true;
    size_t same = 0;
    while (same < search->shared && same < length && search->found[same] == search->chain[same])
        same++;
    search->shared = same;
}

static bool find_target(struct module_file *file, const struct call_site *site, struct debug_function *target)
{
    uint64_t address;
    return module_file_neighbour(file, site->address, site->target, target) ||
           (module_file_find_symbol(file, site->target, &address) &&
            module_file_function(file, address, target));
}

static void follow(struct search *search, const struct call_site *site, size_t length)
{
    if (arrives(search, site->target)) {
        note_way(search, length);
        return;
    }
    struct debug_function target;
    if (length == MAX_CHAIN || ++search->visits > MAX_VISITS || !find_target(search->file, site, &target))
        return;
    call_sites sites = {0};
    list_call_sites(search->file, &target.die, ALL_JUMPS, &sites, 0);
    for (size_t i = 0; i < sites.count; i++) {
        search->chain[length] = sites.at[i].address;
        follow(search, &sites.at[i], length + 1);
    }
    free(sites.at);
}

void tail_call_frames(struct module_file *file, uint64_t address, const char *callee,
                      struct string_table *strings, source_frames *frames)
{
    struct debug_function caller;
    if (!module_file_function(file, address, &caller))
        return;
    struct search search = {.file = file, .callee = callee};
    call_sites sites = {0};
    list_call_sites(file, &caller.die, address, &sites, 0);
    for (size_t i = 0; i < sites.count; i++)
        follow(&search, &sites.at[i], 0);
    free(sites.at);

    for (size_t i = 0; i < search.shared; i++)
        source_frames_at(file, search.found[i], strings, frames);
    if (search.ambiguous && search.shared < search.found_length) {
        /* The ways part within one function, so that function is certain and its line is not. */
        const size_t first = frames->count;
        source_frames_at(file, search.found[search.shared], strings, frames);
        if (frames->count > first) {
            frames->at[first] = (struct source_frame){.function = frames->at[first].function};
            frames->count = first + 1;
        }
    }
}

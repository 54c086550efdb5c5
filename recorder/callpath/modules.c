#include "recorder/callpath/modules.h"

#include "common/mpi_builds.h"
#include "common/symbols/debug_sections.h"
#include "common/symbols/source_frames.h"
#include "recorder/callpath/python.h"

#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define OWN_EXECUTABLE "/proc/self/exe"

static struct module *seen; /* a list */

static const struct {
    const char *pattern;
    enum module_role role;
} roles[] = {
    {"*/libmpi.so*", MODULE_HIDDEN},          {"*/libmpi_*.so*", MODULE_HIDDEN},
    {"*/libmpich*.so*", MODULE_HIDDEN},       {"*/libmpifort*.so*", MODULE_HIDDEN},
    {"*/libmpicxx*.so*", MODULE_HIDDEN},      {"*/libopen-pal*.so*", MODULE_HIDDEN},
    {"*/libopen-rte*.so*", MODULE_HIDDEN},    {"*/mca_*.so", MODULE_HIDDEN},
    {"*/libmca_*.so*", MODULE_HIDDEN},        {"*/mpi4py/MPI.*", MODULE_HIDDEN},
    {"*/libc.so*", MODULE_RUNTIME},           {"*/libc-2.*.so", MODULE_RUNTIME},
    {"*/libpthread[.-]*", MODULE_RUNTIME},    {"*/ld-*.so*", MODULE_RUNTIME},
    {"*/libstdc++.so*", MODULE_RUNTIME},      {"*/libgomp[.-]*", MODULE_RUNTIME},
    {"*/libm.so*", MODULE_RUNTIME},           {"*/libm-2.*.so", MODULE_RUNTIME},
    {"*/libmvec[.-]*", MODULE_RUNTIME},       {"*/libgfortran[.-]*", MODULE_RUNTIME},
    {"*/libgcc_s[.-]*", MODULE_RUNTIME},      {"*/libc++*.so*", MODULE_RUNTIME},
    {"*/libomp.so*", MODULE_HIDDEN},          {"*/libiomp5.so*", MODULE_HIDDEN},
    {"*/python[0-9]*", MODULE_INTERPRETER},   {"*/python", MODULE_INTERPRETER},
    {"*/libpython*.so*", MODULE_INTERPRETER}, {"*/libffi.so*", MODULE_INTERPRETER},
    {"*/_ctypes.*.so", MODULE_INTERPRETER},   {"*/pyopencl/_cl.*", MODULE_HIDDEN},
    {"*/libomptarget.*", MODULE_HIDDEN},      {"*/libcuda.so*", MODULE_HIDDEN},
    {"*/libcudart.so*", MODULE_HIDDEN},       {"*/libcupti.so*", MODULE_HIDDEN},
};

/* A pattern covers as many trailing parts of the path as it has slashes. */
static bool path_matches(const char *pattern, const char *path)
{
    for (const char *tail = path; (tail = strchr(tail, '/')); tail++)
        if (fnmatch(pattern, tail, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static enum module_role role_of(const struct module *module)
{
    if (module->is_tarry)
        return MODULE_HIDDEN;
    if (module->low == getauxval(AT_SYSINFO_EHDR))
        return MODULE_RUNTIME;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (path_matches(roles[i].pattern, module->path))
            return roles[i].role == MODULE_INTERPRETER && !python_is_present() ? MODULE_PROGRAM
                                                                               : roles[i].role;
    return MODULE_PROGRAM;
}

static void read_build_id(const struct dl_phdr_info *info, const ElfW(Phdr) * segment, build_id_text text)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
    const unsigned char *notes = (const unsigned char *)(info->dlpi_addr + segment->p_vaddr);
    const size_t pad = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        const unsigned char *owner = notes + at + sizeof note;
        const size_t content = (at + sizeof note + note.n_namesz + pad) & ~pad;
        if (content + note.n_descsz > segment->p_memsz)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && memcmp(owner, "GNU", 4) == 0)
            build_id_format(notes + content, note.n_descsz, text);
        at = (content + note.n_descsz + pad) & ~pad;
    }
}

struct search {
    uintptr_t address;
    struct module found;
};

static int try_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    struct module module = {.bias = info->dlpi_addr, .low = UINTPTR_MAX, .number = MODULE_NONE};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uintptr_t low = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && low < module.low)
            module.low = low;
        if (segment->p_type == PT_LOAD && low + segment->p_memsz > module.high)
            module.high = low + segment->p_memsz;
    }
    if (search->address < module.low || search->address >= module.high)
        return 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id(info, &info->dlpi_phdr[i], module.build_id);
    module.is_executable = !*info->dlpi_name;
    module.path = strdup(module.is_executable ? OWN_EXECUTABLE : info->dlpi_name);
    search->found = module;
    return 1;
}

/* The kernel's name for the file is absolute, also for a library that was loaded by a relative one before a
 * chdir. NULL if it gives none. */
static char *mapped_path(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    char *path = NULL;
    for (size_t room = 0; maps && !path && getline(&line, &room, maps) > 0;) {
        char *rest;
        const uintptr_t low = strtoull(line, &rest, 16);
        const uintptr_t high = strtoull(rest + 1, &rest, 16);
        const char *name = strchr(rest, '/');
        if (name && low <= address && address < high) {
            const char *deleted = strstr(name, " (deleted)\n");
            path = strndup(name, deleted ? (size_t)(deleted - name) : strcspn(name, "\n"));
        }
    }
    free(line);
    if (maps)
        fclose(maps);
    return path;
}

/* A library that is loaded again keeps its entry, so that a loop of dlopen and dlclose does not grow. */
static struct module *remember(struct module found)
{
    for (struct module *old = seen; old; old = old->next) {
        if (old->low == found.low && old->high == found.high && strcmp(old->path, found.path) == 0 &&
            strcmp(old->build_id, found.build_id) == 0) {
            free(found.path);
            return old;
        }
    }
    struct module *module = malloc(sizeof *module);
    if (!module) {
        free(found.path);
        return NULL;
    }
    *module = found;
    module->is_tarry = (module->low <= (uintptr_t)module_at && (uintptr_t)module_at < module->high) ||
                       path_matches("*/" RECORDER_PREFIX "*" RECORDER_SUFFIX, module->path);
    module->is_openmp =
        path_matches("*/libomp[.-]*", module->path) || path_matches("*/lib[gi]omp*", module->path);
    module->role = role_of(module);
    module->next = seen;
    return seen = module;
}

struct module *known_module_at(uintptr_t address)
{
    struct module *module = seen;
    while (module && !(module->loaded && module->low <= address && address < module->high))
        module = module->next;
    return module;
}

struct module *module_at(uintptr_t address)
{
    struct module *module = known_module_at(address);
    if (module)
        return module;
    struct search search = {.address = address};
    if (!dl_iterate_phdr(try_module, &search) || !search.found.path)
        return NULL;
    char *absolute = search.found.is_executable || *search.found.path != '/' ? mapped_path(address) : NULL;
    if (absolute) {
        free(search.found.path);
        search.found.path = absolute;
    }
    module = remember(search.found);
    if (module)
        module->loaded = true;
    return module;
}

Dwarf_CFI *module_unwind_table(struct module *module)
{
    if (!module->opened) {
        Elf *elf =
            open_elf_with_build_id(module->is_executable ? OWN_EXECUTABLE : module->path, module->build_id);
        module->unwind_table = elf ? dwarf_getcfi_elf(elf) : NULL;
        module->unwind_file = elf;
    }
    module->opened = true;
    return module->unwind_table;
}

struct naming {
    struct module *module;
    uint64_t place;
    source_frames frames;
    const char *symbol;
};

static struct string_table names;

static void read_names(void *context)
{
    struct naming *naming = context;
    struct module *module = naming->module;
    if (!module->named) {
        module->named = true;
        module->names = module_file_open(module->path, module->build_id);
    }
    if (module->names) {
        source_frames_at(module->names, naming->place, &names, &naming->frames);
        naming->symbol = kept_text(&names, module_file_symbol(module->names, naming->place));
    }
}

bool module_name_function(uintptr_t address, struct source_frame *frame, const char **symbol)
{
    struct module *module = module_at(address);
    struct naming naming = {.module = module, .place = address - (module ? module->bias : 0)};
    if (module && !debug_sections_guarded(read_names, &naming))
        module->names = NULL;
    *frame = naming.frames.count
                 ? naming.frames.at[0]
                 : (struct source_frame){.function =
                                             offset_name(&names, module ? module->path : NULL, naming.place)};
    *symbol = naming.symbol;
    free(naming.frames.at);
    return frame->function && !is_marking_function(frame->function);
}

void modules_forget_addresses(void)
{
    for (struct module *module = seen; module; module = module->next)
        module->loaded = false;
}

void modules_free(void)
{
    for (struct module *module; (module = seen); free(module)) {
        seen = module->next;
        dwarf_cfi_end(module->unwind_table);
        elf_end(module->unwind_file);
        module_file_close(module->names);
        free(module->path);
    }
}

#include "recorder/openmp/runtimes.h"

#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "recorder/define.h"
#include "recorder/recording.h"
#include "recorder/settings.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define USED_LIBGOMP                                                                                    \
    "The program uses GCC's OpenMP runtime, libgomp, which does not show its threads. To record them, " \
    "preload libomp after libtarry, as 'tarry run --libomp' does."
#define BUILT_WITHOUT "This Tarry was built without OMPT, so the program's OpenMP threads are not recorded."

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static bool needs_mpi(const ElfW(Dyn) * dynamic, uintptr_t base)
{
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) /* not every loader has relocated it */
            names = entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0);
    for (const ElfW(Dyn) *entry = dynamic; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr((const char *)(names + entry->d_un.d_val), "libmpi"))
            return true;
    return false;
}

static int find_mpi_user(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + part->p_vaddr);
        if (part->p_type == PT_DYNAMIC && dynamic != _DYNAMIC)
            return needs_mpi(dynamic, module->dlpi_addr);
    }
    return 0;
}
// NOLINTEND(performance-no-int-to-ptr)

bool process_links_mpi(void)
{
    return dl_iterate_phdr(find_mpi_user, NULL) != 0;
}

static int is_named(struct dl_phdr_info *module, size_t size, void *name)
{
    (void)size;
    return strstr(module->dlpi_name, name) != NULL;
}

static bool is_loaded(const char *name)
{
    return dl_iterate_phdr(is_named, (void *)name) != 0;
}

/* Many programs link libgomp and run one thread. */
static bool libgomp_has_threads(void)
{
    void *libgomp = is_loaded("/libgomp.so") ? dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    int (*max_threads)(void) = libgomp ? (int (*)(void))dlsym(libgomp, "omp_get_max_threads") : NULL;
    return max_threads && max_threads() > 1;
}

/* The warning, as "ID: TEXT"; NULL when all is well. */
static const char *unseen_threads(void)
{
    if (is_loaded("/libomp.so") || is_loaded("/libiomp5.so"))
        return HAS_OMPT ? NULL : "no_ompt: " BUILT_WITHOUT;
    return libgomp_has_threads() ? "libgomp: " USED_LIBGOMP : NULL;
}

void warn_of_unseen_threads(void)
{
    const char *warning = settings.profile ? NULL : unseen_threads();
    if (!warning)
        return;
    define_property(PROPERTY_WARNING, warning);
    if (first_to_announce("openmp"))
        say("%s", strchr(warning, ' ') + 1);
}

/* A program without MPI leaves no archive then, and its user should learn why. */
__attribute__((destructor)) static void explain_missing_archive(void)
{
    if (recording.state || !setting_text("TARRY_TRACE") || !recording_is_wanted() || process_links_mpi())
        return;
    const char *warning = unseen_threads();
    if (warning)
        say("%s", strchr(warning, ' ') + 1);
}

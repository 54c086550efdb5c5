#include "recorder/process.h"

#include "common/small_file.h"
#include "recorder/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
void *dynamic_table(const ElfW(Dyn) * dynamic, uintptr_t base, int tag)
{
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag) /* not every loader has relocated it */
            return (void *)(dynamic->d_un.d_ptr + (dynamic->d_un.d_ptr < base ? base : 0));
    return NULL;
}

static bool needs_mpi(const ElfW(Dyn) * dynamic, uintptr_t base)
{
    const char *names = dynamic_table(dynamic, base, DT_STRTAB);
    for (const ElfW(Dyn) *entry = dynamic; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr(names + entry->d_un.d_val, "libmpi"))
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

bool process_is_first_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (setting_text(variables[i]))
            return strcmp(setting_text(variables[i]), "0") == 0;
    return true;
}

static uint64_t left_under(struct rlimit limit, uint64_t pages)
{
    const uint64_t used = pages * (uint64_t)getpagesize();
    return limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX : limit.rlim_cur - MIN(used, limit.rlim_cur);
}

uint64_t address_space_left(void)
{
    enum { ALL_PAGES, DATA_PAGES = 5, FIELDS };
    struct rlimit all, data;
    char text[256];
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0 ||
        (all.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY) ||
        !read_small_file("/proc/self/statm", text, sizeof text))
        return UINT64_MAX;
    uint64_t pages[FIELDS];
    char *rest = text;
    for (size_t i = 0; i < FIELDS; i++)
        pages[i] = strtoull(rest, &rest, 10);
    return MIN(left_under(all, pages[ALL_PAGES]), left_under(data, pages[DATA_PAGES]));
}

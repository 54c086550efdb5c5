/* Says so when the program has OpenMP threads that cannot be recorded. */
#include "common/archive_names.h"
#include "common/diagnostics.h"
#include "recorder/define.h"
#include "recorder/module.h"
#include "recorder/process.h"
#include "recorder/recording.h"
#include "recorder/run_log.h"
#include "recorder/settings.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define USED_LIBGOMP                                                                                    \
    "The program uses GCC's OpenMP runtime, libgomp, which does not show its threads. To record them, " \
    "preload libomp after libtarry, as 'tarry run --libomp' does."
#define BUILT_WITHOUT "This Tarry was built without OMPT, so the program's OpenMP threads are not recorded."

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

static void warn_of_unseen_threads(void)
{
    const char *warning = settings.profile || settings.survey ? NULL : unseen_threads();
    if (!warning)
        return;
    define_property(PROPERTY_WARNING, warning);
    if (first_to_announce("openmp"))
        say("%s", strchr(warning, ' ') + 1);
}

const struct recorder_module openmp_module = {.stop = warn_of_unseen_threads};

/* A program without MPI leaves no archive then, and its user should learn why. */
__attribute__((destructor)) static void explain_missing_archive(void)
{
    if (recording.state || !setting_text("TARRY_TRACE") || !recording_is_wanted() || process_links_mpi())
        return;
    const char *warning = unseen_threads();
    if (warning)
        say_unrecorded("%s", strchr(warning, ' ') + 1);
}

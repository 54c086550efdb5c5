#include "analyzer/doctor/checks.h"

#include "analyzer/launch/lost_preload.h"
#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct library *find_mpi_library(const library_list *libraries)
{
    static const char *const prefixes[] = {"libmpi.so",   "libmpich.so", "libmpich_",    "libmpi_ibm.so",
                                           "libmpi_cray", "libmpi_gnu",  "libmpi_intel", "libmpi_nvidia"};
    TABLE_EACH (library, libraries)
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
            if (strncmp(library->name, prefixes[i], strlen(prefixes[i])) == 0)
                return library;
    return NULL;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void check_mpi(struct checkup *checkup, const struct executable *program, const struct library *used)
{
    const struct library *ours = find_mpi_library(&checkup->recorder_libraries);
    if (program->defines_mpi && !used)
        checkup_note(
            checkup, FINDING_PROBLEM,
            "MPI is linked statically into the program, where a preload cannot reach it. Link it against "
            "the shared MPI library.");
    else if (!used)
        checkup_note(
            checkup, FINDING_WARNING,
            "The program links no MPI library. If it loads one later, as Python does, that must be %s.",
            ours ? ours->name : "the one that Tarry was built for");
    else if (ours && strcmp(used->name, ours->name) != 0)
        checkup_note(
            checkup, FINDING_PROBLEM,
            "The program uses another MPI library (%s) than this Tarry (%s). Build Tarry with the program's "
            "mpicc: meson setup build -Dmpicc=PATH",
            used->name, ours->name);
    else if (ours && ours->path && used->path && !is_same_file(used->path, ours->path))
        checkup_note(
            checkup, FINDING_WARNING,
            "The program loads %s, and Tarry loads %s. Their interface is the same, but a recorded job gets "
            "only one of them.",
            used->path, ours->path);
    else if (ours)
        checkup_note(checkup, FINDING_OK, "The program uses the same MPI library, %s.", used->name);
    if (program->defines_mpi && used)
        checkup_note(
            checkup, FINDING_WARNING,
            "The program defines MPI_Init itself, as it does with another tool linked in. That tool sees "
            "each call first, and call paths end in it.");
}

static void check_libraries(struct checkup *checkup, const char *path, const struct executable *program)
{
    library_list libraries = {0};
    if (libraries_list(path, &libraries))
        check_mpi(checkup, program, find_mpi_library(&libraries));
    else
        checkup_note(checkup, FINDING_WARNING,
                     "ldd cannot list the program's libraries, so they were not checked.");
    TABLE_EACH (library, &libraries) {
        if (!library->path)
            checkup_note(checkup, FINDING_PROBLEM,
                         "The program needs %s, which is not found. Load its modules first.", library->name);
        if (strncmp(library->name, "libgomp.so", strlen("libgomp.so")) == 0)
            checkup_note(
                checkup, FINDING_WARNING,
                "GCC's OpenMP runtime does not show its threads. To record them, use 'tarry run --libomp'.");
    }
    libraries_free(&libraries);
}

static void check_names(struct checkup *checkup, const char *path, const struct executable *program)
{
    if (executable_has_lines(path, program))
        checkup_note(checkup, FINDING_OK, "It has debug information, so the report will name source lines.");
    else
        checkup_note(
            checkup, FINDING_WARNING,
            "It has no debug information, so the report will name %s but no source lines. Compile with -g, "
            "which does not slow it down.",
            program->has_symbols ? "functions" : "only addresses and exported functions,");
}

static void check_file(struct checkup *checkup, const char *path)
{
    struct executable program;
    if (!executable_read(path, &program)) {
        checkup_note(checkup, FINDING_PROBLEM, "Cannot read %s: %s.", path, strerror(errno));
    } else if (!program.elf && script_drops_preload(path)) {
        checkup_note(checkup, FINDING_PROBLEM,
                     "Line %zu of %s replaces LD_PRELOAD, and so drops the recorder. " KEEP_PRELOAD_ADVICE,
                     script_drops_preload(path), path);
    } else if (!program.elf) {
        checkup_note(
            checkup, FINDING_WARNING,
            "%s is a script or other file, not a compiled program. Check the program that it starts; for "
            "Python, that is mpi4py's MPI*.so.",
            path);
    } else if (checkup->recorder.elf && (program.machine != checkup->recorder.machine ||
                                         program.word_class != checkup->recorder.word_class)) {
        checkup_note(checkup, FINDING_PROBLEM, "%s is built for another kind of processor than this Tarry.",
                     path);
    } else if (!program.dynamic && !strstr(basename(path), ".so")) {
        checkup_note(checkup, FINDING_PROBLEM,
                     "%s is linked statically, so nothing can be preloaded into it. Link it without -static.",
                     path);
    } else {
        if (program.changes_user)
            checkup_note(checkup, FINDING_PROBLEM,
                         "%s is set-user-ID or set-group-ID, so it ignores LD_PRELOAD.", path);
        else
            checkup_note(checkup, FINDING_OK, "%s is linked dynamically.", path);
        check_libraries(checkup, path, &program);
        check_names(checkup, path, &program);
    }
}

void check_program(struct checkup *checkup, const char *name)
{
    char *path = find_program(name);
    struct stat status;
    if (path)
        check_file(checkup, path);
    else if (stat(name, &status) != 0)
        checkup_note(checkup, FINDING_PROBLEM, "Cannot find the program %s: %s.", name, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        checkup_note(checkup, FINDING_PROBLEM, "%s is not a program.", name);
    else
        check_file(checkup, name);
    free(path);
}

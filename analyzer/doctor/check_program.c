#include "analyzer/doctor/checks.h"

#include "analyzer/doctor/no_recording.h"
#include "analyzer/launch/lost_preload.h"
#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct library *find_mpi_library(const library_list *libraries)
{
    TABLE_EACH (library, libraries) {
        struct executable file;
        if (library->path && executable_read(library->path, &file) && file.is_mpi_library)
            return library;
    }
    return NULL;
}

/* Lets the recorder choose, in a program that does nothing. */
static void check_recorder_for(struct checkup *checkup, const struct library *used)
{
    char *recorder = find_recorder(), *log_path = run_log_open(P_tmpdir);
    word_list command = {0};
    words_add(&command, "sh");
    words_add(&command, "-c");
    words_add(&command, "LD_PRELOAD=$0 TARRY_TRACE=on exec env true 2>/dev/null");
    words_add(&command, "%s:%s", recorder ? recorder : "", used->path);
    run_process(command.at, NULL, NULL);
    char *log = run_log_close(log_path);
    const struct phrase chosen = run_log_find(log, RUN_LOG_RECORDER),
                        reason = run_log_find(log, RUN_LOG_REASON);
    if (*reason.text)
        checkup_note(checkup, FINDING_PROBLEM, "With this program, %s.", reason.text);
    else if (*chosen.text)
        checkup_note(checkup, FINDING_OK, "The program uses %s, which the recorder for %s fits.", used->path,
                     chosen.text);
    else
        checkup_note(checkup, FINDING_WARNING, "The recorder could not be tried with %s.", used->path);
    words_free(&command);
    free(log);
    free(log_path);
    free(recorder);
}

static void check_mpi(struct checkup *checkup, const struct executable *program, const struct library *used)
{
    if (program->defines_mpi && !used)
        checkup_note(
            checkup, FINDING_PROBLEM,
            "MPI is linked statically into the program, where a preload cannot reach it. Link it against "
            "the shared MPI library.");
    else if (!used)
        checkup_note(
            checkup, FINDING_WARNING,
            "The program links no MPI library. If it loads one later, as Python does, check that file.");
    else
        check_recorder_for(checkup, used);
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

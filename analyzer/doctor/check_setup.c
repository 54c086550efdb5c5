#include "analyzer/doctor/checks.h"

#include "analyzer/launch/launcher.h"
#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "analyzer/support/phrase.h"
#include "analyzer/support/suggest.h"
#include "common/mpi_builds.h"
#include "common/perf_access.h"
#include "common/variables.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LITTLE_SPACE 0x1p30

void checkup_note(struct checkup *checkup, enum finding finding, const char *format, ...)
{
    static const char *const labels[] = {"ok", "warning", "PROBLEM"};
    char text[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    checkup->counts[finding]++;
    document_detail(&checkup->document, labels[finding], "%s", text);
}

static void check_launcher(struct checkup *checkup, const char *folder)
{
    const enum launcher launcher = launcher_identify("mpirun");
    const char *family = launcher == LAUNCHER_OPEN_MPI ? "openmpi" : "@(mpich|abi)";
    if ((launcher == LAUNCHER_OPEN_MPI || launcher == LAUNCHER_HYDRA) &&
        !find_mpi_builds(folder, RECORDER_PREFIX, family, RECORDER_SUFFIX).count)
        checkup_note(checkup, FINDING_WARNING,
                     "The mpirun on PATH belongs to an MPI library that this Tarry was not built for.");
}

static void check_recorders(struct checkup *checkup, const char *path)
{
    const struct phrase folder = phrase("%.*s", (int)(strrchr(path, '/') - path), path);
    const struct mpi_builds builds = find_mpi_builds(folder.text, RECORDER_PREFIX, "", RECORDER_SUFFIX);
    struct phrase names = phrase("%s", builds.count ? "" : "no MPI library");
    for (size_t i = 0; i < builds.count; i++)
        phrase_append(&names, "%s%s", i ? ", " : "", builds.names[i]);
    checkup_note(checkup, builds.count ? FINDING_OK : FINDING_PROBLEM, "The recorder is %s, for %s.", path,
                 names.text);
    check_launcher(checkup, folder.text);
}

void check_installation(struct checkup *checkup)
{
    char *path = find_recorder();
    library_list libraries = {0};
    if (!path || !executable_read(path, &checkup->recorder) || !checkup->recorder.elf)
        checkup_note(checkup, FINDING_PROBLEM, "The recorder, libtarry.so, is missing: install Tarry again.");
    else if (strpbrk(path, " :"))
        checkup_note(checkup, FINDING_PROBLEM, "LD_PRELOAD cannot name %s, which has a space or a colon.",
                     path);
    else if (!libraries_list(path, &libraries))
        checkup_note(checkup, FINDING_WARNING, "ldd cannot list the libraries of %s.", path);
    else
        check_recorders(checkup, path);
    free(path);
    TABLE_EACH (library, &libraries)
        if (!library->path)
            checkup_note(checkup, FINDING_PROBLEM, "The recorder needs %s, which is not found.",
                         library->name);
    libraries_free(&libraries);
}

/* Tries to make a file in the folder or, if the recorder has yet to make it, in its nearest parent. Returns
 * the free bytes there, or -1 with errno. */
static double probe_folder(const char *folder)
{
    char *copy = format_text("%s", folder);
    char *nearest = copy;
    while (access(nearest, F_OK) != 0 && errno == ENOENT && strcmp(nearest, ".") != 0)
        nearest = dirname(nearest);
    char *probe = format_text("%s/.tarry-doctor-XXXXXX", nearest);
    const int file = mkstemp(probe);
    struct statvfs disk;
    const bool writable = file >= 0 && write(file, "", 1) == 1 && fstatvfs(file, &disk) == 0;
    const int error = errno;
    if (file >= 0) {
        close(file);
        unlink(probe);
    }
    free(probe);
    free(copy);
    errno = error;
    return writable ? (double)disk.f_bavail * (double)disk.f_frsize : -1;
}

void check_folders(struct checkup *checkup, const char *folder)
{
    const double space = probe_folder(folder);
    if (space < 0)
        checkup_note(checkup, FINDING_PROBLEM, "The output folder %s cannot be written: %s.", folder,
                     strerror(errno));
    else
        checkup_note(checkup, space < LITTLE_SPACE ? FINDING_WARNING : FINDING_OK,
                     "The output folder %s can be written, and has %s%s free.", folder,
                     space < LITTLE_SPACE ? "only " : "", phrase_bytes(space).text);
    if (folder_has_recording(folder))
        checkup_note(checkup, FINDING_WARNING,
                     "It holds an archive already; the new one will get a numbered name.");
    const char *local = getenv("TARRY_TMPDIR");
    if (local && *local && probe_folder(local) < 0)
        checkup_note(checkup, FINDING_WARNING, "TARRY_TMPDIR, %s, cannot be written on this host: %s.", local,
                     strerror(errno));
}

static void check_variable(struct checkup *checkup, const char *setting)
{
    const struct phrase name = phrase("%.*s", (int)strcspn(setting, "="), setting);
    const char *value = strchr(setting, '=') + 1;
    struct suggestion suggestion = {.typed = name.text};
    for (const struct variable *variable = recorder_variables; variable->name; variable++) {
        suggestion_offer(&suggestion, variable->name);
        if (strcmp(variable->name, name.text) != 0)
            continue;
        if (*value && !variable_accepts(variable, value))
            checkup_note(checkup, FINDING_WARNING, "%s is not valid, and will be ignored. It takes %s.",
                         setting, variable->form);
        return;
    }
    if (suggestion.best)
        checkup_note(checkup, FINDING_WARNING, "%s means nothing to Tarry; did you mean %s?", name.text,
                     suggestion.best);
}

void check_environment(struct checkup *checkup)
{
    for (char **setting = environ; *setting; setting++)
        if (strncmp(*setting, "TARRY_", strlen("TARRY_")) == 0 && strchr(*setting, '='))
            check_variable(checkup, *setting);
    if (means_off(getenv("TARRY_TRACE")))
        checkup_note(checkup, FINDING_WARNING, "TARRY_TRACE is off, so only 'tarry run' will record.");
}

void check_sampling(struct checkup *checkup)
{
    struct failure reason = {0};
    const char *value = getenv("TARRY_SAMPLE");
    unsigned rate = 0;
    if (value && parse_sample_rate(value, &rate) && !rate)
        checkup_note(checkup, FINDING_WARNING,
                     "TARRY_SAMPLE is off, so the report will not say what a late rank was doing.");
    else if (can_use_perf_events(&reason))
        checkup_note(checkup, FINDING_OK, "Stacks can be sampled on this host.");
    else
        checkup_note(checkup, FINDING_WARNING,
                     "On this host, the report will not name the function in which a rank computes: %s.",
                     reason.text);
}

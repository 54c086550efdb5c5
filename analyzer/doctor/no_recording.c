#include "analyzer/doctor/no_recording.h"

#include "analyzer/doctor/executable.h"
#include "analyzer/launch/lost_preload.h"
#include "analyzer/launch/process.h"
#include "analyzer/support/allocate.h"
#include "common/diagnostics.h"
#include "common/scratch.h"
#include "common/small_file.h"

#include <stdlib.h>
#include <string.h>

char *run_log_open(const char *folder)
{
    char word[UNIQUE_WORD_SIZE];
    unique_word(word);
    char *path = format_text("%s/.run-%s", folder, word);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
    setenv(RUN_LOG_VARIABLE, path, 1);
    return path;
}

char *run_log_read(const char *path)
{
    const size_t room = 2 * (size_t)RUN_LOG_SIZE;
    char *log = allocate(room, 1);
    read_small_file(path, log, room);
    return log;
}

char *run_log_close(const char *path)
{
    char *log = run_log_read(path);
    unlink(path);
    unsetenv(RUN_LOG_VARIABLE);
    return log;
}

struct phrase run_log_find(const char *log, enum run_log_kind kind)
{
    struct phrase text = {""};
    for (const char *line = log; *line; line += strspn(line, "\n")) {
        const int length = (int)strcspn(line, "\n");
        if (*line == (char)kind)
            text = phrase("%.*s", length - 1, line + 1);
        line += length;
    }
    return text;
}

static struct phrase fault_of_file(const char *path)
{
    struct executable program;
    const size_t line = script_drops_preload(path);
    if (line)
        return phrase("line %zu of %s replaces LD_PRELOAD, and so drops the recorder. " KEEP_PRELOAD_ADVICE,
                      line, path);
    if (access(path, X_OK) != 0 || !executable_read(path, &program) || !program.elf)
        return phrase("%s", "");
    if (!program.dynamic)
        return phrase("%s is linked statically, so nothing can be preloaded into it", path);
    if (program.changes_user)
        return phrase("%s is set-user-ID or set-group-ID, so it ignores LD_PRELOAD", path);
    return program.defines_mpi
               ? phrase("MPI is linked statically into %s, where a preload cannot reach it", path)
               : phrase("%s", "");
}

/* The program may be a wrapper, so any later word may name the real one. */
static struct phrase fault_of_command(const struct job *job)
{
    char *const *word = job->words;
    while (*word && *word != job->program)
        word++;
    struct phrase fault = {""}, line = {""};
    for (; *word && !*fault.text; word++) {
        char *path = find_program(*word);
        fault = fault_of_file(path ? path : *word);
        phrase_append(&line, "%s ", *word);
        free(path);
    }
    if (!*fault.text && line_that_drops_preload(line.text))
        return phrase(
            "its command line replaces LD_PRELOAD, and so drops the recorder. " KEEP_PRELOAD_ADVICE);
    return fault;
}

static struct phrase cause_of(const struct job *job, const char *log)
{
    const struct phrase reason = run_log_find(log, RUN_LOG_REASON),
                        folder = run_log_find(log, RUN_LOG_FOLDER);
    const struct phrase with_mpi = run_log_find(log, RUN_LOG_LOADED_MPI),
                        last = run_log_find(log, RUN_LOG_LOADED);
    if (*reason.text)
        return reason;
    if (*folder.text)
        return phrase("something in it changed TARRY_TRACE, so the trace is in %s", folder.text);
    if (*with_mpi.text)
        return phrase("%s ended without reaching MPI_Init", with_mpi.text);
    const struct phrase fault = fault_of_command(job);
    if (*fault.text)
        return fault;
    if (*last.text)
        return phrase("no program that had the recorder called MPI_Init; the last was %s. If it starts the "
                      "MPI program, it "
                      "does not pass LD_PRELOAD on",
                      last.text);
    return phrase("no process loaded the recorder: the launcher started none, or did not pass LD_PRELOAD on, "
                  "or the ranks "
                  "cannot see libtarry.so or the output folder");
}

void explain_no_recording(const struct job *job, const char *log)
{
    say("the job recorded nothing: %s", cause_of(job, log).text);
}

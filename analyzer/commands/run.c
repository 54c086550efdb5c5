#include "analyzer/commands/commands.h"
#include "analyzer/doctor/executable.h"
#include "analyzer/doctor/no_recording.h"
#include "analyzer/launch/forwarding.h"
#include "analyzer/launch/job.h"
#include "analyzer/launch/process.h"
#include "analyzer/model/files.h"
#include "analyzer/report/render.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/output.h"
#include "common/diagnostics.h"
#include "common/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* What LD_PRELOAD gains; NULL after saying what is missing. */
static char *libraries_to_preload(const struct arguments *arguments)
{
    static const char *const libomp_names[] = {"libomp.so.5", "libomp.so"};
    char *recorder = find_recorder();
    char *preload = NULL;
    if (!recorder)
        say("cannot find libtarry.so: it belongs in %s, as seen from this program", TARRY_LIBDIR_FROM_BINDIR);
    else if (strpbrk(recorder, " :"))
        say("LD_PRELOAD cannot name %s, since that path has a space or a colon; install Tarry elsewhere",
            recorder);
    else if (!argument_flag(arguments, "libomp"))
        return recorder;
    else {
        for (size_t i = 0; !preload && i < sizeof libomp_names / sizeof *libomp_names; i++)
            if (dlopen(libomp_names[i], RTLD_LAZY | RTLD_LOCAL))
                preload = format_text("%s:%s", recorder, libomp_names[i]);
        if (!preload)
            say("--libomp needs LLVM's OpenMP runtime, and libomp.so is not on the library path");
    }
    free(recorder);
    return preload;
}

static char *wanted_folder(const struct arguments *arguments, const struct job *job)
{
    if (argument_text(arguments, "output"))
        return format_text("%s", argument_text(arguments, "output"));
    char *named = job_variable(job, "TARRY_TRACE");
    if (named && *named && !means_off(named))
        return named;
    free(named);
    char date[32] = "";
    const time_t now = time(NULL);
    struct tm local;
    if (localtime_r(&now, &local))
        strftime(date, sizeof date, "%Y%m%d-%H%M%S", &local);
    return format_text("tarry-%s-%s", job->program ? basename(job->program) : "job", date);
}

/* Makes the archive's folder; NULL after saying why not. The name is settled here, and not by the recorder,
 * because the analysis must know it. */
static char *prepare_folder(const struct arguments *arguments, const struct job *job, bool *is_new)
{
    char *wanted = wanted_folder(arguments, job);
    for (size_t end = strlen(wanted); end > 1 && wanted[end - 1] == '/'; end--)
        wanted[end - 1] = '\0';
    char *folder = format_text("%s", wanted);
    for (unsigned number = 1; folder_has_recording(folder); number++) {
        free(folder);
        folder = format_text("%s-%u", wanted, number);
    }
    if (strcmp(folder, wanted) != 0)
        say("%s already holds an archive; recording into %s", wanted, folder);
    free(wanted);
    *is_new = access(folder, F_OK) != 0;
    if (make_writable_folder(folder))
        return folder;
    say("cannot write to %s: %s; the job was not started", folder, strerror(errno));
    free(folder);
    return NULL;
}

/* srun answers SIGTERM by killing its ranks at once, so that they could not move their files off the nodes.
 */
static bool signal_slurm_step(const void *log_path)
{
    char *log = run_log_read(log_path);
    struct phrase step = run_log_find(log, RUN_LOG_STEP);
    free(log);
    char words[][16] = {"scancel", "--signal=TERM", "--"};
    return *step.text &&
           run_process((char *[]){words[0], words[1], words[2], step.text, NULL}, NULL, NULL) == 0;
}

static int record(const struct arguments *arguments, const struct job *job, const char *preload,
                  const char *folder, const char *log_path)
{
    word_list command = {0};
    word_list settings = {0};
    job_recording(job, preload, folder, &command, &settings);
    if (argument_flag(arguments, "verbose")) {
        fputs("tarry: running ", stderr);
        words_print(stderr, &settings);
        fputs(settings.count ? " " : "", stderr);
        words_print(stderr, &command);
        fputc('\n', stderr);
    }
    const int status = run_process_until(
        command.at, settings.at, NULL,
        (struct termination){job->launcher == LAUNCHER_SLURM ? signal_slurm_step : NULL, log_path});
    words_free(&command);
    words_free(&settings);
    return status;
}

static int show_saved(const char *folder)
{
    struct saved_result *result = result_load(folder);
    if (!result)
        return STATUS_FAILED;
    putchar('\n');
    render_text(stdout, result, &(struct report_options){.folder = folder});
    result_free(result);
    return STATUS_OK;
}

/* srun does not tell which MPI it can start, but that of the job has just worked. */
static void add_analyzer(const struct job *job, const char *log, word_list *command)
{
    char *own = own_path();
    char *for_job = format_text("%s-%s", own ? own : "tarry", run_log_find(log, RUN_LOG_RECORDER).text);
    words_add(command, "%s",
              job->launcher == LAUNCHER_SLURM && job->program && is_executable(for_job) ? for_job
              : own                                                                     ? own
                                                                                        : "tarry");
    free(for_job);
    free(own);
}

/* The report is printed here and not by the analysis, whose launcher hides whether there is a terminal. */
static int analyze(const struct arguments *arguments, const struct job *job, const char *folder,
                   const char *full_path, const char *log)
{
    word_list command = {0};
    job_launcher(job, &command);
    add_analyzer(job, log, &command);
    words_add(&command, "analyze");
    words_add(&command, "%s", full_path);

    int status = STATUS_OK;
    if (argument_flag(arguments, "no-analyze")) {
        say("recorded into %s; analyze it with this command:", folder);
        words_print(stdout, &command);
        putchar('\n');
    } else {
        char not_recorded[] = "TARRY_TRACE=off"; /* the user's own LD_PRELOAD may hold the recorder */
        words_add(&command, "--quiet");
        status = run_process(command.at, (char *[]){not_recorded, NULL}, NULL) == STATUS_OK
                     ? show_saved(folder)
                     : STATUS_FAILED;
        if (status != STATUS_OK)
            say("the analysis failed; the trace is kept, and 'tarry analyze %s' tries again", folder);
    }
    words_free(&command);
    return status;
}

static int record_and_analyze(const struct arguments *arguments, const struct job *job, const char *preload)
{
    bool is_new;
    char *folder = prepare_folder(arguments, job, &is_new);
    if (!folder)
        return STATUS_FAILED;
    char *full_path = realpath(folder, NULL);
    char *log_path = run_log_open(full_path ? full_path : folder);
    const int job_status = record(arguments, job, preload, full_path ? full_path : folder, log_path);
    char *log = run_log_close(log_path);
    int status = STATUS_FAILED;
    if (folder_has_recording(folder)) {
        if (job_status)
            say("the job ended with status %d", job_status);
        status = analyze(arguments, job, folder, full_path ? full_path : folder, log);
    } else {
        if (job_status != STATUS_NOT_FOUND && job_status != STATUS_CANNOT_RUN)
            explain_no_recording(job, log);
        if (is_new)
            rmdir(folder);
    }
    free(log);
    free(log_path);
    free(full_path);
    free(folder);
    return job_status ? job_status : status;
}

/* What a script starts is unknown. */
static bool may_have_sanitizer(const struct job *job)
{
    bool found = !job->program;
    for (char *const *word = job->words; *word && !found; word++) {
        char *path = find_program(*word);
        struct executable program;
        found = path && executable_read(path, &program) &&
                (program.has_sanitizer || (!program.elf && *word == job->program));
        free(path);
    }
    return found;
}

static int run_job(const struct arguments *arguments)
{
    char *preload = libraries_to_preload(arguments);
    if (!preload)
        return STATUS_FAILED;
    struct job job = job_parse(arguments->operands);
    job.has_sanitizer = may_have_sanitizer(&job);
    char *env_list = job.launcher == LAUNCHER_OPEN_MPI ? open_mpi_env_list(job.words[job.options - 1]) : NULL;
    job.env_list = env_list;
    const int status = record_and_analyze(arguments, &job, preload);
    free(env_list);
    free(preload);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "record a job, analyze it and print the report",
    .operands = "-- COMMAND...",
    .description =
        "Run an unmodified MPI job with the recorder preloaded, analyze its trace with the job's own "
        "launcher and size, and print the report. COMMAND is an mpirun, mpiexec or srun command line. "
        "Any other command, such as a script, inherits the recorder through its environment and is "
        "analyzed on one process. An existing LD_PRELOAD is kept, and TARRY_ variables reach every rank.\n"
        "A job that fails or is interrupted is analyzed too. The exit status is the job's, or 1 if the "
        "job succeeded and no report could be made.",
    .examples =
        "tarry run -- mpirun -n 4 ./app input.dat\ntarry run -o run1 --no-analyze -- srun -n 4096 ./app",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .wraps_command = true,
    .options =
        {
            {"output", 'o', "DIR", "the archive's folder ($TARRY_TRACE, or tarry-PROGRAM-DATE-TIME)"},
            {"no-analyze", 0, NULL, "only record, and print the command that analyzes later"},
            {"libomp", 0, NULL,
             "run a GCC-built OpenMP program on LLVM's runtime, whose threads can be recorded"},
            {"verbose", 'v', NULL, "show the command that is really run"},
        },
    .run = run_job,
};

#include "recorder/run_log.h"

#include "common/diagnostics.h"
#include "common/files.h"
#include "recorder/process.h"
#include "recorder/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void append(enum run_log_kind kind, const char *text)
{
    const char *path = setting_text(RUN_LOG_VARIABLE);
    const int saved_errno = errno;
    const int descriptor = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        char letter = (char)kind, end = '\n';
        const struct iovec line[] = {{&letter, 1}, {(char *)text, strcspn(text, "\n")}, {&end, 1}};
        const struct held_signal was_held = hold_file_size_signal();
        /* A long script must leave room for the lines that matter. */
        if (lseek(descriptor, 0, SEEK_END) < (kind == RUN_LOG_LOADED ? RUN_LOG_SIZE / 2 : RUN_LOG_SIZE))
            (void)!writev(descriptor, line, sizeof line / sizeof *line);
        release_file_size_signal(was_held);
        close(descriptor);
    }
    errno = saved_errno;
}

void run_log(enum run_log_kind kind, const char *text)
{
    if (process_is_first_rank())
        append(kind, text);
}

void run_log_step(void)
{
    char step[64];
    if (setting_text("SLURM_JOB_ID") && setting_text("SLURM_STEP_ID")) {
        snprintf(step, sizeof step, "%s.%s", setting_text("SLURM_JOB_ID"), setting_text("SLURM_STEP_ID"));
        run_log(RUN_LOG_STEP, step);
    }
}

void say_unrecorded(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say("%s", text);
    append(RUN_LOG_REASON, text);
}

__attribute__((constructor)) static void log_loading(void)
{
    if (setting_text(RUN_LOG_VARIABLE))
        run_log(process_links_mpi() ? RUN_LOG_LOADED_MPI : RUN_LOG_LOADED, program_invocation_short_name);
}

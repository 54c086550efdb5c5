/* For `tarry run`: says why a job left no recording, from what the recorder logged and from the job's files.
 */
#pragma once

#include "analyzer/launch/job.h"

/* Makes the log in the folder, and names it in the environment. The caller frees the path. */
char *run_log_open(const char *folder);
/* Removes the file, and returns what it held, for the caller to free. */
char *run_log_close(const char *path);

void explain_no_recording(const struct job *job, const char *log);

/* For `tarry run`: says why a job left no recording, from what the recorder logged and from the job's files.
 */
#pragma once

#include "analyzer/launch/job.h"
#include "analyzer/support/phrase.h"
#include "common/run_log.h"

/* Makes the log in the folder, and names it in the environment. The caller frees the path. */
char *run_log_open(const char *folder);
/* Both return what it holds, for the caller to free. The second removes it. */
char *run_log_read(const char *path);
char *run_log_close(const char *path);
/* The text of the last line of this kind, or "". */
struct phrase run_log_find(const char *log, enum run_log_kind kind);

void explain_no_recording(const struct job *job, const char *log);

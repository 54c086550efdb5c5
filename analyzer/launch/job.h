/* Rewrites a job's command line: once to record it, and once to analyze it with the same launcher. */
#pragma once

#include "analyzer/launch/launcher.h"
#include "analyzer/launch/words.h"

/* Points into the command line, which ends with NULL. */
struct job {
    char *const *words;
    enum launcher launcher;
    size_t options;       /* the index of the word after the launcher, which may follow "time" or "env" */
    const char *program;  /* the first one; NULL when a file names the programs */
    bool has_sanitizer;   /* AddressSanitizer may be in it; for the caller to set */
    const char *env_list; /* likewise: what open_mpi_env_list gives, or NULL */
};

struct job job_parse(char *const *words);

/* What the command line, or else the environment, sets a variable to; NULL when neither does. The caller
 * frees it. */
char *job_variable(const struct job *job, const char *name);

/* The command that records into `folder`, and the NAME=VALUE settings to run it with. `preload` goes before
 * whatever the job preloads already, and every TARRY_ variable reaches the ranks on other hosts. */
void job_recording(const struct job *job, const char *preload, const char *folder, word_list *command,
                   word_list *settings);

/* Adds the launcher and its options, for one program on as many processes as the job has. Adds nothing when
 * the job's size and placement are unknown. */
void job_launcher(const struct job *job, word_list *command);

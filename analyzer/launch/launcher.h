/* What is known about the options of mpirun, mpiexec and srun. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum launcher {
    LAUNCHER_NONE, /* a script, or a program that is started directly */
    LAUNCHER_OPEN_MPI,
    LAUNCHER_HYDRA, /* MPICH, MVAPICH, Intel MPI */
    LAUNCHER_SLURM,
    LAUNCHER_OTHER /* an mpirun or mpiexec that is taken to pass on its environment */
};

enum option_role {
    ROLE_PLAIN,
    ROLE_SIZE,        /* the number of processes */
    ROLE_HOSTS,       /* where they run */
    ROLE_VARIABLE,    /* sets a variable for one program */
    ROLE_GLOBAL,      /* sets a variable for all programs */
    ROLE_EXPORT_LIST, /* srun's --export, or Open MPI's ENV_LIST_PARAMETER */
    ROLE_JOB_ONLY,    /* would disturb the analysis, as a redirection of its output does */
    ROLE_APP_FILE     /* the programs are named in a file */
};

#define ENV_LIST_PARAMETER "mca_base_env_list"

struct launcher_option {
    enum option_role role;
    size_t words;      /* the option and its values */
    const char *value; /* the first value, attached or not; "" without one */
};

/* By its name and, for mpirun and mpiexec, by the file behind it. */
enum launcher launcher_identify(const char *command);

/* Reads the option at words[0]; `words` ends with NULL. */
struct launcher_option launcher_read_option(enum launcher launcher, char *const *words);

/* Gets variables to the ranks on other hosts where no option can carry their values. */
#pragma once

#include "analyzer/launch/words.h"

/* A launcher's list of NAME=VALUE, or of NAME for the value in its own environment. */
#define SLURM_SEPARATOR ","
#define OPEN_MPI_SEPARATOR ";"

/* NULL when the list gives it no value. */
const char *export_list_value(const char *list, const char *separator, const char *name, size_t *length);
/* With the names of these settings, in place of its own LD_PRELOAD and TARRY_TRACE. The caller frees it. */
char *export_list_extend(const char *list, const char *separator, const word_list *settings);
/* The list that this Open MPI's files or the environment set, for the caller to free; or NULL. */
char *open_mpi_env_list(const char *mpirun);

/* Both add settings with which a launcher that the job starts passes those in `wanted` on. Hydra does anyway.
 */
void forward_through_srun(const word_list *wanted, word_list *settings);
void forward_through_open_mpi(const word_list *wanted, word_list *settings);
